// Package session keeps an agent's sessions, and holds the session_* tools.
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

// maxSessions bounds a ledger. Past it, the session unused for longest goes.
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

// A Ledger holds one agent's sessions, oldest first. The zero value is empty,
// and it is safe for concurrent use.
type Ledger struct {
	mu       sync.Mutex
	sessions []*Session
	// begun records that there has been a session, so none starts by itself.
	begun  bool
	lastID int64
}

// AutoStart starts a session at root if there has never been one, and returns
// it. Otherwise it returns a zero one.
func (l *Ledger) AutoStart(root string) Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.begun || root == "" {
		return Session{}
	}
	return l.add(Session{Root: root, IsDefault: true})
}

// Peek returns the session that a call would run in, without starting one. It
// is zero if there would be none.
func (l *Ledger) Peek(launchRoot string) Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.active(); s != nil {
		return *s
	}
	if l.begun {
		return Session{}
	}
	return Session{Root: launchRoot}
}

// Use returns the default session, or a zero one, and marks it used.
func (l *Ledger) Use() Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.active()
	if s == nil {
		return Session{}
	}
	s.LastUsedAt = time.Now().Unix()
	return *s
}

// start makes s the default, in place of any session that it repeats.
func (l *Ledger) start(s Session) (Session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.checkAlias(s.Alias, l.first(func(old *Session) bool { return old.Alias == s.Alias })); err != nil {
		return Session{}, err
	}
	l.sessions = slices.DeleteFunc(l.sessions, func(old *Session) bool {
		return old.Alias == s.Alias && s.Alias != "" || old.Alias == "" && old.Root == s.Root
	})
	s.IsDefault = true
	return l.add(s), nil
}

func (l *Ledger) create(s Session) (Session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.checkAlias(s.Alias, nil); err != nil {
		return Session{}, err
	}
	s.IsDefault = s.IsDefault || l.active() == nil
	return l.add(s), nil
}

func (l *Ledger) add(s Session) Session {
	now := time.Now()
	l.begun, l.lastID = true, max(now.UnixNano(), l.lastID+1)
	s.ID, s.CreatedAt, s.LastUsedAt = fmt.Sprintf("%x-%x", l.lastID, os.Getpid()), now.Unix(), now.Unix()
	if old := l.active(); old != nil && s.IsDefault {
		old.IsDefault = false
	}
	if len(l.sessions) >= maxSessions {
		idle := slices.DeleteFunc(slices.Clone(l.sessions), func(s *Session) bool { return s.IsDefault })
		l.remove(slices.MinFunc(idle, func(a, b *Session) int { return int(a.LastUsedAt - b.LastUsedAt) }))
	}
	l.sessions = append(l.sessions, &s)
	return s
}

func (l *Ledger) remove(s *Session) {
	l.sessions = slices.DeleteFunc(l.sessions, func(other *Session) bool { return other == s })
}

// List returns every session.
func (l *Ledger) List() []Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]Session, len(l.sessions))
	for i, s := range l.sessions {
		all[i] = *s
	}
	return all
}

// with runs fn, under the lock, on the session whose alias or else id is key.
func (l *Ledger) with(key string, fn func(*Session) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.first(func(s *Session) bool { return s.Alias == key && key != "" })
	if s == nil {
		s = l.first(func(s *Session) bool { return s.ID == key })
	}
	if s == nil {
		return notFound(key)
	}
	return fn(s)
}

func (l *Ledger) get(key string) (found Session, err error) {
	err = l.with(key, func(s *Session) error {
		found = *s
		return nil
	})
	return found, err
}

func (l *Ledger) checkAlias(alias string, self *Session) error {
	if alias == allSessions || alias == "doctor" {
		return sdk.Errorf(sdk.CodeInvalidArgument, "the alias %q is reserved; choose another", alias)
	}
	if alias != "" && l.first(func(s *Session) bool { return s.Alias == alias && s != self }) != nil {
		return sdk.Errorf(
			CodeAliasInUse,
			"alias already in use: %s; choose another, or free it with session_alias_unset",
			alias,
		)
	}
	return nil
}

func (l *Ledger) active() *Session { return l.first(func(s *Session) bool { return s.IsDefault }) }

func (l *Ledger) first(match func(*Session) bool) *Session {
	if i := slices.IndexFunc(l.sessions, match); i >= 0 {
		return l.sessions[i]
	}
	return nil
}

func notFound(key string) error {
	return sdk.Errorf(CodeNotFound, "session not found: %s; session_list gives the ids and aliases", key)
}
