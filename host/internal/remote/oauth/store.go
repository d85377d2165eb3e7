package oauth

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/store"
)

// A Store is the State of one server on disk, where `lds auth` may change it
// while the server runs. It is safe for concurrent use.
type Store struct {
	file store.File[State]

	mu    sync.Mutex
	stamp stamp.Stamp
	state *State
}

// Open returns the Store at path. It touches no file.
func Open(path string) *Store { return &Store{file: store.File[State]{Path: path, Version: 1}} }

// PathFor returns where in lds's state folder a server keeps its Store.
func PathFor(stateDir, baseURL, instance string) string {
	return filepath.Join(stateDir, "oauth", store.Key(baseURL+" "+instance)+".json")
}

// Paths returns the places of all the Stores in lds's state folder.
func Paths(stateDir string) []string {
	paths, _ := filepath.Glob(filepath.Join(stateDir, "oauth", "*.json"))
	return paths
}

// Read returns the present State, which the caller must not change. Unless the
// file has changed, it costs one stat call.
func (s *Store) Read() (*State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := stamp.Of(s.file.Path)
	if s.state != nil && now == s.stamp {
		return s.state, nil
	}
	state, err := s.file.Read()
	if err != nil {
		return nil, err
	}
	if now.Size > 0 && state.ApprovalCode == "" {
		return nil, fmt.Errorf(
			"%s is not lds's OAuth state, and is left as it is; name a new file, and approve the clients again",
			s.file.Path,
		)
	}
	s.state, s.stamp = &state, now
	return s.state, nil
}

func (s *Store) update(ctx context.Context, change func(*State) error) error {
	if _, err := s.Read(); err != nil {
		return err
	}
	err := s.file.Update(ctx, func(state *State) error {
		if state.ApprovalCode == "" {
			code := rand.Text()
			state.ApprovalCode = code[:4] + "-" + code[4:8] + "-" + code[8:12]
		}
		return change(state)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = nil
	return err
}

// Owner returns the name that a client's sessions and claims go by.
func (s *Store) Owner(clientID string) string {
	return "oauth-" + store.Key(s.file.Path+" "+clientID)
}

// HasAccess reports whether a client has a live grant. When that cannot be
// told it says yes, so that nobody's claims are freed by mistake.
func (s *Store) HasAccess(clientID string) bool {
	state, err := s.Read()
	if err != nil {
		return true
	}
	c := state.client(clientID)
	return c != nil && slices.ContainsFunc(c.Grants, Grant.Live)
}

// Revoke forgets a client and all its tokens.
func (s *Store) Revoke(ctx context.Context, clientID string) error {
	return s.update(ctx, func(state *State) error {
		state.Clients = slices.DeleteFunc(state.Clients, func(c Client) bool { return c.ID == clientID })
		return nil
	})
}

// LocalToken returns an access token for the server at baseURL, without an
// approval. Its client is "local-" and name.
func (s *Store) LocalToken(
	ctx context.Context,
	baseURL, name string,
	readOnly bool,
	lifetime time.Duration,
) (string, error) {
	grant := Grant{Audience: baseURL + Endpoint, ReadOnly: readOnly}
	issued := grant.issue(rand.Text(), lifetime)
	grant.Refresh.Expires = grant.Access[0].Expires // nobody gets the refresh token
	return issued.Access, s.update(ctx, func(state *State) error {
		state.URL = baseURL
		state.approve(Client{ID: "local-" + name, Name: "lds auth token"}, grant)
		return nil
	})
}
