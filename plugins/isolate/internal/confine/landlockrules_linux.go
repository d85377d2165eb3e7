package confine

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/lds/lds/sdk/roots"
)

// landlockRuleset turns the plan's rules into Landlock's. Those can only allow, and what they allow for a folder
// holds for all below it. So a folder that holds something with less access is opened entry by entry, and nothing can
// be added to it.
func (p *plan) landlockRuleset() (*os.File, error) {
	l := &landlockRules{rules: append([]rule{{path: "/", dir: true}, {path: "/dev", access: hidden}}, p.rules...)}
	if p.isOpenWorktree() {
		l.rules = slices.DeleteFunc(l.rules, func(r rule) bool { return r.path != p.top && roots.Within(p.top, r.path) })
	}
	l.allowed = []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"),
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
		landlock.RWFiles("/dev/tty").WithIoctlDev().IgnoreIfMissing(), // the run's own, if it has one
	}
	for _, r := range l.rules {
		if !r.access.hides() {
			l.allow(r.path, r.dir, r.access.writable())
		}
	}
	p.fixedFolders = l.fixed
	// Version 6 keeps signals inside. Its rules for TCP are left out.
	config := landlock.Config{HandledAccessFS: landlock.V6.HandledAccessFS, Scoped: landlock.V6.Scoped}
	fd, _, err := config.BestEffort().NewRulesetFD(l.allowed...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

type landlockRules struct {
	rules   []rule
	allowed []landlock.Rule
	// fixed lists the writable folders that were opened entry by entry.
	fixed []string
}

func (l *landlockRules) allow(path string, isDir, isWritable bool) {
	holdsLess := slices.ContainsFunc(l.rules, func(r rule) bool {
		return (r.access.hides() || isWritable && !r.access.writable()) && r.path != path && roots.Within(path, r.path)
	})
	switch {
	case holdsLess:
		l.allowEntries(path, isWritable)
	case !isWritable:
		l.allowed = append(l.allowed, landlock.ROFiles(path).IgnoreIfMissing())
	case isDir:
		l.allowed = append(l.allowed, landlock.RWDirs(path).WithRefer().IgnoreIfMissing())
	default:
		l.allowed = append(l.allowed, landlock.RWFiles(path).IgnoreIfMissing())
	}
}

// allowEntries opens the entries of a folder that have no rule of their own.
func (l *landlockRules) allowEntries(dir string, isWritable bool) {
	if isWritable {
		l.fixed = append(l.fixed, dir)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		hasRule := slices.ContainsFunc(l.rules, func(r rule) bool { return r.path == path })
		if entry.Type()&os.ModeSymlink == 0 && !hasRule {
			l.allow(path, entry.IsDir(), isWritable)
		}
	}
}

// isOpenWorktree reports whether the workspace is a linked worktree that can be opened as a whole. Its repository
// lies elsewhere, and stays read-only. It holds nothing hidden, no other repository, and no settings of a client that
// is running in it.
func (p *plan) isOpenWorktree() bool {
	gitFile := filepath.Join(p.top, ".git")
	if r := p.ruleFor(gitFile); r.path != gitFile || r.dir {
		return false
	}
	return !slices.ContainsFunc(p.rules, func(r rule) bool {
		isInside := r.path != gitFile && !r.access.writable() && roots.Within(p.top, r.path)
		return isInside && (r.access.hides() || r.vital || roots.InGitDir(r.path) || p.hasClient)
	})
}

// guardGitFile stops the run if it changes the .git file of an open worktree, and puts that file back. The file could
// otherwise send git to a config of the code's making. Call release when nothing of the run is left.
func (p *plan) guardGitFile() (release func(), err error) {
	path := filepath.Join(p.top, ".git")
	original, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	check := func() {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == int64(len(original)) {
			if now, _ := os.ReadFile(path); string(now) == string(original) {
				return
			}
		}
		if !exists(p.top) {
			return // the worktree has been removed
		}
		p.stop(stopReason("the command was stopped, as it changed the worktree's .git file, which has been put back"))
		_ = os.Chmod(p.top, 0o755)
		_ = os.Rename(path, filepath.Join(p.top, "changed-git-"+rand.Text()))
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_, _ = file.Write(original)
			_ = file.Close()
		}
	}
	released := make(chan struct{})
	var guard sync.WaitGroup
	guard.Go(func() {
		for ticks := time.Tick(20 * time.Millisecond); ; check() {
			select {
			case <-released:
				return
			case <-ticks:
			}
		}
	})
	return func() {
		close(released)
		guard.Wait()
		check()
	}, nil
}
