package history

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Log's folder is named for its checkout's identity on disk, and not for its
// path, so that the history follows a folder that is renamed.

// Top returns the folder whose Log takes the changes to the resolved path: the
// linked worktree that holds it, or else the checkout of the root, or else the root.
func Top(s *sdk.Session, path string) string {
	for checkout := range roots.Enclosing(path) {
		if checkout.Linked() || roots.Within(checkout.Path, s.Root) {
			return checkout.Path
		}
	}
	return s.Root
}

func checkoutsDir(s *sdk.Session) string { return filepath.Join(s.StateDir, "sandbox", "checkouts") }

// legacyLog returns the one Log in which version 1 kept the steps of all
// projects. It is read and pruned, and gets no new steps.
func legacyLog(s *sdk.Session) *Log {
	return &Log{session: s, dir: filepath.Join(s.StateDir, "sandbox", "history")}
}

// ownLog returns the Log that is named for the folder top. It may not exist.
func ownLog(s *sdk.Session, top string) *Log {
	name := store.Key(cmp.Or(disk.Identity(top), top))
	return &Log{session: s, top: top, home: filepath.Join(checkoutsDir(s), name)}
}

// For returns the Log of the folder top. It writes nothing.
//
// A folder with no Log takes over that of an earlier folder at the same path,
// as after a restore from a backup, unless that one was only renamed.
func For(s *sdk.Session, top string) *Log {
	log := ownLog(s, top).at("")
	if log.exists() {
		return log
	}
	for _, other := range allLogs(s) {
		if other.top == top && !other.wasRenamed() {
			return log.at(other.home)
		}
	}
	return log
}

// at returns the Log with its files in the folder home, or if that is empty, in its own.
func (l *Log) at(home string) *Log {
	home = cmp.Or(home, l.home)
	return &Log{session: l.session, top: l.top, home: home, dir: filepath.Join(home, "steps")}
}

func (l *Log) exists() bool { return disk.StampOf(l.home) != disk.Stamp{} }

// wasRenamed reports whether the Log's checkout now has another name in the same folder.
func (l *Log) wasRenamed() bool {
	parent := filepath.Dir(l.top)
	siblings, _ := os.ReadDir(parent)
	return slices.ContainsFunc(siblings, func(sibling os.DirEntry) bool {
		return sibling.IsDir() && ownLog(l.session, filepath.Join(parent, sibling.Name())).home == l.home
	})
}

// allLogs returns every checkout's Log, each with the path at which it was last used.
func allLogs(s *sdk.Session) (logs []*Log) {
	entries, _ := os.ReadDir(checkoutsDir(s))
	for _, entry := range entries {
		log := (&Log{session: s}).at(filepath.Join(checkoutsDir(s), entry.Name()))
		log.top, _ = os.Readlink(log.topLink())
		logs = append(logs, log)
	}
	return logs
}

// topLink is a link to the checkout, which tells a person, too, whose Log this is.
func (l *Log) topLink() string { return filepath.Join(l.home, "checkout") }

// mainLink is a link to the git folder of a worktree's repository. By it the
// worktree's steps are found after it has been removed.
func (l *Log) mainLink() string { return filepath.Join(l.home, "repository") }

// establish makes the Log's folder, under the name and with the link that fit
// the checkout as it is now.
func (l *Log) establish() error {
	if own := ownLog(l.session, l.top); own.home != l.home && !l.keepsHome && disk.Identity(l.top) != "" {
		// If this fails, another process has done it first.
		if os.Rename(l.home, own.home) == nil || own.exists() {
			*l = *own.at("")
		}
	}
	if top, _ := os.Readlink(l.topLink()); top == l.top {
		return nil
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	if checkout, ok := roots.FindCheckout(l.top); ok && checkout.Linked() {
		_ = os.Remove(l.mainLink())
		_ = os.Symlink(checkout.CommonDir, l.mainLink())
	}
	_ = os.Remove(l.topLink())
	if err := os.Symlink(l.top, l.topLink()); !os.IsExist(err) {
		return err
	}
	return nil
}
