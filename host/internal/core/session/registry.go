// Package session keeps an agent's sessions.
package session

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
)

// The error codes of the session tools.
const (
	CodeNotFound   = "session_not_found"
	CodeAliasInUse = "alias_in_use"
)

// All is the key that stands for every session, and so can be no alias.
const All = "all"

// maxSessions bounds a Registry. Past it, the session unused for longest goes.
const maxSessions = 64

// A Session binds tools to a root.
type Session struct {
	ID         string `json:"session_id"`
	Alias      string `json:"alias,omitempty"`
	Root       string `json:"root"`
	CreatedAt  int64  `json:"created_at"`
	LastUsedAt int64  `json:"last_used_at"`
	// IsDefault marks the one session that tools run in.
	IsDefault bool `json:"is_default"`

	// A zero limit follows the config.
	TimeoutSecs     int    `json:"-"`
	MaxOutput       int    `json:"-"`
	GlobalRecipeDir string `json:"-"`
}

// A Registry holds one agent's sessions, oldest first. The zero value is empty,
// and it is safe for concurrent use.
type Registry struct {
	mu       sync.Mutex
	sessions []*Session
	// begun records that there has been a session, so none starts by itself.
	begun  bool
	lastID int64
}

// AutoStart starts a session at root if there has never been one, and returns
// it. Otherwise it returns a zero one.
func (r *Registry) AutoStart(root string) Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun || root == "" {
		return Session{}
	}
	return r.add(Session{Root: root, IsDefault: true})
}

// Peek returns the session that a call would run in, without starting one. It
// is zero if there would be none.
func (r *Registry) Peek(launchRoot string) Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.active(); s != nil {
		return *s
	}
	if r.begun {
		return Session{}
	}
	return Session{Root: launchRoot}
}

// Use returns the default session, or a zero one, and marks it used.
func (r *Registry) Use() Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.active()
	if s == nil {
		return Session{}
	}
	s.LastUsedAt = time.Now().Unix()
	return *s
}

// Start makes s the default, in place of any session that it repeats.
func (r *Registry) Start(s Session) (Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.checkAlias(s.Alias, r.first(func(old *Session) bool { return old.Alias == s.Alias })); err != nil {
		return Session{}, err
	}
	r.sessions = slices.DeleteFunc(r.sessions, func(old *Session) bool {
		return old.Alias == s.Alias && s.Alias != "" || old.Alias == "" && old.Root == s.Root
	})
	s.IsDefault = true
	return r.add(s), nil
}

// Create adds s, which is the default only if it asks to be or there is no other.
func (r *Registry) Create(s Session) (Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.checkAlias(s.Alias, nil); err != nil {
		return Session{}, err
	}
	s.IsDefault = s.IsDefault || r.active() == nil
	return r.add(s), nil
}

func (r *Registry) add(s Session) Session {
	now := time.Now()
	r.begun, r.lastID = true, max(now.UnixNano(), r.lastID+1)
	s.ID, s.CreatedAt, s.LastUsedAt = fmt.Sprintf("%x-%x", r.lastID, os.Getpid()), now.Unix(), now.Unix()
	if old := r.active(); old != nil && s.IsDefault {
		old.IsDefault = false
	}
	if len(r.sessions) >= maxSessions {
		idle := slices.DeleteFunc(slices.Clone(r.sessions), func(s *Session) bool { return s.IsDefault })
		r.remove(slices.MinFunc(idle, func(a, b *Session) int { return int(a.LastUsedAt - b.LastUsedAt) }))
	}
	r.sessions = append(r.sessions, &s)
	return s
}

func (r *Registry) remove(s *Session) {
	r.sessions = slices.DeleteFunc(r.sessions, func(other *Session) bool { return other == s })
}

// List returns every session.
func (r *Registry) List() []Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := make([]Session, len(r.sessions))
	for i, s := range r.sessions {
		all[i] = *s
	}
	return all
}

// with runs fn, under the lock, on the session whose alias or else id is key.
func (r *Registry) with(key string, fn func(*Session) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.first(func(s *Session) bool { return s.Alias == key && key != "" })
	if s == nil {
		s = r.first(func(s *Session) bool { return s.ID == key })
	}
	if s == nil {
		return notFound(key)
	}
	return fn(s)
}

// Get returns the session whose alias or id is key.
func (r *Registry) Get(key string) (found Session, err error) {
	err = r.with(key, func(s *Session) error {
		found = *s
		return nil
	})
	return found, err
}

// SetAlias names the session whose alias or id is key.
func (r *Registry) SetAlias(key, alias string) error {
	return r.with(key, func(s *Session) error {
		if err := r.checkAlias(alias, s); err != nil {
			return err
		}
		s.Alias = alias
		return nil
	})
}

// UnsetAlias takes its name from the session that has alias.
func (r *Registry) UnsetAlias(alias string) error {
	return r.with(alias, func(s *Session) error {
		if s.Alias != alias {
			return notFound(alias)
		}
		s.Alias = ""
		return nil
	})
}

// Close ends the session whose alias or id is key.
func (r *Registry) Close(key string) error {
	return r.with(key, func(s *Session) error {
		r.remove(s)
		return nil
	})
}

func (r *Registry) checkAlias(alias string, self *Session) error {
	if alias == All || alias == "doctor" {
		return sdk.Errorf(sdk.CodeInvalidArgument, "the alias %q is reserved; choose another", alias)
	}
	if alias != "" && r.first(func(s *Session) bool { return s.Alias == alias && s != self }) != nil {
		return sdk.Errorf(CodeAliasInUse,
			"alias already in use: %s; choose another, or free it with session_alias_unset", alias)
	}
	return nil
}

func (r *Registry) active() *Session { return r.first(func(s *Session) bool { return s.IsDefault }) }

func (r *Registry) first(match func(*Session) bool) *Session {
	if i := slices.IndexFunc(r.sessions, match); i >= 0 {
		return r.sessions[i]
	}
	return nil
}

func notFound(key string) error {
	return sdk.Errorf(CodeNotFound, "session not found: %s; session_list gives the ids and aliases", key)
}

// RootExists reports whether root is still a folder.
func RootExists(root string) bool {
	info, err := os.Stat(root)
	return err == nil && info.IsDir()
}
