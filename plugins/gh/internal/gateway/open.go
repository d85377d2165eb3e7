package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/gh/internal/remotes"
)

// Agents has a gateway for each agent. The zero value is ready for use, and it is safe for concurrent use.
type Agents struct {
	mu      sync.Mutex
	serving map[string]*served
}

type served struct {
	gateway
	server *http.Server
	dir    string
}

// Open serves the session's agent in dir, and returns the variables that make gh use that folder as its config.
// It returns none if gh is not installed.
func (a *Agents) Open(terms Terms, dir string) (variables []string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	owner := terms.Session.Owner
	if s := a.serving[owner]; s != nil && !exists(filepath.Join(dir, socketName)) {
		_ = s.server.Close() // a cleaner of old temp files has been here
		delete(a.serving, owner)
	}
	if a.serving[owner] == nil {
		if _, err := exec.LookPath("gh"); errors.Is(err, exec.ErrNotFound) {
			return nil, nil
		}
		s, err := serve(dir)
		if err != nil {
			return nil, err
		}
		if a.serving == nil {
			a.serving = map[string]*served{}
		}
		a.serving[owner] = s
	}
	a.serving[owner].terms.Store(&terms)
	return []string{
		"GH_CONFIG_DIR=" + dir, "GH_HOST", "GH_REPO", "GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1",
		"GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
	}, nil
}

const socketName = "api"

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func serve(dir string) (*served, error) {
	socket := filepath.Join(dir, socketName)
	config := fmt.Sprintf("version: \"1\"\nhttp_unix_socket: %q\naliases:\n  co: pr checkout\n", socket)
	// gh sends nothing without a token.
	host := remotes.DefaultHost()
	hosts := fmt.Sprintf("%q:\n  oauth_token: lds-keeps-the-token\n  user: %q\n", host, loginName(host))
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(dir, "hosts.yml"), []byte(hosts), 0o600),
	)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	s := &served{dir: dir}
	s.server = &http.Server{Handler: &s.gateway, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // until Close
	return s, nil
}

// loginName returns the user's name on a host, as their gh has it on file, or "".
func loginName(host string) string {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("GH_CONFIG_DIR"), cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")+"/gh")
	hosts, _ := os.ReadFile(dir + "/hosts.yml") // a token in a variable needs none
	_, entry, _ := strings.Cut("\n"+string(hosts), "\n"+host+":")
	_, rest, _ := strings.Cut(entry, " user: ")
	name, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(name, "\" \r")
}

// Close ends the gateway of an agent that has gone. It is a Plugin.OwnerEnded.
func (a *Agents) Close(_ context.Context, owner string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.serving[owner]; s != nil {
		_, _ = s.server.Close(), os.RemoveAll(s.dir)
		delete(a.serving, owner)
	}
}
