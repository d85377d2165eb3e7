package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
)

// conflictChoice is the argument of the tools that can meet conflicts.
type conflictChoice struct {
	OnConflict string `json:"on_conflict" default:"abort" enum:"abort,keep" desc:"What to do on a conflict: abort undoes it all, and keep leaves markers to resolve"`
}

func (c conflictChoice) keep() bool { return c.OnConflict == "keep" }

type conflictDetails struct {
	Files      []string `json:"files"`
	WorkingDir string   `json:"working_dir"`
	Aborted    bool     `json:"aborted"`
}

// explainFailure returns the error to report when Workspace.Apply has failed
// with err. advice says how to resolve conflicts that were aborted.
func explainFailure(w *workspace.Workspace, operation git.Operation, err error, advice string) error {
	failure, ok := errors.AsType[*workspace.Failure](err)
	switch {
	case !ok:
		return err
	case failure.Kept:
		return keptConflict(w, operation, failure.Conflicts)
	case !failure.Undone:
		return fmt.Errorf("%s failed: %w", operation, err)
	case len(failure.Conflicts) == 0:
		return fmt.Errorf("%s failed (aborted): %w", operation, err)
	}
	conflict := aboutFiles(codeConflict, string(operation)+" failed (aborted): conflicts in %s; ", failure.Conflicts)
	conflict.Message += advice
	return conflict.WithDetails(conflictDetails{Files: failure.Conflicts, WorkingDir: w.Path, Aborted: true})
}

func keptConflict(w *workspace.Workspace, operation git.Operation, files []string) error {
	message := "the " + string(operation) + " is in progress, with conflicts in %s; " +
		"edit out the markers and call git_continue, or call git_abort, with the working_dir in details"
	if !w.Linked() {
		message += ". Until then, no other agent can commit in this checkout"
	}
	conflict := aboutFiles(codeConflict, message, files)
	if unmarked := slices.DeleteFunc(slices.Clone(files), w.HasMarkers); len(unmarked) > 0 {
		conflict.Message += ". These have no markers, as when a file is binary or one side deleted it, " +
			"so choose a side for each with resolve: " + firstFew(unmarked)
	}
	return conflict.WithDetails(conflictDetails{Files: files, WorkingDir: w.Path})
}

// refuseWorkInTheWay returns an error if the incoming changes meet uncommitted
// ones. git would overwrite ignored files in silence. An operation that commits
// also needs an index with nothing staged.
func refuseWorkInTheWay(
	ctx context.Context,
	w *workspace.Workspace,
	operation git.Operation,
	st *git.Status,
	incoming git.Incoming,
	commits bool,
) error {
	risked, err := w.InTheWayOf(ctx, incoming)
	if err != nil {
		return err
	}
	risked = append(risked, git.Among(st.Edited(), incoming.Paths)...)
	if commits {
		risked = append(risked, git.Without(git.Paths(st.Staged), risked)...)
	}
	if len(risked) == 0 {
		return nil
	}
	const message = " refused: uncommitted files are in its way (%s); commit, restore or move them first"
	return aboutFiles(codeUncommitted, string(operation)+message, risked)
}

const resolveAdvice = `to resolve them, call again with on_conflict "keep"`

// wasUndone reports whether err is that of a change which left the checkout as it was.
func wasUndone(err error) bool {
	failure, ok := errors.AsType[*workspace.Failure](err)
	return err != nil && (!ok || failure.Undone)
}
