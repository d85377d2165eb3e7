// Package rebuild tells which folders a program can make again, such as
// node_modules. The undo history covers all of a checkout but those.
package rebuild

import (
	"context"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// caches are names that only caches have. Nobody need be told when one goes.
var caches = []string{
	"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".gradle",
	".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
}

// IsCache reports whether a folder of that name only holds a cache.
func IsCache(name string) bool { return slices.Contains(caches, name) }

// Looks reports whether the folder name in parent has the name or the marker of
// one that can be rebuilt. The folder need not exist, and parent may be nil.
func Looks(parent *disk.Dir, name string) bool {
	return name == "node_modules" || IsCache(name) ||
		parent != nil && (parent.Has(name+"/CACHEDIR.TAG") || parent.Has(name+"/pyvenv.cfg"))
}

// Is is [Looks], but for a folder in which git tracks files. Those are someone's work.
func Is(ctx context.Context, parent *disk.Dir, name string) bool {
	if !Looks(parent, name) {
		return false
	}
	return parent == nil || IsCache(name) || !parent.Has(name) || !isTracked(ctx, parent.Path(), name)
}

func isTracked(ctx context.Context, dir, name string) bool {
	if _, inGit := roots.FindCheckout(dir); !inGit {
		return false
	}
	listed, _ := git.Output(ctx, &sdk.Session{}, git.Plumbing(dir, "ls-files", "--", ":(literal)"+name), 100)
	return listed != ""
}
