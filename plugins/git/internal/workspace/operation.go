package workspace

import (
	"context"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/store"
)

// The codes for a write that an unfinished merge, or any other operation, is in the way of.
const (
	CodeMerging    = "merge_in_progress"
	CodeInProgress = "operation_in_progress"
)

// A Starter says who began an operation.
type Starter string

const (
	// Caller is this agent, or one that has stopped and whose work it may take up.
	Caller Starter = "you"
	// OtherAgent is an agent that is still running.
	OtherAgent Starter = "another agent"
	// Person is anyone who ran git without these tools.
	Person Starter = "a person"
)

// InProgress describes the operation that has stopped partway in a checkout.
type InProgress struct {
	// Operation is empty if there is none.
	Operation git.Operation `json:"operation"`
	StartedBy Starter       `json:"started_by"`
	Checkout  string        `json:"working_dir"`
	// Start is known only for an operation that a tool began.
	Start OperationStart `json:"-"`
}

// An OperationStart is what a tool notes when it leaves an operation open.
type OperationStart struct {
	Owner string `json:"owner"`
	// Operation and Began tell it from any later one in the same checkout.
	Operation git.Operation `json:"operation"`
	Began     time.Time     `json:"began"`
	// Head and Branch are where the checkout was before it.
	Head   string `json:"head"`
	Branch string `json:"branch"`
	// Files are those that it had staged or left in conflict when it last
	// stopped, and Planned all that it may write. They are bytes, since a name need not be UTF-8.
	Files   [][]byte `json:"files"`
	Planned [][]byte `json:"planned"`
	// Unrelated are the other files that were uncommitted then. They are no part of its resolution.
	Unrelated [][]byte `json:"unrelated,omitempty"`
	// Undecided are the files whose conflict has no markers, as git left them.
	Undecided []git.FileState `json:"undecided,omitempty"`
	// Interrupted says that a step failed or was cut off, so that Files may be half written.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Paths returns Files as strings.
func (s OperationStart) Paths() []string { return git.AsStrings(s.Files) }

// PlannedPaths returns Planned as strings.
func (s OperationStart) PlannedPaths() []string { return git.AsStrings(s.Planned) }

// InProgressIn says which operation is in progress in any checkout, and who
// began it. It takes no lock.
func InProgressIn(ctx context.Context, s *sdk.Session, repo *git.Repo) InProgress {
	operation, began := repo.Operation(ctx)
	if operation == "" {
		return InProgress{}
	}
	found := InProgress{Operation: operation, StartedBy: Person, Checkout: repo.Path}
	start, err := operationFile(s, repo).Read()
	if err != nil || start.Operation != operation || !start.Began.Equal(began) {
		return found
	}
	found.Start, found.StartedBy = start, Caller
	if start.Owner != s.Owner && claims.Live(s.StateDir, start.Owner) {
		found.StartedBy = OtherAgent
	}
	return found
}

// InProgress is InProgressIn for the workspace's own checkout.
func (w *Workspace) InProgress(ctx context.Context) InProgress {
	return InProgressIn(ctx, w.Session, w.Repo)
}

// Mine reports whether there is an operation, and the caller may continue or abort it.
func (p InProgress) Mine() bool { return p.StartedBy == Caller }

// Refusal returns nil if there is no operation, and otherwise an error that says how to go on.
func (p InProgress) Refusal() error {
	if p.Operation == "" {
		return nil
	}
	code := CodeInProgress
	if p.Operation == git.Merge {
		code = CodeMerging
	}
	if p.Mine() {
		const message = "your %s is in progress in %s; finish it with git_continue, or undo it with git_abort"
		return sdk.Errorf(code, message, p.Operation, p.Checkout).WithDetails(p)
	}
	const message = "a git %s that %s began is in progress in %s, so nothing was changed. " +
		"Wait until they have finished it, or work in another worktree"
	return sdk.Errorf(code, message, p.Operation, p.StartedBy, p.Checkout).WithDetails(p)
}

// refuseOthersOperation is Refusal for an operation that is not the caller's.
func (w *Workspace) refuseOthersOperation(ctx context.Context) error {
	if open := w.InProgress(ctx); !open.Mine() {
		return open.Refusal()
	}
	return nil
}

// NoteOperation records the operation that has just stopped at conflicts as the
// caller's. start needs its Head, Branch and Planned.
func (w *Workspace) NoteOperation(ctx context.Context, start OperationStart) error {
	staged, err := w.StagedPaths(ctx)
	if err != nil {
		return err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	start.Operation, start.Began = w.Operation(ctx)
	start.Files = git.AsBytes(staged)
	if start.Undecided, err = w.UnmarkedConflicts(ctx); err != nil {
		return err
	}
	start.Unrelated = git.AsBytes(git.Without(git.Union(git.Paths(st.Unstaged), st.Untracked), staged))
	return w.StoreOperation(start)
}

// StoreOperation replaces the record of the operation in progress, and makes it the caller's.
func (w *Workspace) StoreOperation(start OperationStart) error {
	start.Owner = w.Session.Owner
	return operationFile(w.Session, w.Repo).Write(start)
}

func operationFile(s *sdk.Session, repo *git.Repo) store.File[OperationStart] {
	path := filepath.Join(s.StateDir, "git", store.Key(repo.GitDir)+".operation.json")
	return store.File[OperationStart]{Path: path, Version: 1}
}

// RefuseOperationOn refuses a branch that is being rebased or bisected, and that no checkout is on meanwhile.
func (w *Workspace) RefuseOperationOn(ctx context.Context, branch string) error {
	if dir, err := w.CheckedOut(ctx, branch); err != nil || dir != "" {
		return err
	}
	for _, checkout := range w.All() {
		if repo := w.At(checkout); repo.DetachedFrom() == branch {
			return InProgressIn(ctx, w.Session, repo).Refusal()
		}
	}
	return nil
}
