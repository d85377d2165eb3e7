package table

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/store"
)

const (
	maxChanges = 100
	// keepFor is how long the changes of an agent that has gone are kept.
	keepFor = 24 * time.Hour
)

// changes are one agent's, by root and then by route.
// They are on disk so that they outlast a crash of this plugin.
type changes map[string]map[string]change

// A change with no Route is a removal. That lasts for its session only, or an
// agent in strict mode could never get the user's route back.
type change struct {
	Route   *Route `json:"route"`
	Session string `json:"session"`
}

func changesOf(s *sdk.Session) store.File[changes] {
	return store.File[changes]{Path: filepath.Join(s.StateDir, "route", s.Owner+".json"), Version: 1}
}

// MayRegister reports whether an agent may start a program of its choosing. A
// route runs unconfined, so that is never so under isolation.
func MayRegister(s sdk.Settings) bool { return s.Mode == sdk.Yolo && !s.Isolated }

func (t *Table) applyChanges(s *sdk.Session) error {
	all, err := changesOf(s).Read()
	for name, c := range all[s.Root] {
		t.Changed = true
		if c.Route == nil && c.Session == s.ID {
			delete(t.Routes, name)
			t.Exports = slices.DeleteFunc(t.Exports, func(e Export) bool { return e.Route == name })
		} else if c.Route != nil && MayRegister(s.Settings) {
			t.Routes[name] = *c.Route
		}
	}
	return err
}

// Set gives the caller a route of that name in the session's root, or takes it
// away if route is nil.
func Set(ctx context.Context, s *sdk.Session, name string, route *Route) error {
	prune(s)
	return changesOf(s).Update(ctx, func(all *changes) error {
		if *all == nil {
			*all = changes{}
		}
		if (*all)[s.Root] == nil {
			(*all)[s.Root] = map[string]change{}
		}
		(*all)[s.Root][name] = change{route, s.ID}
		if len((*all)[s.Root]) > maxChanges {
			return sdk.Errorf(sdk.CodeTooLarge,
				"an agent can register or remove routes of at most %d names; use one of them again", maxChanges)
		}
		return nil
	})
}

// Forget deletes the changes of the session's agent, which may hold secrets.
func Forget(s *sdk.Session) { _ = os.Remove(changesOf(s).Path) }

func prune(s *sdk.Session) {
	dir := filepath.Dir(changesOf(s).Path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), ".")
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor && !claims.Live(s.StateDir, owner) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
