package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const cookieName = "lds_ui"

// protections are the headers of every response.
var protections = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// Address returns the one that lets a browser in.
func (s *Site) Address(listening net.Addr) string {
	return "http://" + listening.String() + "/?key=" + s.key
}

// ServeHTTP serves only the operator's browser.
//
// A browser sends a host's cookies to all its ports, and an agent's server may be on one.
// So the cookie is limited to a path that cannot be guessed, and that no other site is told.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range protections {
		w.Header().Set(name, value)
	}
	// Any port will do, since ssh may forward another.
	host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
	hasPass := slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool { return same(c.Value, s.pass) })
	switch {
	case host != "127.0.0.1" && host != "localhost":
		http.Error(w, "This page is served only at 127.0.0.1.", http.StatusForbidden)
	case origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet):
		http.Error(w, "Only this page's own requests are served.", http.StatusForbidden)
	case r.Method == http.MethodGet && r.URL.Path == "/" && same(r.URL.Query().Get("key"), s.key):
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: s.pass, Path: s.base + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		// The page's script puts this address in the place of the one with the key.
		r.URL = &url.URL{Path: s.base + "/"}
		s.routes.ServeHTTP(w, r)
	case hasPass && strings.HasPrefix(r.URL.Path, s.base+"/"):
		s.routes.ServeHTTP(w, r)
	default:
		http.Error(w, "Open the whole address that `lds ui` printed. It changes each time.", http.StatusForbidden)
	}
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
