package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// publish makes every name resolve to *ip, and every dial reach one local
// server of documents. It returns the addresses that were asked for.
func publish(t *testing.T, d *documents, ip *string) (dialed *[]string) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, name := "https://example.com"+r.URL.Path, "Documented"
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/client", http.StatusFound)
		case "/impostor":
			id = "https://other.example/client"
		case "/large":
			name = strings.Repeat("x", maxDocument)
		}
		fmt.Fprintf(w,
			`{"client_id":%q,"client_name":%q,"redirect_uris":[%q],"token_endpoint_auth_method":"private_key_jwt"}`, id,
			name, callback)
	}))
	t.Cleanup(site.Close)
	dialed = new([]string)
	d.tls = site.Client().Transport.(*http.Transport).TLSClientConfig
	d.resolve = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(*ip)}, nil
	}
	d.dial = func(_ context.Context, network, address string) (net.Conn, error) {
		*dialed = append(*dialed, address)
		return net.Dial(network, site.Listener.Addr().String())
	}
	return dialed
}

func TestAClientIsKnownByItsDocument(t *testing.T) {
	f := newFixture(t)
	dialed := publish(t, f.documents, new("93.184.215.14"))
	f.clientID = "https://example.com/client"
	f.want(f.authorize(nil), 200, "Described by example.com")
	f.want(f.use(f.issued(f.renew(f.connect()))), 200, f.clientID)
	if (*dialed)[0] != "93.184.215.14:443" {
		t.Errorf("dialed %v", *dialed)
	}
	for id, cause := range map[string]string{
		"https://example.com/moved":    "status 302",
		"https://example.com/impostor": "that same client_id",
		"https://example.com/large":    "5 KiB",
		"http://example.com/client":    "https URL",
		"https://example.com/":         "https URL",
		"https://example.com/a/../b":   "https URL",
	} {
		f.want(f.authorize(url.Values{"client_id": {id}}), 400, cause)
	}
}

func TestDocumentsComeOnlyFromPublicAddresses(t *testing.T) {
	f := newFixture(t)
	var ip string
	dialed := publish(t, f.documents, &ip)
	for _, ip = range []string{
		"127.0.0.1", "10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "::1", "fd00::1",
		"::ffff:10.0.0.1", "64:ff9b::a00:1",
	} {
		f.want(f.authorize(url.Values{"client_id": {"https://example.com/client"}}), 400, "no public address")
	}
	if len(*dialed) > 0 {
		t.Errorf("dialed %v", *dialed)
	}
}
