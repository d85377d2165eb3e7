package proxy

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// relayPrefix starts the path under which the proxy itself serves a registry.
const relayPrefix = "/registry/"

const maxRedirects = 5

// RelayURL returns the address at which the proxy at proxyAddress serves a registry's. The proxy cannot see a
// redirect inside a tunnel. Through this address it can, and fetches that one file, so the storage service to which
// the registry sends its downloads need not be allowed. An address that is not on the web is returned as it is.
func RelayURL(proxyAddress, registry string) string {
	u, err := url.Parse(registry)
	if err != nil || u.Scheme != "https" || canonical(u.Hostname()) == localhost {
		return registry
	}
	return "http://" + proxyAddress + relayPrefix + u.Host + u.EscapedPath()
}

// relayed returns the address that a request for a RelayURL stands for.
func relayed(r *http.Request) (*url.URL, bool) {
	rest, ok := strings.CutPrefix(r.RequestURI, relayPrefix)
	u, err := url.Parse("https://" + rest)
	return u, ok && err == nil && isDownload(r)
}

func isDownload(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// A follower fetches what a registry redirects a download to, from any public host.
type follower struct {
	proxy *Proxy
	first route
}

func (f follower) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := f.first.RoundTrip(r)
	for range maxRedirects {
		if err != nil || answer.StatusCode < 301 || answer.StatusCode > 308 {
			break
		}
		target, fault := answer.Location()
		if fault != nil {
			break
		}
		_ = answer.Body.Close()
		answer, err = f.fetch(r, target)
	}
	return answer, err
}

// fetch sends none of the code's headers but for a range, so that nothing of its choosing reaches the other host.
func (f follower) fetch(original *http.Request, target *url.URL) (*http.Response, error) {
	host, port := hostAndPort(target)
	notPublic := &refusal{RedirectNotPublic, "the registry redirects to " + target.Host + ", which is not a public host"}
	if host == "" || port == 0 || host == localhost {
		return nil, notPublic
	}
	way, err := f.proxy.route(original.Context(), target, max(judge(f.proxy.Rules(), host, port), allowedIfPublic))
	if _, isRefused := errors.AsType[*refusal](err); isRefused {
		return nil, notPublic
	} else if err != nil {
		return nil, err
	}
	next, err := http.NewRequestWithContext(original.Context(), original.Method, target.String(), nil)
	if err != nil {
		return nil, err
	}
	next.Header["Range"] = original.Header["Range"]
	if target.Host == original.URL.Host && target.Scheme == original.URL.Scheme {
		next.Header = original.Header
	}
	answer, err := way.RoundTrip(next)
	if err == nil {
		f.proxy.Report(host, port, Reached)
	}
	return answer, err
}

func isRegistry(rules []Rule, host string, port int) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Registry && judge([]Rule{r}, host, port) == allowed })
}
