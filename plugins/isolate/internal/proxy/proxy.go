package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"
)

const dialTimeout = 30 * time.Second

// The outcomes of a request for a host.
const (
	Reached = "ok"
	// NotListed is for a host that no rule allows.
	NotListed = "host_not_allowed"
	// NotPublic is for a host that a wildcard allows, but whose address is not public.
	NotPublic = "address_not_allowed"
	// RedirectNotPublic is for a registry that sends a download to an address that is not public.
	RedirectNotPublic = "redirect_not_allowed"
	Unreachable       = "unreachable"
)

// A Proxy serves HTTP and CONNECT. All of its exported fields must be set.
type Proxy struct {
	// Rules is asked for each request, since the user can allow a host at any time.
	Rules func() []Rule
	// Report is told of each request's outcome, before the client is.
	Report func(host string, port int, outcome string)
	// DialInside connects to a port of the sandbox's own loopback.
	DialInside func(port int) (net.Conn, error)
	Network    Network

	once sync.Once
	kept *http.Transport
}

// downloads returns the transport that keeps connections open, which saves a TLS handshake for each file.
func (p *Proxy) downloads() *http.Transport {
	p.once.Do(func() { p.kept = newTransport(true) })
	return p.kept
}

// Network is the way out of the machine.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	// Upstream returns the user's own proxy for a request, or nil.
	Upstream func(*http.Request) (*url.URL, error)
}

// SystemNetwork returns the real network, with the proxy that the environment names.
func SystemNetwork() Network {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: dialer.DialContext, Upstream: http.ProxyFromEnvironment}
}

// Serve serves until the listener is closed.
func (p *Proxy) Serve(listener net.Listener) {
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	_ = server.Serve(listener) // it returns only an error
	p.downloads().CloseIdleConnections()
}

// A route is a way to a host that has been judged.
type route struct {
	upstream *url.URL
	// dial connects to the host, or to the upstream proxy if there is one.
	dial func(context.Context) (net.Conn, error)
	// downloads is nil for the sandbox's own loopback, where an idle connection could block a simple server.
	downloads *http.Transport
}

// A refusal is the reason why a host is not dialled.
type refusal struct{ outcome, message string }

func (r *refusal) Error() string { return r.message }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := *r.URL
	if r.Method == http.MethodConnect {
		target.Scheme = "https"
	} else if registry, ok := relayed(r); ok {
		target = *registry
	}
	host, port := hostAndPort(&target)
	if host == "" || port == 0 {
		http.Error(w, "lds: this is a proxy, for http and https addresses with a valid host", http.StatusBadRequest)
		return
	}
	report := func(outcome string) {
		if host != localhost {
			p.Report(host, port, outcome)
		}
	}
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		outcome, status := Unreachable, http.StatusBadGateway
		if refused, ok := errors.AsType[*refusal](err); ok {
			outcome, status = refused.outcome, http.StatusForbidden
		}
		report(outcome)
		http.Error(w, "lds: "+err.Error(), status)
	}
	rules := p.Rules()
	way, err := p.route(r.Context(), &target, judge(rules, host, port))
	if err != nil {
		fail(w, r, err)
		return
	}
	if r.Method == http.MethodConnect {
		conn, err := way.tunnel(r.Context(), net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			fail(w, r, err)
			return
		}
		report(Reached)
		serveTunnel(w, conn)
		return
	}
	var transport http.RoundTripper = way
	if isDownload(r) && isRegistry(rules, host, port) {
		transport = follower{p, way}
	}
	relay := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = &target, target.Host },
		Transport: transport,
		ModifyResponse: func(*http.Response) error {
			report(Reached)
			return nil
		},
		FlushInterval: -1,
		ErrorHandler:  fail,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	relay.ServeHTTP(w, r)
}

// hostAndPort returns "" or 0 for a part of a web address that is not valid.
func hostAndPort(u *url.URL) (host string, port int) {
	port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	if port != 0 && u.Port() != "" {
		port = parsePort(u.Port())
	}
	return canonical(u.Hostname()), port
}

// route acts on the verdict on a host. A wildcard's host is dialled by the addresses that were
// checked, so that its name cannot lead elsewhere a moment later.
func (p *Proxy) route(ctx context.Context, target *url.URL, verdict verdict) (route, error) {
	host, port := hostAndPort(target)
	if host == localhost {
		return route{dial: func(context.Context) (net.Conn, error) { return p.DialInside(port) }}, nil
	}
	if verdict == refused {
		return route{}, &refusal{NotListed, host + " is not among the hosts that the user allows"}
	}
	upstream, err := p.Network.Upstream(&http.Request{URL: target})
	if err != nil {
		return route{}, fmt.Errorf("the user's own proxy setting: %w", err)
	}
	addresses := []string{net.JoinHostPort(host, strconv.Itoa(port))}
	if verdict == allowedIfPublic {
		found, err := p.Network.Lookup(ctx, "ip", host)
		// Behind a proxy, a machine may be unable to look up public names.
		if err != nil && upstream == nil {
			return route{}, err
		}
		if slices.ContainsFunc(found, func(address netip.Addr) bool { return !isPublic(address) }) {
			return route{}, &refusal{NotPublic, host + " has an address that is not public, which a wildcard never allows"}
		}
		addresses = nil
		for _, address := range found {
			addresses = append(addresses, netip.AddrPortFrom(address.Unmap(), uint16(port)).String())
		}
	}
	if upstream != nil {
		addresses = []string{upstreamAddress(upstream)}
	}
	return route{upstream: upstream, downloads: p.downloads(), dial: func(ctx context.Context) (conn net.Conn, err error) {
		err = errors.New(host + " has no address")
		for _, address := range addresses {
			if conn, err = p.Network.Dial(ctx, "tcp", address); err == nil {
				break
			}
		}
		return conn, err
	}}, nil
}
