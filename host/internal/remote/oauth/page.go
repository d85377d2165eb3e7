package oauth

import (
	"crypto/rand"
	_ "embed" // the page
	"html/template"
	"net/http"
	"net/url"
	"sync"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(
	func() *template.Template { return template.Must(template.New("").Parse(pageSource)) },
)

// An Offer is what a client would get access to.
type Offer struct {
	Root, Mode string
	// ReadOnly means that the server offers only the tools that read.
	ReadOnly bool
	// AnyCode means that the agent may run any program, though confined.
	AnyCode bool
	// Outside names the plugins whose tools work on more than the project.
	Outside []string
}

// A page is the approval page. Without a Request it shows only the Problem, or that the client is Connected.
type page struct {
	Offer
	Request, Problem string
	// Name is the client's own word, and Publisher the host that vouches for it.
	Name, Publisher string
	RedirectHost    string
	Loopback, Full  bool
	Connected       bool
	// Typed is the approval code that was refused.
	Typed string
	Nonce string
}

func (s *Server) pageFor(id string, req request, problem string) page {
	p := page{Offer: s.Offer(), Request: id, Problem: problem, Name: req.client.Name}
	if redirect, err := url.Parse(req.redirectURI); err == nil {
		// Escaping shows a look-alike host for what it is.
		p.RedirectHost, p.Loopback = url.PathEscape(redirect.Host), IsLoopback(redirect.Hostname())
	}
	if document, err := url.Parse(req.client.ID); err == nil {
		p.Publisher = url.PathEscape(document.Host)
	}
	return p
}

func (s *Server) show(w http.ResponseWriter, status int, p page) {
	p.Nonce = rand.Text()
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy",
		"default-src 'none'; style-src 'nonce-"+p.Nonce+"'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	if err := pageTemplate().Execute(w, p); err != nil {
		s.Log.Debug("the approval page was not sent", "error", err)
	}
}
