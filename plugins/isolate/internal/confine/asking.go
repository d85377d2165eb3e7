package confine

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// ask files a request for what the confinement has refused, and returns a sentence on how that stands.
func (w *wrapper) ask(kind, subject, text string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err := requests.Ask(ctx, w.session, requests.Request{Kind: kind, Subject: subject, Text: text})
	filed, ok := requests.From(err)
	switch {
	case err == nil:
		return "The user has allowed that by now, so try again"
	case ok && filed.State == requests.Pending:
		return fmt.Sprintf("The user can allow it with `lds allow %s`", filed.ID)
	}
	return "It is not allowed: " + err.Error()
}

func (w *wrapper) askForHost(host string, port int) string {
	subject := net.JoinHostPort(host, strconv.Itoa(port))
	return w.ask(requests.Host, subject, "reach "+subject+" from its commands")
}

func (w *wrapper) askToRead(path string) string {
	return w.ask(requests.Read, path, "read "+path+" from its commands")
}

func (w *wrapper) askToWrite(path string) string {
	return w.ask(requests.Write, path, "write "+path+" from its commands")
}

// allowedHosts returns the listed hosts, and those that a person has granted until now.
func (w *wrapper) allowedHosts() []proxy.Rule { return withGrantedHosts(w.Hosts, w.session) }

func withGrantedHosts(listed []proxy.Rule, s *sdk.Session) []proxy.Rule {
	all := slices.Clone(listed)
	for _, subject := range requests.Granted(s, requests.Host) {
		if rule, err := proxy.ParseRule(subject); err == nil {
			all = append(all, rule)
		}
	}
	return all
}

// answeredGrant returns the paths and the variables that a person has granted.
func answeredGrant(s *sdk.Session) Grant {
	// A link that has appeared on the way would lead to something that the person did not see.
	resolved := func(kind string) []string {
		return slices.DeleteFunc(requests.Granted(s, kind), func(path string) bool { return roots.Real(path) != path })
	}
	g := Grant{Read: resolved(requests.Read), Write: resolved(requests.Write), Env: requests.Granted(s, requests.Env)}
	for _, path := range g.Write {
		// A backend can open only what exists. A name with an extension is taken for a file's.
		if !exists(path) && filepath.Ext(filepath.Base(path)[1:]) == "" {
			_ = os.MkdirAll(path, 0o755)
		} else if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_ = file.Close()
		}
	}
	return g
}
