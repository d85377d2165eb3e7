package oauth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"
)

const (
	accessLifetime = time.Hour
	// refreshLifetime is how long a grant lasts unused.
	refreshLifetime = 90 * 24 * time.Hour

	// Past each of these limits, the oldest goes.
	maxUnapproved   = 100
	maxGrants       = 20 // of one client
	maxAccessTokens = 8  // of one grant
)

// State is all that a server remembers. It holds no token, only hashes.
type State struct {
	// URL is the base URL that the state was last served at.
	URL          string   `json:"url"`
	ApprovalCode string   `json:"approval_code"`
	Clients      []Client `json:"clients"`
}

// A Client is a program that may ask for access.
type Client struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	RedirectURIs []string  `json:"redirect_uris"`
	Registered   time.Time `json:"registered"`
	// Approved records that it has had a grant, so that it is never dropped.
	Approved bool    `json:"approved"`
	Grants   []Grant `json:"grants"`
}

// A Grant is one approval, and the tokens that descend from it.
type Grant struct {
	// Family is the hash of the part that all its refresh tokens share. A token
	// that has that part and is not the latest has been used twice.
	Family   string  `json:"family"`
	Audience string  `json:"audience"`
	ReadOnly bool    `json:"read_only"`
	Refresh  token   `json:"refresh"`
	Access   []token `json:"access"`
}

type token struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`
}

// Live reports whether the grant can still be used.
func (g Grant) Live() bool { return time.Now().Before(g.Refresh.Expires) }

// hash is also PKCE's S256.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func familyOf(refreshToken string) string {
	family, _, _ := strings.Cut(refreshToken, ".")
	return family
}

// tokens is a reply of the token endpoint.
type tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
	Scope     string `json:"scope"`
}

// issue makes a new pair of tokens, which ends the last refresh token.
func (g *Grant) issue(family string, lifetime time.Duration) tokens {
	t := tokens{
		Access:    "lds_" + rand.Text(),
		Refresh:   family + "." + rand.Text(),
		Type:      "Bearer",
		ExpiresIn: int(lifetime.Seconds()),
		Scope:     scope,
	}
	g.Family = hash(family)
	g.Refresh = token{Hash: hash(t.Refresh), Expires: time.Now().Add(refreshLifetime)}
	g.Access = latest(append(g.Access, token{Hash: hash(t.Access), Expires: time.Now().Add(lifetime)}), maxAccessTokens)
	return t
}

func latest[T any](list []T, limit int) []T { return list[max(len(list)-limit, 0):] }

func (s *State) client(id string) *Client {
	if i := slices.IndexFunc(s.Clients, func(c Client) bool { return c.ID == id }); i >= 0 {
		return &s.Clients[i]
	}
	return nil
}

func (s *State) register(c Client) {
	waiting := slices.DeleteFunc(slices.Clone(s.Clients), func(c Client) bool { return c.Approved })
	if len(waiting) >= maxUnapproved {
		oldest := slices.IndexFunc(s.Clients, func(c Client) bool { return !c.Approved })
		s.Clients = slices.Delete(s.Clients, oldest, oldest+1)
	}
	c.Registered = time.Now()
	s.Clients = append(s.Clients, c)
}

// approve gives a client, which it adds if need be, the grant g.
func (s *State) approve(c Client, g Grant) {
	if s.client(c.ID) == nil {
		c.Grants = nil
		s.register(c)
	}
	known := s.client(c.ID)
	known.Approved = true
	slices.SortFunc(known.Grants, func(a, b Grant) int { return a.Refresh.Expires.Compare(b.Refresh.Expires) })
	known.Grants = latest(append(known.Grants, g), maxGrants)
}

// find returns the first grant that matches, with its client.
func (s *State) find(match func(Grant) bool) (*Client, *Grant) {
	for i := range s.Clients {
		if j := slices.IndexFunc(s.Clients[i].Grants, match); j >= 0 {
			return &s.Clients[i], &s.Clients[i].Grants[j]
		}
	}
	return nil, nil
}

func (s *State) revoke(match func(Grant) bool) {
	for i := range s.Clients {
		s.Clients[i].Grants = slices.DeleteFunc(s.Clients[i].Grants, match)
	}
}

func inFamily(family string) func(Grant) bool {
	hashed := hash(family)
	return func(g Grant) bool { return g.Family == hashed }
}

// access returns the grant's access token of that hash, or a zero one.
func (g Grant) access(hashed string) token {
	for _, t := range g.Access {
		if t.Hash == hashed {
			return t
		}
	}
	return token{}
}
