package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/remote/oauth"
	"github.com/lds/lds/sdk/protocol"
)

func authCommand() *cobra.Command {
	return group("auth", "Manage the clients of lds serve", authListCommand(), authRevokeCommand(), authTokenCommand())
}

// A knownServer is one that has kept OAuth state here.
type knownServer struct {
	store *oauth.Store
	*oauth.State
}

func knownServers() ([]knownServer, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	paths := oauth.Paths(dirs.State)
	if path := namedStateFile(); path != "" {
		paths = []string{new(address).statePath("", "")}
	}
	var servers []knownServer
	for _, path := range paths {
		s := knownServer{store: oauth.Open(path)}
		if s.State, err = s.store.Read(); err != nil {
			return nil, err
		}
		if s.URL != "" {
			servers = append(servers, s)
		}
	}
	return servers, nil
}

func authListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the clients, and their access",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			servers, err := knownServers()
			if err != nil {
				return err
			}
			table := newTable(cmd, "CLIENT\tACCESS\tREGISTERED\tSERVER\tOWNER\tNAME")
			for _, s := range servers {
				for _, c := range s.Clients {
					fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", c.ID, accessOf(c),
						c.Registered.Format(time.DateOnly), s.URL, s.store.Owner(c.ID), c.Name)
				}
			}
			return table.Flush()
		},
	}
}

func accessOf(c oauth.Client) string {
	switch {
	case slices.ContainsFunc(c.Grants, func(g oauth.Grant) bool { return g.Live() && !g.ReadOnly }):
		return "full"
	case slices.ContainsFunc(c.Grants, oauth.Grant.Live):
		return "read-only"
	}
	return "none"
}

func authRevokeCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "revoke CLIENT... | --all",
		Short: "End clients' access and free their claims, on a running server too",
		RunE: func(cmd *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("name the clients as `lds auth list` gives them, or pass --all")
			}
			servers, err := knownServers()
			unknown := slices.Clone(ids)
			for _, s := range servers {
				for _, c := range s.Clients {
					if !all && !slices.Contains(ids, c.ID) {
						continue
					}
					if err := s.store.Revoke(cmd.Context(), c.ID); err != nil {
						return err
					}
					unknown = slices.DeleteFunc(unknown, func(id string) bool { return id == c.ID })
					fmt.Fprintf(cmd.OutOrStdout(), "revoked: %s at %s\n", c.ID, s.URL)
				}
			}
			if err == nil && len(unknown) > 0 {
				err = fmt.Errorf("no client has the id %q; see `lds auth list`", unknown[0])
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "revoke every client")
	return cmd
}

func authTokenCommand() *cobra.Command {
	var ad address
	var name string
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print a bearer token for a local tool, such as the MCP Inspector",
		Long: "Print a bearer token for a local tool, such as the MCP Inspector. With --read-only it\n" +
			"only reads. If you have served at several addresses, name one as you did for lds serve.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !protocol.IsName(name) || lifetime <= 0 {
				return errors.New("--name must be 1 to 64 letters, digits, underscores and hyphens, and --lifetime more than 0")
			}
			store, baseURL, err := ad.findServer()
			if err != nil {
				return err
			}
			readOnly, _ := cmd.Flags().GetBool("read-only")
			token, err := store.LocalToken(cmd.Context(), baseURL, name, readOnly, lifetime)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), token)
				fmt.Fprintf(cmd.ErrOrStderr(), "The token is good at %s%s for %s.\n", baseURL, oauth.Endpoint, lifetime)
			}
			return err
		},
	}
	ad.addFlags(cmd)
	cmd.Flags().StringVar(&name, "name", "cli", "tokens of one `name` are one client")
	cmd.Flags().DurationVar(&lifetime, "lifetime", 12*time.Hour, "how long the token lasts")
	return cmd
}

// findServer returns the server at the address. An empty address means the only
// server known, if there is just one.
func (ad *address) findServer() (store *oauth.Store, baseURL string, err error) {
	if servers, _ := knownServers(); *ad == (address{}) && len(servers) == 1 {
		return servers[0].store, servers[0].URL, nil
	}
	dirs, dirsErr := config.FindDirs()
	baseURL, err = ad.baseURL()
	return oauth.Open(ad.statePath(dirs.State, baseURL)), baseURL, errors.Join(dirsErr, err)
}
