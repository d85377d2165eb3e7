package tools

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
)

// unsavable is what a worktree holds beyond what git status lists. Paths start at its top.
type unsavable struct {
	// checkouts are worktrees, and submodules that have work of their own. They cannot be moved.
	checkouts []string
	// folders are other repositories, and the folders of submodules that are not checked out and yet hold files.
	folders []string
	// hidden are files whose changes git status does not show. A commit can hold them, if it is told to.
	hidden []string
}

func findUnsavable(ctx context.Context, tree *git.Repo) (unsavable, error) {
	var found unsavable
	var twin *git.Repo
	if main, ok := tree.MainCheckout(); ok {
		twin = tree.At(main)
	}
	err := found.search(ctx, tree, twin, "")
	return found, err
}

// search looks through repo, which lies at prefix in the worktree. twin is the
// main checkout's copy of repo, or nil.
func (u *unsavable) search(ctx context.Context, repo, twin *git.Repo, prefix string) error {
	tracked, err := repo.Tracked(ctx)
	if err != nil {
		return err
	}
	hidden, err := repo.Hidden(ctx, tracked.Unwatched)
	switch {
	case err != nil:
		return err
	case prefix == "":
		u.hidden = hidden
	case len(hidden) > 0:
		u.checkouts = append(u.checkouts, prefix)
	}
	submodules := map[string]bool{}
	for _, link := range tracked.Submodules {
		submodules[link.Path] = true
		if err := u.searchSubmodule(ctx, repo, twin, link.Path, prefix); err != nil {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(repo.Path), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == ".":
			return err
		case submodules[path] || path == ".git":
			return fs.SkipDir
		}
		if inner := repo.RepoAt(path); inner != nil && inner.Linked() {
			u.checkouts = append(u.checkouts, prefix+path)
		} else if inner != nil || isBareRepository(filepath.Join(repo.Path, path)) && isIgnored(ctx, repo, path) {
			u.folders = append(u.folders, prefix+path)
		} else {
			return ctx.Err()
		}
		return fs.SkipDir
	})
}

func (u *unsavable) searchSubmodule(ctx context.Context, repo, twin *git.Repo, path, prefix string) error {
	submodule := repo.RepoAt(path)
	if submodule == nil {
		if entries, _ := os.ReadDir(filepath.Join(repo.Path, path)); len(entries) > 0 {
			u.folders = append(u.folders, prefix+path)
		}
		return nil
	}
	if twin != nil {
		twin = twin.RepoAt(path)
	}
	own, err := hasOwnWork(ctx, submodule, twin)
	if own {
		u.checkouts = append(u.checkouts, prefix+path)
	}
	if own || err != nil {
		return err
	}
	return u.search(ctx, submodule, twin, prefix+path+"/")
}

// hasOwnWork reports whether a submodule has changes, or commits that neither a remote nor twin has.
func hasOwnWork(ctx context.Context, submodule, twin *git.Repo) (bool, error) {
	st, err := submodule.Status(ctx)
	if err != nil || !st.Clean() {
		return err == nil, err
	}
	unpushed, err := submodule.UnpushedCommits(ctx)
	if err != nil || len(unpushed) == 0 || twin == nil {
		return len(unpushed) > 0, err
	}
	elsewhere, err := twin.HasCommits(ctx, unpushed...)
	return !elsewhere, err
}

func isBareRepository(dir string) bool {
	return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err != nil
	})
}

// isIgnored tells a bare repository that git does not see from one that is committed, as a test's data may be.
func isIgnored(ctx context.Context, repo *git.Repo, dir string) bool {
	ignored, err := repo.Ignored(ctx, []string{dir + "/HEAD"})
	return err != nil || len(ignored) > 0
}

// moveAside moves folders of the worktree at top to a new folder beside it, and returns that.
func moveAside(top string, folders []string) (string, error) {
	if len(folders) == 0 {
		return "", nil
	}
	parent := filepath.Join(filepath.Dir(top), ".kept")
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	kept, err := os.MkdirTemp(parent, filepath.Base(top)+time.Now().UTC().Format("-20060102-"))
	if err != nil {
		return "", err
	}
	for i, folder := range folders {
		err := os.MkdirAll(filepath.Dir(filepath.Join(kept, folder)), 0o777)
		if err == nil {
			err = os.Rename(filepath.Join(top, folder), filepath.Join(kept, folder))
		}
		if err != nil {
			return "", fmt.Errorf("the worktree stays, and [%s] of it is now in %s: %w",
				strings.Join(folders[:i], ", "), kept, err)
		}
	}
	return kept, nil
}
