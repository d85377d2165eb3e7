package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/plugins/isolate/internal/registries"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// allowedHosts is the user's list of hosts, with the registries filled in.
type allowedHosts struct {
	names []string
	rules []proxy.Rule
	env   []string
}

// hostsFor returns the allowed hosts. The first call asks the package managers
// if need be, passing over those that lie in the checkouts of projects.
func (iso *Isolation) hostsFor(ctx context.Context, projects []string) allowedHosts {
	iso.findHosts.Do(func() {
		isWord := func(host string) bool { return strings.EqualFold(host, registries.Word) }
		iso.hosts.names = slices.DeleteFunc(slices.Clone(iso.Hosts), isWord)
		listed := len(iso.hosts.names)
		if slices.ContainsFunc(iso.Hosts, isWord) {
			found := registries.Find(context.WithoutCancel(ctx), withCheckouts(projects))
			iso.hosts.names, iso.hosts.env = append(iso.hosts.names, found.Hosts...), found.Env
		}
		for i, name := range iso.hosts.names {
			if rule, err := proxy.ParseRule(name); err == nil {
				rule.Registry = i >= listed
				iso.hosts.rules = append(iso.hosts.rules, rule)
			}
		}
	})
	return iso.hosts
}

func withCheckouts(projects []string) []string {
	for _, project := range projects {
		if repo, ok := roots.FindCheckout(project); ok {
			for _, checkout := range repo.All() {
				projects = append(projects, checkout.Path)
			}
		}
	}
	return projects
}

// A visit is a request for a host, and its outcome.
type visit struct {
	Host    string `json:"host"`
	Port    int    `json:"port"`
	outcome string
}

// maxVisits bounds what one run can add to the audit file.
const maxVisits = 200

// A hostLog puts the hosts that confined code asks for in the audit file, each once.
type hostLog struct {
	session *sdk.Session
	mu      sync.Mutex
	visits  []visit
}

func newHostLog(s *sdk.Session) *hostLog { return &hostLog{session: s} }

// note reports whether the visit is new.
func (l *hostLog) note(host string, port int, outcome string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	v := visit{host, port, outcome}
	if slices.Contains(l.visits, v) || len(l.visits) > maxVisits {
		return false
	}
	if len(l.visits) == maxVisits {
		v = visit{Host: "(more, which are not recorded)", outcome: outcome}
	}
	l.visits = append(l.visits, v)
	s := l.session
	record := audit.Record{
		Time: time.Now(), Owner: s.Owner, Session: s.ID, Root: s.Root,
		Tool: "(network)", Effect: "exec", Status: outcome, Caller: s.Tool,
	}
	record.Input, _ = sdk.Marshal(v)
	_ = audit.Open(s.StateDir).Append(record) // the host reports a log that cannot be written
	return true
}

func (l *hostLog) all() []visit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.visits)
}

// A loopback is the one that a run has, as seen from outside the sandbox.
type loopback struct {
	// listen takes a free port.
	listen func() (net.Listener, error)
	dial   func(port int) (net.Conn, error)
}

const anyPort = "127.0.0.1:0"

var hostLoopback = loopback{
	listen: func() (net.Listener, error) { return net.Listen("tcp", anyPort) },
	dial:   func(port int) (net.Conn, error) { return net.Dial("tcp", "localhost:"+strconv.Itoa(port)) },
}

// loopback returns the loopback of a run that has no network, or why it is out of reach.
func (w *wrapper) loopback(b backend) (loopback, error) {
	switch {
	case b.hostLoopback:
		return hostLoopback, nil
	case w.Keeper != nil && w.Keeper.OwnNetwork:
		listen := func() (net.Listener, error) { return w.kept.proxyPort.listen(w.Keeper) }
		return loopback{listen, w.Keeper.Dial}, nil
	case b.newNetwork == nil:
		return loopback{}, fmt.Errorf("each run in a %s has a loopback of its own, which nothing outside can reach", b.name)
	}
	return loopback{}, errors.New("this run has a loopback of its own, which nothing outside can reach")
}

