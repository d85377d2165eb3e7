package record

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/plugins/sandbox/internal/search/ignore"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// An area is a checkout to watch or, if there are paths, those files and folders in it.
type area struct {
	top   string
	paths []string
}

// areasOf returns what a run may change, sorted by top. A run in the root can
// reach the agent's worktrees. One in a worktree is taken to stay there, or it
// would be given the changes that others make in the shared checkout.
func areasOf(ctx context.Context, s *sdk.Session, run sdk.Run) (areas []area) {
	paths := map[string][]string{}
	watchAll := func(dir string) { paths[watchedTop(ctx, s, dir)] = nil }
	dir := roots.Real(run.Dir)
	if len(run.Refs) > 0 {
		run.Paths = append(slices.Clip(run.Paths), dir+"/.git") // so that the checkout is among the areas
	}
	switch named, hasTop := byCheckout(s, run.Paths); {
	case len(run.Paths) > 0 && !hasTop:
		paths = named
	case run.Dir != "" && history.Top(s, dir) != history.Top(s, s.Root):
		watchAll(dir)
	default:
		watchAll(s.Root)
		for _, worktree := range slices.Concat(OwnWorktrees(s), freeWorktreesOfBareRoot(ctx, s)) {
			paths[worktree] = nil
		}
	}
	for _, top := range slices.Sorted(maps.Keys(paths)) {
		areas = append(areas, area{top, paths[top]})
	}
	return areas
}

// byCheckout returns the absolute paths as relative ones, under the tops of their
// checkouts. hasTop says that one of them is a whole checkout.
func byCheckout(s *sdk.Session, paths []string) (named map[string][]string, hasTop bool) {
	named = map[string][]string{}
	add := func(top, path string) {
		if hasTop = hasTop || path == top; path != top && roots.Within(top, path) {
			named[top] = append(named[top], path[len(top)+1:])
		}
	}
	// Thousands of paths may come, folder by folder.
	var folder, resolved, top string
	for _, path := range paths {
		if filepath.Dir(path) != folder {
			folder = filepath.Dir(path)
			resolved = roots.Real(folder)
			top = history.Top(s, resolved)
		}
		path = filepath.Join(resolved, filepath.Base(path))
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() {
			add(top, path)
		}
		// A link may be replaced itself, or be written through.
		if err == nil && !info.Mode().IsRegular() {
			add(history.Top(s, roots.Real(path)), roots.Real(path))
		}
	}
	return named, hasTop
}

// watchedTop returns the checkout that holds dir. If that ignores the root, as
// it may a scratch project inside it, the root stands for itself.
func watchedTop(ctx context.Context, s *sdk.Session, dir string) string {
	top := history.Top(s, dir)
	if top != s.Root && roots.Within(top, s.Root) {
		if _, ignored := ignore.Above(ctx, s, s.Root); ignored {
			return s.Root
		}
	}
	return top
}

// OwnWorktrees returns the worktrees that the agent owns, but for one that holds the root.
func OwnWorktrees(s *sdk.Session) (paths []string) {
	checkout, ok := roots.FindCheckout(s.Root)
	if !ok {
		return nil
	}
	all, _ := claims.Open(s, checkout).All() // with damaged claims, the agent can write in none
	for _, claim := range all {
		mine := claim.Standing == claims.Mine && claim.Item == claims.Worktree(claim.Name)
		if mine && !roots.Within(claim.Name, s.Root) && isFolder(claim.Name) {
			paths = append(paths, claim.Name)
		}
	}
	return paths
}

// freeWorktreesOfBareRoot returns the worktrees inside the root that no agent
// holds, if the root is a bare repository's folder. They are all the files it has.
func freeWorktreesOfBareRoot(ctx context.Context, s *sdk.Session) (paths []string) {
	repo, ok := roots.FindCheckout(s.Root)
	if !ok || repo.Linked() {
		return nil
	}
	for _, worktree := range repo.All() {
		if !worktree.Linked() || !roots.Within(s.Root, worktree.Path) || !isFolder(worktree.Path) {
			continue
		}
		claim, err := claims.Open(s, repo).Look(claims.Worktree(worktree.Path))
		if err == nil && claim.Standing == claims.Free {
			paths = append(paths, worktree.Path)
		}
	}
	// This comes last, since it may run git.
	if paths == nil || !git.IsBare(ctx, s, repo) {
		return nil
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// A selection is some relative paths, which are true, and the folders above them,
// which are false. An empty one stands for everything.
type selection map[string]bool

func newSelection(paths []string) selection {
	chosen := selection{}
	for _, path := range paths {
		chosen[path] = true
		for dir := filepath.Dir(path); dir != "." && !chosen[dir]; dir = filepath.Dir(dir) {
			chosen[dir] = false
		}
	}
	return chosen
}

// bearsOn reports whether path is one of the selection's, or lies above or below one.
func (s selection) bearsOn(path string) bool {
	if _, ok := s[path]; ok || len(s) == 0 {
		return true
	}
	for dir := filepath.Dir(path); dir != "." && dir != "/"; dir = filepath.Dir(dir) {
		if s[dir] {
			return true
		}
	}
	return false
}
