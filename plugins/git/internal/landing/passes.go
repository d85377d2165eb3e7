package landing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// passesKept is how many passes of one repository are remembered.
const passesKept = 64

// passes remembers the trees that have passed their checks. Failures are not
// remembered, since a check can fail by chance. Only the leading landing uses it.
type passes struct{ file store.File[[]pass] }

type pass struct {
	Key     string  `json:"key"`
	Verdict verdict `json:"verdict"`
}

func openPasses(w *workspace.Workspace) passes {
	path := filepath.Join(w.Session.StateDir, "git", store.Key(w.CommonDir)+".passes.json")
	return passes{store.File[[]pass]{Path: path, Version: 1}}
}

func (p passes) find(key string) (verdict, bool) {
	all, _ := p.file.Read() // without them, the checks run again
	i := slices.IndexFunc(all, func(one pass) bool { return one.Key == store.Key(key) })
	if i < 0 {
		return verdict{}, false
	}
	return all[i].Verdict, true
}

func (p passes) add(ctx context.Context, key string, passed verdict) {
	all, _ := p.file.Read()
	all = append(all, pass{Key: store.Key(key), Verdict: passed})
	if err := p.file.Write(all[max(0, len(all)-passesKept):]); err != nil {
		sdk.Logger(ctx).Warn("a tree that has passed will be checked again", "error", err)
	}
}
