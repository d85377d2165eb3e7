package proxy

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

// routeKey is the key under which a request's context holds its route.
type routeKey struct{}

// newTransport returns a transport that connects by each request's route. A request has been judged by then, so a
// connection that is kept open leads to no host that has ceased to be allowed.
func newTransport(keepsConnections bool) *http.Transport {
	routeOf := func(ctx context.Context) route {
		way, _ := ctx.Value(routeKey{}).(route) // route.RoundTrip has set it
		return way
	}
	return &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return routeOf(r.Context()).upstream, nil },
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return routeOf(ctx).dial(ctx) },

		DisableCompression: true, DisableKeepAlives: !keepsConnections,
		MaxIdleConns: 64, MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second,
	}
}

// RoundTrip sends a request along the route. Only downloads share connections: they can be sent again if the server
// has just closed one.
func (way route) RoundTrip(r *http.Request) (*http.Response, error) {
	transport := way.downloads
	if transport == nil || !isDownload(r) {
		transport = newTransport(false)
	}
	return transport.RoundTrip(r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
}
