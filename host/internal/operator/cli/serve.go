package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/remote/httpserver"
	"github.com/lds/lds/host/internal/remote/oauth"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

// setting returns the variable LDS_NAME, or else the one of localmcp's that means the same.
func setting(name string) string { return cmp.Or(os.Getenv("LDS_"+name), os.Getenv("LOCALMCP_"+name)) }

// namedStateFile returns the file that stands in for a server's own OAuth state, or "".
func namedStateFile() string { return setting("OAUTH_STATE") }

// An address says which HTTP server is meant.
type address struct {
	port, publicURL, instance string
}

func (ad *address) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&ad.port, "port", os.Getenv("PORT"), "the port on 127.0.0.1 (default 8787; PORT)")
	f.StringVar(&ad.publicURL, "public-url", setting("PUBLIC_URL"),
		"the https `origin` of a tunnel to that port (LDS_PUBLIC_URL)")
	f.StringVar(&ad.instance, "instance-id", setting("INSTANCE_ID"),
		"a `name` that keeps servers at one URL from sharing clients (LDS_INSTANCE_ID)")
}

func (ad *address) local() string { return net.JoinHostPort("127.0.0.1", cmp.Or(ad.port, "8787")) }

func (ad *address) baseURL() (string, error) {
	if ad.publicURL == "" {
		return "http://" + ad.local(), nil
	}
	origin, err := httpserver.ParseOrigin(ad.publicURL)
	if err == nil && !strings.HasPrefix(origin, "https://") {
		err = errors.New("tokens must not travel in the clear, so the public URL must be https")
	}
	return origin, err
}

func (ad *address) statePath(stateDir, baseURL string) string {
	return roots.Real(roots.Abs("", cmp.Or(namedStateFile(), oauth.PathFor(stateDir, baseURL, ad.instance))))
}

type serveOptions struct {
	address
	origins      []string
	approvalCode string
}

func (a *app) serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve [DIR]",
		Short: "Serve one project over HTTP, with OAuth",
		Long: "Serve one project, by default the working directory, at http://127.0.0.1:8787/mcp.\n" +
			"A client gets in once a person has approved it with the code that is printed.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.flags.PinRoot = true
			if len(args) > 0 {
				a.flags.Root = args[0]
			}
			o.approvalCode = cmp.Or(o.approvalCode, setting("APPROVAL_CODE"))
			// No plugin or routed server may inherit the code.
			if err := errors.Join(os.Unsetenv("LDS_APPROVAL_CODE"), os.Unsetenv("LOCALMCP_APPROVAL_CODE")); err != nil {
				return err
			}
			return a.serve(cmd.Context(), func(ctx context.Context, h *hub.Hub, log hclog.Logger) error {
				return o.serve(ctx, cmd, h, log)
			})
		},
	}
	o.addFlags(cmd)
	origins := strings.FieldsFunc(setting("ALLOWED_ORIGINS"), func(r rune) bool { return r == ',' || r == ' ' })
	cmd.Flags().
		StringSliceVar(&o.origins, "origin", origins, "the `origins` of web pages that may call /mcp "+
			"(LDS_ALLOWED_ORIGINS)")
	cmd.Flags().
		StringVar(&o.approvalCode, "approval-code", "", "a `code` in place of the generated one (LDS_APPROVAL_CODE)")
	return cmd
}

func (o serveOptions) serve(ctx context.Context, cmd *cobra.Command, h *hub.Hub, log hclog.Logger) (err error) {
	for i, origin := range o.origins {
		if o.origins[i], err = httpserver.ParseOrigin(origin); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", o.local())
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	defer func() { _ = listener.Close() }()
	_, o.port, _ = net.SplitHostPort(listener.Addr().String())
	baseURL, err := o.baseURL()
	if err != nil {
		return err
	}
	cfg := h.Catalog().Config
	path := o.statePath(cfg.Dirs.State, baseURL)
	if roots.Within(cfg.LaunchRoot, path) {
		return fmt.Errorf(
			"the OAuth state (%s) lies in the root, where a client could read the approval code; "+
				"serve a narrower folder, or set %s",
			path,
			"LDS_OAUTH_STATE",
		)
	}
	auth, err := oauth.New(ctx, oauth.Options{
		Store: oauth.Open(path), BaseURL: baseURL, Public: o.publicURL != "", ApprovalCode: o.approvalCode, Log: log,
		Offer: func() oauth.Offer { return offerOf(h.Catalog()) },
	})
	if err != nil {
		return err
	}

	banner := fmt.Sprintf("URL:            http://%s%s\n", o.local(), oauth.Endpoint)
	if auth.Public {
		banner += fmt.Sprintf("Public URL:     %s%s\n", baseURL, oauth.Endpoint)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%sRoot:           %s\nMode:           %s\nApproval code:  %s\n", banner,
		cfg.LaunchRoot, cfg.Mode, auth.ApprovalCode)
	return httpserver.New(h, auth, o.origins, log).Serve(ctx, listener)
}

// offerOf says what an approved client would get.
func offerOf(c *catalog.Catalog) oauth.Offer {
	cfg := c.Config
	offer := oauth.Offer{
		Root:     cfg.LaunchRoot,
		Mode:     cfg.Mode,
		ReadOnly: cfg.ReadOnly,
		AnyCode:  cfg.Settings.GetAnyCommand(),
	}
	leavesProject := func(t *pluginv1.Tool) bool { return c.Policy.AllowsTool(t) && (t.GetRootless() || t.GetNetwork()) }
	for _, e := range c.Entries {
		if slices.ContainsFunc(e.Manifest.GetTools(), leavesProject) {
			offer.Outside = append(offer.Outside, e.Name)
		}
	}
	return offer
}
