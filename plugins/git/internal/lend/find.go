package lend

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/private"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

const (
	// maxNested bounds the repositories inside the checkout that one run can write.
	maxNested = 8
	// keepLoans is how long the folder of a run that nobody has ended is kept. It may hold a repository.
	keepLoans = 14 * 24 * time.Hour
)

// findCheckouts returns the folder that a run in dir may write, and the checkouts whose git it may: that of the folder,
// and the repositories that hold dir, that the agent has made, or that lie right inside the folder.
func (ld *Lender) findCheckouts(ctx context.Context, s *sdk.Session, dir string) (top string, found []roots.Checkout) {
	top = s.Root
	if repo, ok := roots.FindCheckout(s.Root); ok {
		if other, ok := repo.Holding(dir); ok && other.Path != repo.Path {
			top, repo = other.Path, other
		}
		if ld.trusts(repo) {
			found = append(found, repo)
		}
	}
	var places []string
	if dir != top {
		for c := range roots.Enclosing(dir) {
			places = append(places, c.Path)
		}
	}
	ld.mu.Lock()
	for key := range ld.folders {
		if key.owner == s.Owner {
			places = append(places, key.checkout.Path)
		}
	}
	ld.mu.Unlock()
	for _, place := range append(places, foldersWithGit(top)...) {
		c := roots.Checkout{Path: place, GitDir: gitDirOf(place), CommonDir: gitDirOf(place)}
		if len(found) > maxNested || place == top || !roots.Within(top, place) || slices.Contains(found, c) {
			continue
		}
		if info, err := os.Lstat(c.GitDir); err != nil || !info.IsDir() || roots.Real(place) != place {
			continue
		}
		if actual, _ := roots.FindCheckout(place); actual == c && isVisible(ctx, s, place) && ld.trusts(c) {
			found = append(found, c)
		}
	}
	// A line break would end a path in git's own files.
	return top, slices.DeleteFunc(found, func(c roots.Checkout) bool { return strings.Contains(c.Path+c.GitDir, "\n") })
}

// foldersWithGit returns, in order, the folders right inside top that hold a .git.
func foldersWithGit(top string) (found []string) {
	dir, err := os.Open(top)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	entries, _ := dir.ReadDir(-1)
	var info unix.Stat_t
	for _, entry := range entries {
		// Every run waits for this, and a path from the open folder is the quickest to look up.
		if entry.IsDir() && unix.Fstatat(int(dir.Fd()), entry.Name()+"/.git", &info, unix.AT_SYMLINK_NOFOLLOW) == nil {
			found = append(found, filepath.Join(top, entry.Name()))
		}
	}
	slices.Sort(found)
	return found
}

func isVisible(ctx context.Context, s *sdk.Session, path string) bool {
	_, err := files.NewScope(ctx, s).Resolve(path, files.Read)
	return err == nil
}

// trusts reports whether the real git may be run in a repository. One that has appeared while a run
// was going there may be that run's, whose config and hooks stay the agent's own until it has ended.
func (ld *Lender) trusts(c roots.Checkout) bool {
	ld.mu.Lock()
	defer ld.mu.Unlock()
	mayHaveMade := func(l *loan) bool { return roots.Within(l.top, c.Path) }
	if ld.trusted == nil {
		ld.trusted = map[string]bool{}
	}
	if !slices.ContainsFunc(ld.loans, mayHaveMade) {
		ld.trusted[c.CommonDir] = true
	}
	return ld.trusted[c.CommonDir]
}

// meet deals with what earlier processes have left, when this one first lends to an agent.
func (ld *Lender) meet(ctx context.Context, l *loan, checkouts []roots.Checkout) {
	s := l.session
	ld.mu.Lock()
	_, known := ld.strangers[s.Owner]
	if ld.strangers == nil {
		ld.strangers = map[string][]string{}
	}
	if !known {
		ld.strangers[s.Owner] = nil
		for _, r := range runs.Going(s.StateDir) {
			if r.Owner == s.Owner && r.ID != l.RunID {
				ld.strangers[s.Owner] = append(ld.strangers[s.Owner], r.ID)
			}
		}
	}
	ld.mu.Unlock()
	if known || len(checkouts) == 0 {
		return
	}
	isGone := func(owner string) bool { return owner != s.Owner && !claims.Live(s.StateDir, owner) }
	for _, f := range private.Abandoned(s.StateDir, checkouts[0].CommonDir, isGone) {
		if err := f.Retire(ctx, s); err != nil {
			sdk.Logger(ctx).Warn("the private git folder of an agent that has gone is left", "checkout", f.Path, "error", err)
		}
	}
	entries, _ := os.ReadDir(gitstep.Loans(s.StateDir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepLoans && !isGoing(s, entry.Name()) {
			_ = git.RemoveAll(filepath.Join(gitstep.Loans(s.StateDir), entry.Name()))
		}
	}
}
