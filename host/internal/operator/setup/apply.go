package setup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/sdk/roots"
)

// Apply makes the changes. If it fails midway, the record covers those that were made, so they can be taken back.
// It changes nothing if one of the files has changed since the plan was made.
func (p *Plan) Apply() error {
	for _, f := range p.Files {
		if now, _, err := settings.Read(f.Path); err != nil || now != f.Before {
			return fmt.Errorf("%s has changed meanwhile, so nothing was written; run this again", f.Path)
		}
	}
	done := maps.Clone(p.before)
	for _, f := range p.Files {
		// A new change is recorded before it is made, and an old one is forgotten only once it is taken back.
		if planned, ok := p.after[f.Path]; ok {
			planned.Changes = append(done[f.Path].Changes, planned.Changes...)
			done[f.Path] = planned
			if err := p.store.Write(done); err != nil {
				return err
			}
		}
		if err := f.write(); err != nil {
			return err
		}
	}
	return p.store.Write(p.after)
}

func (f FileChange) write() error {
	if f.remove == "" {
		return settings.Write(f.Path, f.After)
	}
	if err := os.Remove(f.Path); err != nil {
		return err
	}
	for dir := filepath.Dir(f.Path); roots.Within(f.remove, dir); dir = filepath.Dir(dir) {
		_ = os.Remove(dir) // a folder that holds something else stays
	}
	return nil
}
