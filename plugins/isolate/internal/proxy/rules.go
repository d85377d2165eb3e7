// Package proxy lets confined code reach the hosts that the user has listed, and
// no others. It runs outside the sandbox, and listens on the sandbox's loopback.
package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"code.dny.dev/ssrf"
)

// A Rule allows a host, or all hosts below a domain.
type Rule struct {
	// Host is in lower case. It is "localhost" for each spelling of the loopback.
	Host string `json:"host"`
	// Wildcard means that the rule is for the names below Host, and not for Host itself.
	Wildcard bool `json:"wildcard,omitempty"`
	// Port is 0 for any port.
	Port int `json:"port,omitempty"`
	// Registry means that the proxy follows the host's redirects of downloads.
	Registry bool `json:"registry,omitempty"`
}

const localhost = "localhost"

// The last label must not begin with a digit, or a resolver could take the name for an address.
var hostName = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z_][a-z0-9_-]{0,62}$`)

// ParseRule reads a name, *.name or an address, each with a port or without.
func ParseRule(text string) (Rule, error) {
	refuse := func(reason string) (Rule, error) { return Rule{}, fmt.Errorf("%q %s", text, reason) }
	host, port, err := net.SplitHostPort(strings.TrimSpace(text))
	var r Rule
	if err != nil {
		host = strings.Trim(strings.TrimSpace(text), "[]")
	} else {
		r.Port = parsePort(port)
		if r.Port == 0 && !strings.Contains(text, "/") {
			return refuse("needs a port from 1 to 65535")
		}
	}
	host, r.Wildcard = strings.CutPrefix(host, "*.")
	r.Host = canonical(host)
	_, err = netip.ParseAddr(r.Host)
	switch {
	case r.Host == "" || strings.Contains(text, "/") || r.Wildcard && (err == nil || r.Host == localhost):
		return refuse("is no host; write one as example.com, *.example.com or localhost:5432")
	case r.Host == localhost && r.Port == 0:
		return refuse("needs a port, as in localhost:5432")
	}
	return r, nil
}

// parsePort returns 0 for what is no port.
func parsePort(text string) int {
	port, _ := strconv.ParseUint(text, 10, 32)
	if port > 65535 {
		return 0
	}
	return int(port)
}

// canonical returns the one spelling of a name or an address, or "" if it is neither.
func canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.Unmap()
		if address.IsLoopback() || address.IsUnspecified() {
			return localhost
		}
		return address.String()
	}
	// Only ASCII is accepted, so that no other letter becomes one of ours in lower case.
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		return ""
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	switch {
	case len(host) > 253 || !hostName.MatchString(host):
		return ""
	case strings.HasSuffix(host, "."+localhost):
		return localhost
	}
	return host
}

// IsLocal reports whether the rule is for a port of the host's own loopback.
func (r Rule) IsLocal() bool { return r.Host == localhost }

// A verdict is what the rules say of a host.
type verdict int

const (
	refused verdict = iota
	// allowedIfPublic is for a host that only a wildcard allows.
	allowedIfPublic
	allowed
)

// judge decides on a host in its canonical spelling.
func judge(rules []Rule, host string, port int) verdict {
	best := refused
	for _, r := range rules {
		switch {
		case host == "" || r.Port != 0 && r.Port != port:
		case !r.Wildcard && r.Host == host:
			return allowed
		case r.Wildcard && hostName.MatchString(host) && strings.HasSuffix(host, "."+r.Host):
			best = allowedIfPublic
		}
	}
	return best
}

// isPublic reports whether an address is none of loopback, private, link-local and the like.
func isPublic(address netip.Addr) bool { return ssrf.New().SafeAddr(address.Unmap()) == nil }
