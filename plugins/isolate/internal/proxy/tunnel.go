package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	socks "golang.org/x/net/proxy"
)

func upstreamAddress(upstream *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[upstream.Scheme]
	return net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), usual, "1080"))
}

// tunnel returns a connection to address, through the user's own proxy if there is one.
func (r route) tunnel(ctx context.Context, address string) (net.Conn, error) {
	if r.upstream != nil && strings.HasPrefix(r.upstream.Scheme, "socks") {
		dialer, err := socks.FromURL(r.upstream, socks.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", address)
	}
	conn, err := r.dial(ctx)
	if err != nil || r.upstream == nil {
		return conn, err
	}
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{},
	}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = conn.SetDeadline(time.Now().Add(dialTimeout))
	received := bufio.NewReader(conn)
	var answer *http.Response
	if err = request.Write(conn); err == nil {
		answer, err = http.ReadResponse(received, request) //nolint:bodyclose // its body is the tunnel
	}
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("the user's own proxy answered %s", answer.Status)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return bufferedConn{conn, received}, conn.SetDeadline(time.Time{})
}

// serveTunnel answers a CONNECT, and joins the client to conn.
func serveTunnel(w http.ResponseWriter, conn net.Conn) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = conn.Close()
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	join(bufferedConn{client, buffered}, conn)
}

// A bufferedConn is a connection of which some has been read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c bufferedConn) CloseWrite() error { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// join copies both ways until both have ended, and closes the connections.
func join(a, b net.Conn) {
	var copying sync.WaitGroup
	for _, pair := range [][2]net.Conn{{a, b}, {b, a}} {
		copying.Go(func() {
			if _, err := io.Copy(pair[0], pair[1]); err != nil {
				_ = pair[0].Close() // which ends the other direction too
			}
			_ = closeWrite(pair[0])
		})
	}
	copying.Wait()
	_, _ = a.Close(), b.Close()
}

// Forward joins each connection that listener accepts to one that dial makes.
// It returns when the listener is closed, and then ends those connections.
func Forward(listener net.Listener, dial func() (net.Conn, error)) {
	listening, stop := context.WithCancel(context.Background())
	defer stop()
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer context.AfterFunc(listening, func() { _ = client.Close() })()
			if server, err := dial(); err == nil {
				join(client, server)
			} else {
				_ = client.Close()
			}
		}()
	}
}
