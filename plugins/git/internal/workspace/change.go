package workspace

import (
	"context"
	"fmt"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
)

// A Change describes a git command that rewrites files of the checkout.
type Change struct {
	// Tool names the change in messages and saved commits.
	Tool string
	// Before is the checkout's status, or at least that of Paths.
	Before *git.Status
	// Paths are all the files that the command may write or delete.
	Paths []string
	// Target is the commit that a switch moves HEAD to.
	Target string
	// KeepConflicts leaves an operation that stops at conflicts open, as the caller's.
	KeepConflicts bool
}

// A Failure is the error of a Change whose command failed.
type Failure struct {
	Cause error
	// Conflicts are the files in which the command met conflicts.
	Conflicts []string
	// Kept says that the operation is still open, and Undone that the checkout
	// is as it was. If neither is set, the message says what remains.
	Kept, Undone bool
	// Saved holds content that the undoing replaced, and that git had no copy of.
	Saved *git.Saved

	remark string
}

func (f *Failure) Error() string { return f.Cause.Error() + f.remark }

func (f *Failure) Unwrap() error { return f.Cause }

// Apply makes a change whole or not at all, in a checkout that was opened for
// writing. run must use the Repo that it is given. If it fails, Apply puts back
// the files, the index and HEAD, and returns a *Failure. If that cannot be done
// now, or the call is cut off, the next write to the checkout does it first.
func (w *Workspace) Apply(ctx context.Context, c Change, run func(*git.Repo) error) error {
	plan := git.BackupPlan{Tool: c.Tool, Head: c.Before.Head, Branch: c.Before.Branch, Target: c.Target}
	plan.Operation, _ = w.Operation(ctx)
	w.Record(ctx, c.Paths)
	backup, err := w.BackUp(plan, c.Paths)
	if err != nil {
		return fmt.Errorf("nothing was changed, because the files could not be backed up first: %w", err)
	}
	err = run(backup.Repo())
	if err == nil {
		backup.Discard()
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	failure := &Failure{Cause: err}
	var movedTo string
	if git.CutShort(err) {
		movedTo, _ = w.Head(ctx)
	} else if plan.Operation == "" {
		failure.Conflicts, _ = w.Unmerged(ctx) // without them, it is undone as any other failure
	}
	operation, _ := w.Operation(ctx)
	if c.KeepConflicts && operation != "" && len(failure.Conflicts) > 0 {
		start := OperationStart{Head: plan.Head, Branch: plan.Branch, Planned: git.AsBytes(c.Paths)}
		if w.NoteOperation(ctx, start) == nil {
			backup.Discard()
			failure.Kept = true
			return failure
		}
	}
	backup.MarkFailed(movedTo)
	failure.Undone, failure.Saved, err = w.undo(ctx, backup, time.Now().Add(clockTick))
	switch {
	case err != nil:
		w.record.unfinished = true
		failure.remark = fmt.Sprintf("\nThe files could not be put back yet (%v); the next write does that first", err)
	case !failure.Undone:
		failure.remark = "\nHEAD had moved by then, so nothing was undone; see git_log and git_status"
	case failure.Saved != nil:
		failure.remark = "\nThe checkout is as it was. Files written meanwhile are saved in " + failure.Saved.Ref
	default:
		failure.remark = "\nThe checkout is as it was"
	}
	return failure
}

// SaveHidden saves the files that a change may overwrite and that hold more than
// git knows of, as when a clean filter strips them. It returns nil if there are none.
func (w *Workspace) SaveHidden(ctx context.Context, c Change) (*git.Saved, error) {
	hidden, err := w.Hidden(ctx, c.Paths)
	if err != nil || len(hidden) == 0 {
		return nil, err
	}
	return w.Save(ctx, &git.Status{Head: c.Before.Head}, c.Tool, hidden...)
}

// SaveDiscarded saves all that is uncommitted at the paths of a change that
// overwrites them by force, and nothing else. It returns nil if there is none.
func (w *Workspace) SaveDiscarded(ctx context.Context, c Change) (*git.Saved, error) {
	changed := c.Before.Only(c.Paths)
	untracked, err := w.OutsideIndex(ctx, git.Among(w.FilesAt(c.Paths), c.Paths))
	if err != nil {
		return nil, err
	}
	hidden, err := w.Hidden(ctx, git.Without(c.Paths, git.Paths(changed.Unstaged)))
	if err != nil || changed.Clean() && len(untracked)+len(hidden) == 0 {
		return nil, err
	}
	return w.Save(ctx, changed, c.Tool, append(untracked, hidden...)...)
}

// undoCutOff undoes the change that the last holder of the checkout's lock left half made, if any.
func (w *Workspace) undoCutOff(ctx context.Context, last *writeRecord) error {
	backup := w.PendingBackup()
	if backup == nil && last.Merge == nil {
		return nil
	}
	if err := w.AwaitIndex(ctx); err != nil {
		return err
	}
	var err error
	if backup == nil {
		err = w.undoRecordedMerge(ctx, last)
	} else {
		var saved *git.Saved
		_, saved, err = w.undo(ctx, backup, last.Until)
		if saved != nil {
			sdk.Logger(ctx).Warn("undid a change that was cut off", "checkout", w.Path, "saved", saved.Ref)
		}
	}
	if err != nil {
		return fmt.Errorf("an earlier change to %s was left half made, and cannot be undone yet: %w", w.Path, err)
	}
	return nil
}

// undo takes back what a command did up to until, and then discards its backup.
// It takes back nothing if the command got as far as its commit, or if a person
// has gone on from where it stopped.
func (w *Workspace) undo(ctx context.Context, b *git.Backup, until time.Time) (bool, *git.Saved, error) {
	head, err := w.Head(ctx)
	if err != nil {
		return false, nil, err
	}
	operation, began := w.Operation(ctx)
	if operation == b.Operation {
		operation = "" // the command did not begin it
	}
	moved := head != b.Head || w.Branch() != b.Branch
	partway := operation != "" && operation != git.Merge || b.Failed && b.Target != "" && head == b.Target
	takenOver := operation != "" && (began.After(until) || w.LastStep().After(until))
	undone := !takenOver && (!moved || partway)

	var saved *git.Saved
	if undone {
		if saved, err = b.PutBack(ctx, until); err != nil {
			return false, saved, err
		}
	}
	if undone && moved {
		if err := w.moveHeadBack(ctx, b); err != nil {
			return false, saved, err
		}
	}
	if operation != "" && !takenOver {
		if err := w.Forget(ctx, operation); err != nil {
			return false, saved, err
		}
	}
	b.Discard()
	w.RefreshIndex(ctx)
	return undone, saved, nil
}

// moveHeadBack keeps the commits that it takes off the branch, since a person may have made one.
func (w *Workspace) moveHeadBack(ctx context.Context, b *git.Backup) error {
	if b.Branch != "" {
		tip, err := w.Tip(ctx, b.Branch)
		if err == nil && tip != b.Head {
			_, err = w.SaveCommit(ctx, tip)
		}
		if err != nil {
			return err
		}
	}
	return w.SetHead(ctx, b.Branch, b.Head, "lds: undo "+b.Tool)
}