// trustVariables say which certificates to trust.
var trustVariables = strings.Fields(
	"NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO")

var (
	setsRegistry = lazyPattern(`(?m)^\W*registry\s*=`)
	goProxyEntry = lazyPattern(`[^,|]+`)
)

// proxyVariables returns the variables that name the proxy at address, and adds it to the options of Java.
func (p *plan) proxyVariables(address string) []string {
	env := []string{"NODE_USE_ENV_PROXY=1", "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1"}
	for name := range strings.FieldsSeq("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY") {
		env = append(env, name+"=http://"+address)
	}
	host, port, _ := net.SplitHostPort(address)
	p.javaOptions = append(p.javaOptions, "-Dhttp.proxyHost="+host, "-Dhttp.proxyPort="+port,
		"-Dhttps.proxyHost="+host, "-Dhttps.proxyPort="+port, "-Daether.connector.http.useSystemProperties=true")
	return env
}

// startProxy serves the allowed hosts on the run's loopback, and names the proxy in the plan.
func (w *wrapper) startProxy(b backend, p *plan, log *hostLog) (stop func(), err error) {
	lo, err := w.loopback(b)
	if err != nil {
		return nil, err
	}
	listener, err := lo.listen()
	if err != nil {
		return nil, err
	}
	report := func(host string, port int, outcome string) {
		if log.note(host, port, outcome) && (outcome == proxy.NotListed || outcome == proxy.NotPublic) {
			// A server may run for hours, and the agent must learn of the request before that.
			if hint := w.visitHint(visit{host, port, outcome}); hint != "" {
				time.AfterFunc(time.Second, func() { p.remarkWhileRunning(hint) })
			}
		}
	}
	server := &proxy.Proxy{Rules: w.allowedHosts, Report: report, DialInside: lo.dial, Network: proxy.SystemNetwork()}
	go server.Serve(listener)

	env := p.proxyVariables(listener.Addr().String())
	if len(w.registryEnv) == 0 {
		// npm and pnpm wait over a minute between their tries at a registry, which here is most likely refused.
		for _, prefix := range []string{"npm_config_", "pnpm_config_"} {
			env = append(env, prefix+"fetch_retry_mintimeout=100", prefix+"fetch_retry_maxtimeout=1000")
		}
	}
	// A variable would override the project's own choice, which the user's file does not.
	var npmrc []byte
	if info, err := os.Stat(filepath.Join(p.top, ".npmrc")); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		npmrc, _ = os.ReadFile(filepath.Join(p.top, ".npmrc"))
	}
	for _, entry := range w.registryEnv {
		// A login in the user's .netrc is for the registry's own name, and Go would not send it to the relay.
		list, isGoProxy := strings.CutPrefix(entry, "GOPROXY=")
		if isGoProxy && p.ruleFor(roots.Real(w.user.Path(".netrc"))).access.hides() {
			entry = "GOPROXY=" + goProxyEntry().ReplaceAllStringFunc(list, func(address string) string {
				return proxy.RelayURL(listener.Addr().String(), address)
			})
		}
		if !strings.Contains(entry, "npm_config_registry=") || !setsRegistry().Match(npmrc) {
			env = append(env, entry)
		}
	}
	p.set = append(env, p.set...)
	return func() { _ = listener.Close() }, nil
}

// publishPort prints an address on the host's loopback that leads to a port of the
// runs' loopback, and serves it until ctx ends.
func (w *wrapper) publishPort(ctx context.Context, b backend) error {
	if b.hostLoopback || w.grant().Network {
		fmt.Printf("http://127.0.0.1:%d\n", w.publish)
		<-ctx.Done()
		return nil
	}
	lo, err := w.loopback(b)
	if err != nil {
		return err
	}
	listener, err := hostLoopback.listen()
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	proxy.Forward(listener, func() (net.Conn, error) { return lo.dial(w.publish) })
	return nil
}
