package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// dyingTime is how long a git that has lost its plugin may still run.
const dyingTime = time.Second

// A tenure is one call's hold on a lock. It is written in the lock's file, and
// erased when the call ends in good order. So a holder that finds one knows
// that git was cut off, and mends what that may have left.
//
// Only what was changed between From and Until is put down to the call. Anything
// later is a person's doing, and is left alone.
type tenure struct {
	Version int       `json:"version"`
	From    time.Time `json:"from"`
	Until   time.Time `json:"until"`
	Merge   *merge    `json:"merge,omitempty"`

	path string
}

// A merge is what is needed to undo one that was cut off.
type merge struct {
	Head   string `json:"head"`
	Source string `json:"source"`
	// Staged were staged before it began.
	Staged []string `json:"staged"`
}

func (t *tenure) write() error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(t.path, data, 0o600)
}

func (t *tenure) covers(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().After(t.From) && info.ModTime().Before(t.Until)
}

func (t *tenure) precedes(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().After(t.Until)
}

// lock takes the lock at path until Close. If its last holder was cut off, it
// first removes the files that git left: the locks of the branch and of git's
// own upkeep, and what matches globs in dir.
func (w *Workspace) lock(ctx context.Context, path, dir string, globs ...string) (*tenure, error) {
	unlock, err := store.Lock(ctx, path)
	if err != nil {
		return nil, err
	}
	w.unlocks = append(w.unlocks, unlock)
	var last tenure
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &last) == nil {
		debris := []string{
			filepath.Join(w.CommonDir, "refs/heads", w.Branch()+".lock"),
			filepath.Join(w.CommonDir, "objects/maintenance.lock"),
		}
		for _, glob := range globs {
			found, _ := fs.Glob(os.DirFS(dir), glob)
			for _, name := range found {
				debris = append(debris, filepath.Join(dir, name))
			}
		}
		last.sweep(debris)
		if err := w.undoMerge(ctx, &last); err != nil {
			return nil, fmt.Errorf("a merge in %s was cut off, and could not be undone: %w", w.Path, err)
		}
	}
	const tick = 20 * time.Millisecond // file times come from a coarse clock
	t := &tenure{Version: 1, From: time.Now().Add(-tick), Until: time.Now().Add(w.Session.Timeout + dyingTime), path: path}
	w.unlocks = append(w.unlocks, func() {
		if ctx.Err() == nil {
			_ = os.Truncate(path, 0)
		} else {
			t.Until = time.Now().Add(tick)
			_ = t.write()
		}
	})
	return t, t.write()
}

// sweep gives a dying git the time to remove its own files, and removes those that stay.
func (t *tenure) sweep(left []string) {
	for deadline := time.Now().Add(dyingTime); ; time.Sleep(10 * time.Millisecond) {
		if left = slices.DeleteFunc(
			left,
			func(path string) bool { return !t.covers(path) },
		); len(left) == 0 ||
			time.Now().After(deadline) {
			break
		}
	}
	for _, path := range left {
		_ = os.RemoveAll(path) // if it stays, git names it
	}
}

// BeginMerge records that source is about to be merged into a checkout that
// was opened for change and has the given status.
func (w *Workspace) BeginMerge(status *git.Status, source string) error {
	w.tenure.Merge = &merge{Head: status.Head, Source: source, Staged: git.Paths(status.Staged)}
	return w.tenure.write()
}

// undoMerge takes back a merge that was cut off before its commit, which would
// otherwise block every agent that shares the checkout.
func (w *Workspace) undoMerge(ctx context.Context, t *tenure) error {
	if t.Merge == nil || t.precedes(filepath.Join(w.GitDir, "index")) {
		return nil
	}
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	if st.Head == t.Merge.Head {
		if err := w.revertMerged(ctx, t, st); err != nil {
			return err
		}
	}
	return w.ForgetMerge(ctx)
}

func (w *Workspace) revertMerged(ctx context.Context, t *tenure, st *git.Status) error {
	base, err := w.MergeBase(ctx, st.Head, t.Merge.Source)
	if err != nil || base == "" {
		return err
	}
	incoming, err := w.ChangedPaths(ctx, git.Between(base, t.Merge.Source))
	if err != nil {
		return err
	}
	// git writes the files first, and the index after them.
	written := git.Among(append(git.Paths(st.Unstaged), st.Untracked...), incoming)
	paths := slices.Concat(git.Without(git.Paths(st.Staged), t.Merge.Staged), st.Conflicts(), written)
	if paths = slices.DeleteFunc(
		paths,
		func(path string) bool { return t.precedes(filepath.Join(w.Path, path)) },
	); len(
		paths,
	) == 0 {
		return nil
	}
	saved, err := w.Save(ctx, st, "undoing a merge that was cut off")
	if err != nil {
		return err
	}
	sdk.Logger(ctx).Warn("undoing a merge that was cut off", "checkout", w.Path, "saved", saved.Ref)
	if err := w.Stage(
		ctx,
		&git.Status{},
		append(git.Among(st.Untracked, paths), git.Among(st.Conflicts(), paths)...),
	); err != nil {
		return err
	}
	return w.Restore(ctx, st.Head, git.Literal(paths...), true)
}
