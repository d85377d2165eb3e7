package proxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func rules(t testing.TB, written ...string) (all []Rule) {
	for _, text := range written {
		rule, err := ParseRule(text)
		sdktest.Must(t, err)
		all = append(all, rule)
	}
	return all
}

func TestWhatIsNoRule(t *testing.T) {
	for _, text := range []string{
		"", "*", "*.", "a.*.test", "https://example.test", "example.test/path", "localhost", "127.0.0.1", "*.localhost:80",
		"example.test:0", "example.test:70000", "*.10.0.0.1", "user@example.test", "2130706433", "0x7f.1",
	} {
		if rule, err := ParseRule(text); err == nil {
			t.Errorf("%q was read as %+v", text, rule)
		}
	}
}

func TestHostRules(t *testing.T) {
	listed := rules(t, " Example.TEST. ", "*.cdn.test", "one.test:8443", "[::1]:5432")
	for _, c := range []struct {
		host string
		port int
		want verdict
	}{
		{"example.test", 443, allowed}, {"EXAMPLE.test.", 80, allowed}, {"www.example.test", 443, refused},
		{"notexample.test", 443, refused}, {"example.test.other.test", 443, refused},
		{"a.b.cdn.test", 443, allowedIfPublic}, {"cdn.test", 443, refused}, {"notcdn.test", 443, refused},
		{"one.test", 8443, allowed}, {"one.test", 443, refused},
		{"127.0.0.1", 5432, allowed}, {"localhost", 5433, refused}, {"fe80::1%x.cdn.test", 443, refused},
	} {
		if got := judge(listed, canonical(c.host), c.port); got != c.want {
			t.Errorf("%s:%d: got %d, want %d", c.host, c.port, got, c.want)
		}
	}
}

func FuzzOnlyTheListedNamesPass(f *testing.F) {
	for _, seed := range []string{"example.test", "a.cdn.test.", "::ffff:127.0.0.1", "\u212A.cdn.test", "::1%.cdn.test"} {
		f.Add(seed, "*.cdn.test")
	}
	f.Fuzz(func(t *testing.T, host, written string) {
		rule, err := ParseRule(written)
		if err != nil {
			return
		}
		name := canonical(host)
		if canonical(name) != name {
			t.Errorf("%q has two spellings", host)
		}
		_, notAddress := netip.ParseAddr(host)
		switch judge([]Rule{rule}, name, max(rule.Port, 1)) {
		case allowed:
			sdktest.Equal(t, name, rule.Host)
		case allowedIfPublic:
			below := strings.HasSuffix(strings.ToLower(strings.TrimSuffix(host, ".")), "."+rule.Host)
			if !rule.Wildcard || !below || notAddress == nil || name == localhost {
				t.Errorf("%q lets %q through", written, host)
			}
		}
	})
}

// A fakeNetwork resolves every name as told. It dials nothing but the test's own server.
type fakeNetwork struct {
	server    *httptest.Server
	addresses []string
	upstream  *url.URL

	mu              sync.Mutex
	dialled, report []string
}

// get fetches address through a new Proxy, and returns the status and body, or the error.
func (n *fakeNetwork) get(t *testing.T, address string, listed ...string) string {
	note := func(list *[]string, text string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		*list = append(*list, text)
	}
	front := httptest.NewServer(&Proxy{
		Rules: func() []Rule {
			all := rules(t, listed...)
			for i := range all {
				all[i].Registry = all[i].Host == "registry.test"
			}
			return all
		},
		Report: func(host string, port int, outcome string) {
			note(&n.report, fmt.Sprint(host, " ", port, " ", outcome))
		},
		DialInside: func(port int) (net.Conn, error) { return nil, fmt.Errorf("inside, port %d", port) },
		Network: Network{
			Upstream: func(*http.Request) (*url.URL, error) { return n.upstream, nil },
			Lookup: func(context.Context, string, string) (found []netip.Addr, _ error) {
				for _, text := range n.addresses {
					found = append(found, netip.MustParseAddr(text))
				}
				return found, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				note(&n.dialled, address)
				if n.server == nil {
					return nil, net.ErrClosed
				}
				return net.Dial("tcp", n.server.Listener.Addr().String())
			},
		},
	})
	defer front.Close()
	through, _ := url.Parse(front.URL)
	transport := &http.Transport{Proxy: http.ProxyURL(through), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	defer transport.CloseIdleConnections()
	reply, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = reply.Body.Close() }()
	body, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

var echoRequest = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Host, " ", r.RequestURI, " ", r.Header.Get("Proxy-Authorization"))
})

func TestAWildcardNeverReachesAnAddressThatIsNotPublic(t *testing.T) {
	for address := range strings.FieldsSeq(
		"127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 ::1 fe80::1 fd00::1 ::ffff:10.0.0.1") {
		for _, scheme := range []string{"http", "https"} {
			n := &fakeNetwork{addresses: []string{"93.184.215.14", address}}
			n.get(t, scheme+"://a.cdn.test:444", "*.cdn.test")
			sdktest.Equal(t, fmt.Sprint(n.dialled, n.report), "[] [a.cdn.test 444 address_not_allowed]")
		}
	}
}

