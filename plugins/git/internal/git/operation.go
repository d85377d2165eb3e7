package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"
)

// An Operation is a git command that has stopped partway, and waits to be
// continued or aborted. The empty Operation means that there is none.
type Operation string

// The operations, by the names of their commands.
const (
	Merge      Operation = "merge"
	Rebase     Operation = "rebase"
	CherryPick Operation = "cherry-pick"
	Revert     Operation = "revert"
	Am         Operation = "am"
	Bisect     Operation = "bisect"
)

// Operation returns the operation that is in progress in the checkout, and the
// time at which it began. It reads git's files, and seldom runs git.
func (r *Repo) Operation(ctx context.Context) (Operation, time.Time) {
	operation, marker := r.findOperation(ctx)
	if operation == "" {
		return "", time.Time{}
	}
	return operation, modified(r.gitFile(marker))
}

// findOperation also names a file that git wrote once, when the operation began.
func (r *Repo) findOperation(ctx context.Context) (operation Operation, marker string) {
	switch {
	case r.hasGitFile("rebase-merge"):
		return Rebase, "rebase-merge/onto"
	case r.hasGitFile("rebase-apply"):
		if r.hasGitFile("rebase-apply/applying") {
			return Am, "rebase-apply/applying"
		}
		return Rebase, "rebase-apply/onto"
	case r.Merging():
		return Merge, "MERGE_HEAD"
	case r.hasGitFile("sequencer/todo"):
		if todo, _ := os.ReadFile(r.gitFile("sequencer/todo")); bytes.HasPrefix(todo, []byte("revert")) {
			return Revert, "sequencer/head"
		}
		return CherryPick, "sequencer/head"
	case r.hasPseudoRef(ctx, "CHERRY_PICK_HEAD"):
		return CherryPick, "MERGE_MSG"
	case r.hasPseudoRef(ctx, "REVERT_HEAD"):
		return Revert, "MERGE_MSG"
	case r.hasGitFile("BISECT_LOG"):
		return Bisect, "BISECT_START"
	}
	return "", ""
}

// LastStep returns when a rebase, or a series of picks or reverts, last went a
// step further. It is the zero time if there is none.
func (r *Repo) LastStep() time.Time {
	if step := modified(r.gitFile("rebase-merge")); !step.IsZero() {
		return step
	}
	return modified(r.gitFile("sequencer"))
}

// DetachedFrom returns the branch that a rebase or a bisect began on, or "".
func (r *Repo) DetachedFrom() string {
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		if ref, err := os.ReadFile(r.gitFile(name)); err == nil {
			return shortRef(string(bytes.TrimSpace(ref)))
		}
	}
	return ""
}

// hasPseudoRef looks for a ref that is a file, except in a reftable repository.
func (r *Repo) hasPseudoRef(ctx context.Context, name string) bool {
	if r.hasGitFile(name) {
		return true
	}
	if !r.hasGitFile("MERGE_MSG") || !r.hasGitFile("reftable") {
		return false
	}
	sha, _ := r.lookUp(ctx, name)
	return sha != ""
}

// Merging reports whether a merge waits to be concluded.
func (r *Repo) Merging() bool { return r.hasGitFile("MERGE_HEAD") }

// Forget ends the operation, and leaves HEAD, the index and the files as they are.
func (r *Repo) Forget(ctx context.Context, operation Operation) error {
	if _, err := r.write(ctx, string(operation), "--quit"); err != nil || operation != Rebase {
		return err
	}
	// A rebase leaves the traces of the commit that it stopped at.
	if _, err := r.write(ctx, "cherry-pick", "--quit"); err != nil {
		return err
	}
	_, err := r.write(ctx, "update-ref", "--no-deref", "-d", "REBASE_HEAD")
	return err
}

// SetHead puts HEAD on branch, and that branch at sha. With no branch, it
// detaches HEAD at sha. It changes neither the index nor any file.
func (r *Repo) SetHead(ctx context.Context, branch, sha, reason string) error {
	if branch == "" {
		_, err := r.write(ctx, "update-ref", "-m", reason, "--no-deref", "HEAD", sha)
		return err
	}
	if sha != "" {
		if _, err := r.write(ctx, "update-ref", "-m", reason, headsPrefix+branch, sha); err != nil {
			return err
		}
	}
	_, err := r.write(ctx, "symbolic-ref", "-m", reason, "HEAD", headsPrefix+branch)
	return err
}

func (r *Repo) gitFile(name string) string { return filepath.Join(r.GitDir, name) }

func (r *Repo) hasGitFile(name string) bool {
	_, err := os.Lstat(r.gitFile(name))
	return err == nil
}

// modified returns the time of a file, or the zero time if there is no such file.
func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// PreparedMessage returns the message that git has ready for the merge in
// progress, without the list of conflicts that it adds as a comment.
func (r *Repo) PreparedMessage() string {
	text, _ := os.ReadFile(r.gitFile("MERGE_MSG"))
	subject, _, _ := bytes.Cut(text, []byte("\n"))
	return string(subject)
}

// RebaseBase returns the commit that the rebase in progress builds on, or "".
func (r *Repo) RebaseBase() string {
	sha, _ := os.ReadFile(r.gitFile("rebase-merge/onto"))
	return string(bytes.TrimSpace(sha))
}
