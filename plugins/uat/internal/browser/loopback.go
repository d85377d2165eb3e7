package browser

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
)

// Loopback reports whether u, which may be nil, is on this machine.
func Loopback(u *url.URL) bool {
	return u != nil && slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower(u.Hostname()))
}

// raiseWall starts a proxy that hangs up on everyone.
func raiseWall() (net.Listener, error) {
	wall, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for conn, err := wall.Accept(); err == nil; conn, err = wall.Accept() {
			_ = conn.Close()
		}
	}()
	return wall, nil
}

// wallFlags send all but loopback requests to the wall. That is done in the
// browser's network stack, so it holds for redirects, frames, workers, sockets
// and new windows alike. The last two flags stop what passes a proxy by: name
// lookups and WebRTC.
func wallFlags(wall net.Listener) []chromedp.ExecAllocatorOption {
	return []chromedp.ExecAllocatorOption{
		chromedp.ProxyServer("http://" + wall.Addr().String()),
		// The first rule drops the built-in exceptions, which include link-local addresses.
		chromedp.Flag("proxy-bypass-list", "<-loopback>;127.0.0.1;localhost;[::1]"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE ::1"),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	}
}