func TestListedHostsAreServed(t *testing.T) {
	plain, secure := httptest.NewServer(echoRequest), httptest.NewTLSServer(echoRequest)
	defer plain.Close()
	defer secure.Close()

	n := &fakeNetwork{server: plain}
	sdktest.Equal(t, n.get(t, "http://example.test/@a%2fb?x=1;y", "example.test"), "200 example.test /@a%2fb?x=1;y ")
	sdktest.Contains(t, n.get(t, "http://other.test/", "example.test"), "403 lds: other.test is not among")
	sdktest.Contains(t, n.get(t, "http://0.0.0.0:81/", "example.test"), "inside, port 81")
	sdktest.Equal(t, fmt.Sprint(n.dialled, n.report),
		"[example.test:80] [example.test 80 ok other.test 80 host_not_allowed]")

	// A wildcard's host is dialled by the address that was checked.
	n = &fakeNetwork{server: secure, addresses: []string{"93.184.215.14"}}
	sdktest.Equal(t, n.get(t, "https://a.cdn.test/x", "*.cdn.test"), "200 a.cdn.test /x ")
	sdktest.Equal(t, fmt.Sprint(n.dialled), "[93.184.215.14:443]")
}

func TestTheUsersOwnProxyIsUsed(t *testing.T) {
	secure := httptest.NewTLSServer(echoRequest)
	defer secure.Close()
	theirs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			echoRequest(w, r)
		} else if conn, err := net.Dial("tcp", secure.Listener.Addr().String()); err == nil &&
			r.Host == "example.test:443" && r.Header.Get("Proxy-Authorization") == "Basic dTpw" {
			serveTunnel(w, conn)
		}
	}))
	defer theirs.Close()
	n := &fakeNetwork{
		server:   theirs,
		upstream: &url.URL{Scheme: "http", Host: "proxy.test:3128", User: url.UserPassword("u", "p")},
	}
	sdktest.Equal(t, n.get(t, "http://example.test/x", "example.test"),
		"200 example.test http://example.test/x Basic dTpw")
	sdktest.Equal(t, n.get(t, "https://example.test/x", "example.test"), "200 example.test /x ")
	sdktest.Equal(t, fmt.Sprint(n.dialled), "[proxy.test:3128 proxy.test:3128]")
}

func TestOnlyARegistrysRedirectsAreFollowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "storage.test" {
			echoRequest(w, r)
		} else {
			http.Redirect(w, r, "http://storage.test/one-file", http.StatusFound)
		}
	}))
	defer server.Close()
	n := &fakeNetwork{server: server, addresses: []string{"93.184.215.14"}}
	sdktest.Equal(t, n.get(t, "http://registry.test/a.zip", "registry.test"), "200 storage.test /one-file ")
	sdktest.Equal(t, fmt.Sprint(n.report), "[storage.test 80 ok registry.test 80 ok]")
	sdktest.Contains(t, n.get(t, "http://storage.test/another", "registry.test"), "403 lds: storage.test is not among")
	sdktest.Contains(t, n.get(t, "http://example.test/a.zip", "example.test"), "403 lds: storage.test is not among")
	n.addresses = []string{"10.1.2.3"}
	sdktest.Contains(t, n.get(t, "http://registry.test/a.zip", "registry.test"), "403", "not a public host")

	relay := RelayURL("127.0.0.1:1", "https://registry.test/go") + "/a/%21b/@v/list"
	target, ok := relayed(httptest.NewRequest(http.MethodGet, strings.TrimPrefix(relay, "http://127.0.0.1:1"), nil))
	sdktest.Equal(t, fmt.Sprint(target, ok), "https://registry.test/go/a/%21b/@v/list true")
}

func TestDownloadsShareAConnectionWhileTheirHostIsAllowed(t *testing.T) {
	server := httptest.NewServer(echoRequest)
	defer server.Close()
	listed, dials := rules(t, "example.test"), 0
	p := &Proxy{Rules: func() []Rule { return listed }, Report: func(string, int, string) {}, Network: Network{
		Upstream: func(*http.Request) (*url.URL, error) { return nil, nil },
		Dial: func(context.Context, string, string) (net.Conn, error) {
			dials++
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}}
	send := func(method string) string {
		reply := httptest.NewRecorder()
		p.ServeHTTP(reply, httptest.NewRequest(method, "http://example.test/a.zip", nil))
		return fmt.Sprint(reply.Code, " after ", dials)
	}
	sdktest.Equal(t, send(http.MethodGet), "200 after 1")
	sdktest.Equal(t, send(http.MethodGet), "200 after 1")
	sdktest.Equal(t, send(http.MethodPost), "200 after 2")
	listed = nil
	sdktest.Equal(t, send(http.MethodGet), "403 after 2")
}
