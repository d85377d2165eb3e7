// Package private gives an agent's confined programs a git folder of their own, and merges it with the real one.
//
// The real folder stays read-only to them, since git runs what its config and its hooks name. The private one
// borrows the real objects, and has its own refs, index and config. No git outside the confinement ever opens it: this
// package reads its files as data, checks them, and has a trusted git make the same changes in the real one.
//
// Each part is merged three ways, against what the two sides last agreed on. What is refused is put back in the
// private folder, and the refused commits are kept under refs/lds/saved.
//
// # What a person sees
//
//   - A merge, rebase, cherry-pick or bisect in progress is copied to the real folder. There, a step that would run
//     a program or move a ref is a stop, and strategies are left out. A person cannot go on with an agent's git am,
//     rebase --apply or rebase --rebase-merges.
//   - In a reftable repository a person does not see an unfinished cherry-pick or revert, and the agent must use
//     git_worktree_add in place of git worktree add.
//   - info/exclude, and refs other than branches, tags, notes, the stash and those that track a remote, stay
//     private.
//   - A commit that a branch leaves is kept under refs/lds/saved.
//
// # When a refusal comes
//
// Moving another's branch or the target branch, and rewinding pushed commits, fail at once, through a hook of the
// private folder, and a refused merge or reset is taken back. Where core.hooksPath is set, git does not run that
// hook. These then fail at the merge, as all other refusals do. If a person and an agent commit to one branch
// between two merges, the person's commit stands and the agent's is refused.
//
// # Protected files
//
// Git skips a protected file that differs in the commit that it goes to, and one marked --skip-worktree. lds writes
// it when the run ends, so the same command still reads the old one. Content that the target branch has never had
// needs a person's yes, as does any content in a repository that an agent made.
//
// A new checkout keeps its protected files only while the run lasts. A worktree then gets those that the target
// branch has had. A clone does without them, and has them marked --skip-worktree, or its next commit would delete
// them.
//
// # Limits
//
// A fetch cannot make a full clone shallow. Signing with an ssh key needs user.signingKey:
// gpg.ssh.defaultKeyCommand is not supported. Package lend says which repositories a run can write.
//
// Later commands reach a worktree that a run has made through working_dir, and git_worktree_remove removes it.
package private

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/git/internal/delegate"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// mountsHome is where programs that have mounts of their own see what they borrow.
const mountsHome = "/run/lds/git"

// A View says how confined programs see things.
type View struct {
	// Mounts means that the private folder is mounted over the real one. Otherwise a script leads git to it.
	Mounts bool
	// Signer and RemoteHelper are where they find the scripts that have lds sign a commit, and reach a remote.
	Signer, RemoteHelper string
}

// Seen returns where confined programs see a folder of lds's or of the real repository's.
func (v View) Seen(path string) string {
	if !v.Mounts {
		return path
	}
	// git-lfs finds what it can borrow beside the objects, so those two keep their places.
	if store, ok := strings.CutSuffix(path, "/lfs/objects"); ok {
		return v.Seen(store) + "/lfs/objects"
	}
	if store, ok := strings.CutSuffix(path, "/objects"); ok {
		return v.Seen(store) + "/objects"
	}
	return filepath.Join(mountsHome, store.Key(path))
}

// A Folder is the private git folder of one agent for one checkout, with those of its submodules inside. The agent's
// runs there share it. It is safe for concurrent use.
type Folder struct {
	roots.Checkout
	View
	// IndexFile, if set, stands in for the real index, as it does for a hook. Set it before the first merge.
	IndexFile string

	// home holds the folder, and what the sides last agreed on. Confined programs cannot write it.
	home            string
	stateDir, owner string

	mu sync.Mutex
	// mirrors are those of the checkout, and then of its submodules.
	mirrors []*mirror
	// seen is all that the last merge read, which began at the time looked.
	seen   sightings
	looked time.Time
	// unfinished says that it left something to do, and insisted that it did so although nothing had changed.
	unfinished, insisted bool
}

// A label says whose a Folder is.
type label struct {
	Owner    string         `json:"owner"`
	Checkout roots.Checkout `json:"checkout"`
	View     View           `json:"view"`
}

func homes(stateDir string) string { return filepath.Join(stateDir, "git", "private") }

// Open returns the Folder of the session's agent for a checkout. It touches no file. purpose tells several apart.
func Open(s *sdk.Session, checkout roots.Checkout, view View, purpose string) *Folder {
	key, _ := json.Marshal(label{s.Owner, checkout, view})
	home := filepath.Join(homes(roots.Real(s.StateDir)), store.Key(string(key)+purpose))
	return &Folder{Checkout: checkout, View: view, home: home, stateDir: s.StateDir, owner: s.Owner}
}

// Abandoned returns the folders for a repository whose agents have gone. isGone says that of an owner.
func Abandoned(stateDir, commonDir string, isGone func(owner string) bool) (folders []*Folder) {
	entries, _ := os.ReadDir(homes(stateDir))
	for _, entry := range entries {
		home := filepath.Join(homes(roots.Real(stateDir)), entry.Name())
		var l label
		text, _ := os.ReadFile(filepath.Join(home, "label1"))
		if json.Unmarshal(text, &l) != nil || !isGone(l.Owner) {
			continue
		}
		if _, err := os.Stat(l.Checkout.GitDir); errors.Is(err, fs.ErrNotExist) || l.Checkout.CommonDir == commonDir {
			folders = append(
				folders,
				&Folder{Checkout: l.Checkout, View: l.View, home: home, stateDir: stateDir, owner: l.Owner},
			)
		}
	}
	return folders
}

