// Package survey finds what confined code must not change or read in a
// workspace, and after the run reports the protected files that have come or changed.
package survey

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Tree holds the listings of a workspace's folders, so that a later survey
// reads only those that have changed. It is safe for concurrent use.
type Tree struct {
	mu      sync.Mutex
	root    *folder
	folders int
	watcher *watcher
	version *version
	// isAllWatched means that the watcher would tell of any change to a listing.
	isAllWatched bool
	// withGit are the folders that hold a .git. One can become a worktree, or cease to be, with no such change.
	withGit []*folder
}

// NewTree returns the Tree of the workspace at the resolved path top. It touches no file.
func NewTree(top string) *Tree { return &Tree{root: &folder{path: top, stale: true}} }

// Close frees what the Tree holds. A survey that is in progress can still be swept.
func (t *Tree) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watcher.close()
	t.root, t.folders, t.watcher = &folder{path: t.root.path, stale: true}, 0, nil
}

// List lists the workspace now, so that the first survey need not.
func (t *Tree) List() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refresh(time.Time{})
}

// Found lists the paths in a workspace that need a rule.
type Found struct {
	ReadOnly, Hidden []string
	// Worktrees are the linked worktrees inside the workspace.
	Worktrees []string
}

// A Survey is what a workspace held before a run.
type Survey struct {
	Found

	tree    *Tree
	version *version
	top     string
	began   time.Time
	// kept holds the entries that had a rule.
	kept map[string]keptEntry

	session    *sdk.Session
	protection *files.Protection
	root       files.Path
	// rules names all that decides which entries are marked.
	rules string
}

// A keptEntry is how a protected entry was. That of a hidden entry or a worktree is zero.
type keptEntry struct {
	info fs.FileInfo
	// target is set for a link, which no rule can hold in place.
	target string
}

// A mark is an entry that needs a rule.
type mark struct {
	entry
	path        string
	hide, guard bool
}

// Take surveys the workspace.
func (t *Tree) Take(ctx context.Context, s *sdk.Session) (*Survey, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := &Survey{tree: t, top: t.root.path, session: s, began: time.Now(), kept: map[string]keptEntry{}}
	var listing sync.WaitGroup
	listing.Go(func() { t.refresh(time.Time{}) })
	links := sync.OnceValue(func() []string {
		listing.Wait()
		if t.version.links == nil {
			t.version.links = t.root.links([]string{})
		}
		return t.version.links
	})
	err := v.readRules(ctx, links)
	targets := targetsOf(links())
	if err != nil {
		return nil, err
	}
	v.ReadOnly = v.protection.Paths() // those in .git too, in case that is granted
	v.rules = store.Key(
		fmt.Sprintf("%q %q %q %q %q", s.ConfigText(files.Config()...), v.ReadOnly, s.ReservedDirs, links(), targets),
	)
	if v.version = t.version; v.version.markedFor != v.rules {
		v.version.marked, v.version.markedFor = v.findMarked(t.root, nil), v.rules
	}
	for _, f := range v.version.marked {
		v.keep(f)
	}
	return v, nil
}

func (v *Survey) readRules(ctx context.Context, links func() []string) (err error) {
	// To the file tools the workspace is then the root, whichever checkout it is.
	within := *v.session
	within.Root = v.top
	scope := files.NewScope(ctx, &within)
	if v.protection, err = scope.ProtectionOfListed(v.top, links); err != nil {
		return err
	}
	v.root, err = scope.Resolve("", files.Read)
	return err
}

// links adds the path of each link outside node_modules, since a link can make its target protected.
func (f *folder) links(all []string) []string {
	if strings.HasSuffix(f.path, "/node_modules") {
		return all
	}
	all = append(all, f.ownLinks...)
	if f.worktree {
		return all // its folders are not listed
	}
	for _, child := range f.children {
		all = child.links(all)
	}
	return all
}

func targetsOf(links []string) (targets []string) {
	for _, link := range links {
		target, _ := os.Readlink(link)
		targets = append(targets, target)
	}
	return targets
}

// findMarked adds the folders, from f down, that are worktrees or have entries that need a rule.
func (v *Survey) findMarked(f *folder, all []*folder) []*folder {
	if f.worktree {
		return append(all, f)
	}
	marks := v.marks(f)
	if len(marks) > 0 {
		all = append(all, f)
	}
	hidden := map[string]bool{}
	for _, m := range marks {
		hidden[m.path] = m.hide
	}
	for _, child := range f.children {
		if !hidden[child.path] {
			all = v.findMarked(child, all)
		}
	}
	return all
}

// keep notes the entries of f that need a rule.
func (v *Survey) keep(f *folder) {
	if f.worktree {
		v.Worktrees, v.kept[f.path] = append(v.Worktrees, f.path), keptEntry{}
		return
	}
	for _, m := range v.marks(f) {
		v.kept[m.path] = keptEntry{}
		if m.guard {
			info, _ := os.Lstat(m.path)
			target, _ := os.Readlink(m.path)
			v.kept[m.path] = keptEntry{info, target}
		}
		if m.hide {
			v.Hidden = append(v.Hidden, m.path)
		} else if !m.isLink() {
			v.ReadOnly = append(v.ReadOnly, m.path)
		}
	}
}

// marks returns the entries of f that are hidden or guarded.
func (v *Survey) marks(f *folder) []mark {
	if f.marksFor == v.rules {
		return f.marks
	}
	f.marks, f.marksFor = nil, v.rules
	// Both are decided once for the folder, since it may have thousands of entries.
	holdsReserved := roots.HoldsReserved(v.session, f.path)
	inside := f.path[len(v.top):] + "/"
	inPackages := strings.Contains(inside, "/node_modules/") || strings.Contains(inside, "/site-packages/")
	for _, e := range f.entries {
		m := mark{entry: e, path: f.path + "/" + e.name}
		m.hide = !e.isLink() && v.root.Hides(m.path)
		// Packages ship editor settings, and are replaced as a whole.
		m.guard = e.isGit() || holdsReserved && roots.Reserved(v.session, m.path) ||
			!inPackages && v.protection.Guards(m.path, e.isLink())
		if m.hide || m.guard {
			f.marks = append(f.marks, m)
		}
	}
	return f.marks
}
