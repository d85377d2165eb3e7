package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
)

// A recordedMerge is how a writeRecord of version 1 describes a merge, for which it has no backup.
type recordedMerge struct {
	Head   string `json:"head"`
	Source string `json:"source"`
	// Staged were staged before it began.
	Staged []string `json:"staged"`
}

func (r *writeRecord) precedes(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().After(r.Until)
}

// undoRecordedMerge takes back a merge that was cut off before its commit.
func (w *Workspace) undoRecordedMerge(ctx context.Context, last *writeRecord) error {
	if last.precedes(filepath.Join(w.GitDir, "index")) {
		return nil
	}
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	if st.Head == last.Merge.Head {
		if err := w.revertMerged(ctx, last, st); err != nil {
			return err
		}
	}
	return w.Forget(ctx, git.Merge)
}

func (w *Workspace) revertMerged(ctx context.Context, last *writeRecord, st *git.Status) error {
	base, err := w.MergeBase(ctx, st.Head, last.Merge.Source)
	if err != nil || base == "" {
		return err
	}
	incoming, err := w.ChangedPaths(ctx, git.Between(base, last.Merge.Source))
	if err != nil {
		return err
	}
	// git writes the files first, and the index after them.
	written := git.Among(append(git.Paths(st.Unstaged), st.Untracked...), incoming)
	paths := slices.Concat(git.Without(git.Paths(st.Staged), last.Merge.Staged), st.Conflicts(), written)
	paths = slices.DeleteFunc(paths, func(path string) bool { return last.precedes(filepath.Join(w.Path, path)) })
	if len(paths) == 0 {
		return nil
	}
	saved, err := w.Save(ctx, st.Only(paths), "undoing a merge that was cut off")
	if err != nil {
		return err
	}
	sdk.Logger(ctx).Warn("undoing a merge that was cut off", "checkout", w.Path, "saved", saved.Ref)
	unknown := git.Among(slices.Concat(st.Untracked, st.Conflicts()), paths)
	if err := w.Stage(ctx, &git.Status{}, unknown); err != nil {
		return err
	}
	return w.Restore(ctx, st.Head, git.Literal(paths...), true)
}
