package oauth

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/lds/lds/sdk/clip"
)

const (
	maxRedirects = 10
	maxURL       = 512
	maxName      = 80
)

// metadata is what a client says of itself, as far as we use it.
type metadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
}

func (m metadata) client() (Client, error) {
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirects {
		return Client{}, refuse("invalid_redirect_uri", fmt.Sprintf("give 1 to %d redirect_uris", maxRedirects))
	}
	// A client may offer several, such as one with a scheme of its own beside a loopback one.
	m.RedirectURIs = slices.DeleteFunc(m.RedirectURIs, func(uri string) bool { return !isUsableRedirect(uri) })
	if len(m.RedirectURIs) == 0 {
		return Client{}, refuse("invalid_redirect_uri", fmt.Sprintf(
			"a redirect URI is https, or http on localhost, with no user or fragment, in at most %d bytes", maxURL))
	}
	// The name is shown in a page and on a terminal, so nothing in it may steer either.
	words := strings.FieldsFunc(m.Name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return Client{
		ID:           m.ID,
		Name:         cmp.Or(clip.Line(strings.Join(words, " "), maxName), "An unnamed client"),
		RedirectURIs: m.RedirectURIs,
	}, nil
}

func isUsableRedirect(uri string) bool {
	u, err := url.Parse(uri)
	return err == nil && len(uri) <= maxURL && u.Host != "" && u.User == nil && !strings.Contains(uri, "#") &&
		(u.Scheme == "https" || onLoopback(u))
}

// IsLoopback reports whether a host name, without its port, means this machine.
func IsLoopback(name string) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, strings.ToLower(name))
}

func onLoopback(u *url.URL) bool { return u.Scheme == "http" && IsLoopback(u.Hostname()) }

// allows reports whether uri is one of the client's. On loopback any port will do.
func (c Client) allows(uri string) bool {
	portless := func(uri string) string {
		if u, err := url.Parse(uri); err == nil && onLoopback(u) {
			u.Host = u.Hostname()
			return u.String()
		}
		return uri
	}
	return len(uri) <= maxURL &&
		slices.ContainsFunc(c.RedirectURIs, func(own string) bool { return portless(own) == portless(uri) })
}

// register is dynamic client registration.
func (s *Server) register(r *http.Request) (any, error) {
	var m metadata
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		return nil, refuse("invalid_client_metadata", "the body must be a JSON object of at most 16 KiB: "+err.Error())
	}
	m.ID = strings.ToLower(rand.Text())
	c, err := m.client()
	if err != nil {
		return nil, err
	}
	err = s.Store.update(r.Context(), func(state *State) error {
		state.register(c)
		return nil
	})
	return &oauthex.ClientRegistrationResponse{
		ClientID:         c.ID,
		ClientIDIssuedAt: time.Now(),
		ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
			ClientName:              c.Name,
			RedirectURIs:            c.RedirectURIs,
			TokenEndpointAuthMethod: "none",
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
		},
	}, err
}