// Dir returns the private folder, which stands for the checkout's CommonDir.
func (f *Folder) Dir() string { return filepath.Join(f.home, "git") }

// inside returns the path from the private folder of what stands for a real one.
func (f *Folder) inside(actual string) string {
	rel, _ := filepath.Rel(f.CommonDir, actual)
	return rel
}

// PathOf returns the private folder that stands for a real one.
func (f *Folder) PathOf(actual string) string { return filepath.Join(f.Dir(), f.inside(actual)) }

// Checkouts returns the checkout and its submodules, as of the last merge.
func (f *Folder) Checkouts() (all []roots.Checkout) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.mirrors {
		all = append(all, m.Checkout)
	}
	return all
}

// Remove deletes the folder.
func (f *Folder) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mirrors, f.seen = nil, nil
	if f.IndexFile == "" {
		_ = os.RemoveAll(delegate.InstalledHooks(f.stateDir, f.owner, f.Checkout)) // nobody else would use them
	}
	return git.RemoveAll(f.home)
}

// A Moment says when a merge happens.
type Moment int

const (
	// During is while programs run. What cannot be merged is left for later, since git may be halfway through it.
	During Moment = iota
	// Between is when a run has ended while another goes on.
	Between
	// Alone is when no program can be using the folder.
	Alone
)

// Merge brings the changes of each side to the other. The first one makes the folder.
func (f *Folder) Merge(ctx context.Context, s *sdk.Session, moment Moment) (report Report, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	isQuiet := f.seen.hold(f.looked)
	if isQuiet && (!f.unfinished || f.insisted && moment == During) {
		return report, nil
	}
	// Git is no longer halfway through what was left, and the run may go on for hours.
	if f.insisted = isQuiet; isQuiet {
		moment = max(moment, Between)
	}
	began, seen := time.Now(), sightings{}
	f.seen = nil
	root, unlock, err := f.open(ctx, s)
	if err != nil {
		return report, err
	}
	defer unlock()

	known := f.mirrors
	f.mirrors = []*mirror{f.mirrorOf(known, f.Checkout)}
	for i := 0; i < len(f.mirrors); i++ {
		merge := f.newMerge(ctx, s, f.mirrors[i], root, seen, &report)
		merge.moment = moment
		if err := merge.run(); err != nil {
			return report, err
		}
		for _, submodule := range merge.submodules() {
			f.mirrors = append(f.mirrors, f.mirrorOf(known, submodule))
		}
	}
	seen.trim()
	f.seen, f.looked, f.unfinished = seen, began, report.unfinished
	return report, nil
}

// Retire removes the folder of an agent that has gone. If that was killed, its last commits may be only there. They
// are kept, and no branch is moved, since others may have worked on from what the real repository had.
func (f *Folder) Retire(ctx context.Context, s *sdk.Session) error {
	if _, err := os.Stat(f.GitDir); err != nil {
		return f.Remove()
	}
	err := f.with(ctx, s, f.Checkout, &Report{}, func(m *merge) error {
		if !m.load() {
			return nil
		}
		m.myRefs, _ = m.readRefFiles(m.mine, m.myOwn, &m.myPacked) // a damaged folder may still have some
		for i, e := range readStash(m.mine, m.idSize) {
			if !slices.Contains(m.agreed.Stash, e.id) {
				m.myRefs["stash "+strconv.Itoa(i)] = e.id
			}
		}
		return errors.Join(m.receiveObjects(), m.keepTips(m.unmergedTips()))
	})
	if err != nil {
		return err
	}
	return f.Remove()
}

// open makes the folder if need be, and keeps other processes from merging it until unlock is called.
func (f *Folder) open(ctx context.Context, s *sdk.Session) (_ *os.Root, unlock func(), err error) {
	if _, err := os.Lstat(filepath.Join(f.home, "label1")); err != nil {
		text, _ := json.Marshal(label{s.Owner, f.Checkout, f.View})
		err := errors.Join(
			os.MkdirAll(f.home, 0o700),
			os.MkdirAll(f.Dir(), 0o777), // as .git would be
			trustedTree(f.home).write("label1", string(text), 0o600),
		)
		if err != nil {
			return nil, nil, err
		}
	}
	unlockHome, err := store.Lock(ctx, filepath.Join(f.home, "lock"))
	if err != nil {
		return nil, nil, err
	}
	root, err := f.openRoot()
	if err != nil {
		unlockHome()
		return nil, nil, err
	}
	return root, func() {
		_ = root.Close()
		unlockHome()
	}, nil
}

func (f *Folder) openRoot() (*os.Root, error) {
	if info, err := os.Stat(f.Dir()); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(f.Dir(), 0o700) // a program has taken the rights away
	}
	return os.OpenRoot(f.Dir())
}

func trustedTree(dir string) tree { return tree{fs: trusted(dir), base: dir, seen: sightings{}} }

func (f *Folder) mirrorOf(known []*mirror, checkout roots.Checkout) *mirror {
	for _, m := range known {
		if m.Checkout == checkout {
			return m
		}
	}
	return &mirror{Checkout: checkout, folder: f}
}

// with calls do with the merge of one of the folder's checkouts, which has yet to run.
func (f *Folder) with(
	ctx context.Context,
	s *sdk.Session,
	checkout roots.Checkout,
	report *Report,
	do func(*merge) error,
) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	root, unlock, err := f.open(ctx, s)
	if err != nil {
		return err
	}
	defer unlock()
	f.seen = nil
	m := f.newMerge(ctx, s, f.mirrorOf(f.mirrors, checkout), root, sightings{}, report)
	m.moment = Between
	if err := m.readConfig(); err != nil {
		return err
	}
	return do(m)
}
