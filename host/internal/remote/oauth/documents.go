package oauth

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

const (
	maxDocument     = 5 << 10
	maxFetches      = 4
	documentTimeout = 5 * time.Second
)

// documents fetches client ID metadata documents. A stranger chooses their
// URLs, so it reaches public https addresses only.
type documents struct {
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	tls     *tls.Config
	slots   chan struct{}
}

func newDocuments() *documents {
	return &documents{
		resolve: net.DefaultResolver.LookupNetIP,
		dial:    new(net.Dialer).DialContext,
		slots:   make(chan struct{}, maxFetches),
	}
}

func isDocumentID(clientID string) bool { return strings.Contains(clientID, "://") }

func (d *documents) fetch(ctx context.Context, clientID string) (Client, error) {
	u, err := url.Parse(clientID)
	if err != nil || len(clientID) > maxURL || u.Scheme != "https" || u.User != nil ||
		strings.ContainsAny(clientID, "# ") ||
		len(u.Path) < 2 ||
		path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return Client{}, errors.New("its id must be an https URL with a plain path")
	}
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	default:
		return Client{}, errors.New("too many documents are being fetched; try again")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, clientID, nil)
	if err != nil {
		return Client{}, err
	}
	reply, err := (&http.Client{
		Timeout: documentTimeout,
		Transport: &http.Transport{
			DialContext: d.dialPublic, TLSClientConfig: d.tls, DisableKeepAlives: true, MaxResponseHeaderBytes: 32 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).Do(req)
	if err != nil {
		return Client{}, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return Client{}, fmt.Errorf("its document came with status %d", reply.StatusCode)
	}
	var m metadata
	if err := json.NewDecoder(http.MaxBytesReader(nil, reply.Body, maxDocument)).Decode(&m); err != nil {
		return Client{}, fmt.Errorf("its document is not JSON of at most 5 KiB: %w", err)
	}
	if m.ID != clientID || m.Name == "" {
		return Client{}, errors.New("its document must have that same client_id, and a client_name")
	}
	return m.client()
}

// dialPublic dials the very addresses that it has checked, so that a second
// lookup cannot give another.
func (d *documents) dialPublic(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	addresses, _ := d.resolve(ctx, "ip", host)
	// One message for both, which tells a stranger nothing of the local network.
	err = errors.New("its host has no public address")
	for _, ip := range addresses {
		ip = ip.Unmap()
		if ssrf.New().SafeAddr(ip) == nil {
			if conn, err = d.dial(ctx, network, net.JoinHostPort(ip.String(), port)); err == nil {
				break
			}
		}
	}
	return conn, err
}
