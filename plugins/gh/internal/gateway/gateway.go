// Package gateway lets confined code use GitHub's API, and keeps the user's token from it.
//
// The real gh runs inside the confinement, with a config that sends all its requests to a socket. So no argument,
// alias or extension can do more than any other confined program. The gateway serves that socket. It works out what
// each request reads or changes, asks the user where it must, and only then adds the token and sends it on.
package gateway

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	"github.com/lds/lds/plugins/gh/internal/remotes"
	"github.com/lds/lds/sdk"
)

// maxBody bounds a request that is held in memory to be judged.
const maxBody = 16 << 20

// A gateway serves one agent. It is safe for concurrent use.
type gateway struct {
	terms atomic.Pointer[Terms]
	api   upstream
}

// Terms are what the requests of an agent are judged by.
type Terms struct {
	Session *sdk.Session
	// MayPost is the user's standing yes to comments, issues, pull requests and reviews.
	MayPost bool
}

// An endpoint is the part of GitHub that a request is for.
type endpoint struct {
	// path starts at the top of the REST API, and is escaped.
	path                string
	isGraphQL, isUpload bool
}

// endpointOf returns false for a request to any other server than the API of the given host.
func endpointOf(r *http.Request, host string) (e endpoint, ok bool) {
	e.path = r.URL.EscapedPath()
	switch strings.ToLower(r.Host) {
	case "api." + host:
	case "uploads." + host:
		e.isUpload = true
	case host: // GitHub Enterprise Server
		if e.path, ok = strings.CutPrefix(e.path, "/api"); !ok || host == "github.com" {
			return e, false
		}
		e.path, e.isUpload = strings.CutPrefix(strings.TrimPrefix(e.path, "/v3"), "/uploads")
	default:
		return e, false
	}
	e.isGraphQL = e.path == "/graphql"
	return e, true
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	j := &judge{Terms: *g.terms.Load(), ctx: r.Context(), api: &g.api, host: remotes.DefaultHost()}
	if err := j.admit(r); err != nil {
		refuse(w, err)
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.RequestURI = "https", r.Host, ""
			p.Out.Header = harmlessHeaders(r.Header)
		},
		Transport:    sender{&g.api, j.Session, j.host},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { refuse(w, err) },
	}
	proxy.ServeHTTP(w, r)
}

// admit returns nil if the request may go to GitHub. It may rewrite the request, so that GitHub gets what was judged.
func (j *judge) admit(r *http.Request) error {
	e, ok := endpointOf(r, j.host)
	if !ok {
		return refusal("gh in the shell reaches only the API of %s, and not %s%s", j.host, r.Host, r.URL.Path)
	}
	if e.isUpload {
		return j.allow(restIntent(r.Method, e.path, r.URL.RawQuery, nil))
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil || len(body) > maxBody {
		return refusal("the request is unfinished, or over %d MiB", maxBody>>20)
	}
	var wants intent
	if e.isGraphQL {
		wants, body = graphQLIntent(body)
		r.Method, r.URL.RawQuery = http.MethodPost, ""
	} else {
		wants = restIntent(r.Method, e.path, r.URL.RawQuery, body)
	}
	if wants.effect == reads && r.Method != http.MethodPost {
		body = nil
	}
	// In a form, a field could choose another method.
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return j.allow(wants)
}

// harmlessHeaders returns those that choose the form of an answer.
func harmlessHeaders(all http.Header) http.Header {
	kept := http.Header{}
	for name := range strings.FieldsSeq(
		"Accept Content-Type User-Agent Time-Zone Graphql-Features X-Github-Api-Version If-None-Match If-Modified-Since") {
		if values := all[name]; values != nil {
			kept[name] = values
		}
	}
	return kept
}

func refusal(format string, args ...any) error {
	return sdk.Errorf(sdk.CodePermissionDenied, format, args...)
}

// refuse answers as GitHub does, so that gh prints the reason.
func refuse(w http.ResponseWriter, err error) {
	status := http.StatusForbidden
	if sdk.AsError(err).Code == sdk.CodeNotFound {
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	_ = encoder.Encode(map[string]string{"message": "lds: " + oneLine}) // the caller may have gone
}
