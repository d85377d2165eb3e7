package httpserver

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/remote/oauth"
)

// ParseOrigin returns text as a browser would send it in an Origin header. It
// may be the URL of the MCP endpoint.
func ParseOrigin(text string) (string, error) {
	u, err := url.Parse(
		strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/"), oauth.Endpoint),
	)
	if err != nil || u.Scheme == "" || u.Host == "" || u.String() != u.Scheme+"://"+u.Host {
		return "", fmt.Errorf("%q is not an origin, such as https://example.com", text)
	}
	return strings.TrimSuffix(u.String(), map[string]string{"https": ":443", "http": ":80"}[u.Scheme]), nil
}

// checkHost refuses a request made under a name that is not ours, which is how
// a web page would reach us by rebinding its own name to loopback.
func (s *Server) checkHost(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin, _ := ParseOrigin(
			"https://" + r.Host,
		)
		if origin != s.auth.BaseURL && !oauth.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "lds does not serve this host name; for a tunnel, start it with --public-url", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	}
}

// checkOrigin lets only the operator's choice of web pages call next.
func (s *Server) checkOrigin(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		if origin == "" || origin == s.auth.BaseURL || origin == "http://"+r.Host {
			next.ServeHTTP(w, r)
			return
		}
		if !slices.Contains(s.origins, origin) {
			http.Error(w, "lds does not serve this origin; allow it with --origin", http.StatusForbidden)
			return
		}
		h := w.Header()
		h.Set("Vary", "Origin")
		h.Set("Access-Control-Allow-Origin", origin)
		h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	}
}
