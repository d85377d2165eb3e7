package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/git/internal/delegate"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
)

const (
	// setupOutput bounds, in bytes, what a result shows of a setup that failed.
	setupOutput = 4 << 10
	// setupWait is how long the call waits for setup, which then goes on in the background.
	setupWait = 20 * time.Second
)

var worktreeAddTool = sdk.Tool{
	Name: "git_worktree_add",
	Description: "Make a worktree of your own, on a new or existing branch, ready to run its tests. " +
		"Then pass it as working_dir.",
	Effect:     sdk.Write,
	Lean:       true,
	OwnTimeout: true, // copying and setup take the time that they need
	Handler:    sdk.Handle(worktreeAdd),
}

type worktreeAddArgs struct {
	Name       string `json:"name,omitempty" desc:"The name of the worktree's folder; default: the branch's name"`
	Branch     string `json:"branch,omitempty" desc:"The branch to check out, made if need be; default: name"`
	BaseBranch string `json:"base_branch,omitempty" desc:"The branch or commit that a new branch starts at; default HEAD"`
}

type worktreeAddResult struct {
	Path          string `json:"path"`
	Branch        string `json:"branch"`
	BranchCreated bool   `json:"branch_created"`
	Session       string `json:"session"`
	// Copied counts the ignored files that came from the main checkout.
	Copied int          `json:"copied_files,omitempty"`
	Setup  *setupResult `json:"setup,omitempty"`
	// Notes say what the worktree lacks.
	Notes []string `json:"notes,omitempty"`
}

type setupResult struct {
	// State is passed, running or failed.
	State  string `json:"state"`
	TaskID string `json:"task_id"`
}

// PlainText returns the worktree's path and branch, and then what was done to it and what it lacks.
func (r *worktreeAddResult) PlainText() string {
	first := fmt.Sprintf("%s [%s]", r.Path, r.Branch)
	if !r.BranchCreated {
		first += " (the branch existed)"
	}
	lines := []string{first}
	if r.Copied > 0 {
		lines = append(lines, fmt.Sprintf("ignored files copied: %d", r.Copied))
	}
	if r.Setup != nil && r.Setup.State == "passed" {
		lines = append(lines, "setup passed")
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

func worktreeAdd(ctx context.Context, s *sdk.Session, args worktreeAddArgs) (*worktreeAddResult, error) {
	switch only := cmp.Or(args.Name, args.Branch); {
	case only == "":
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "give a name, a branch, or both")
	case args.Name == "" || args.Branch == "":
		args.Name, args.Branch = strings.ReplaceAll(only, "/", "-"), only
	}
	result, err := args.create(ctx, s)
	if err != nil {
		return nil, inAgentsTerms(s, err)
	}
	checkout, err := git.Find(s, result.Path)
	if err != nil {
		return nil, err
	}
	source := prepare.Open(s)
	ignored := source.FilesForAgent(ctx)
	copied, notes := ignored.CopyTo(ctx, checkout)
	result.Copied = len(copied)
	result.Notes = slices.Concat(result.Notes, notes,
		ignored.MissingHooks(checkout), prepare.Submodules(ctx, checkout, source.Repo))
	if err := delegate.InheritHooks(s.StateDir, s.Owner, source.Checkout, checkout.Checkout); err != nil {
		result.Notes = append(result.Notes, "The hooks that you installed do not apply here: "+err.Error())
	}
	if manifests, err := prepare.FindManifests(ctx, checkout); err == nil {
		result.Notes = append(result.Notes, manifests.LinkNeighbours(source)...)
	}
	result.setUp(ctx, s, checkout)
	if result.Setup == nil || result.Setup.State != "running" {
		result.Notes = append(result.Notes, source.Lacking(checkout)...)
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the worktree %s stays, and may lack ignored files and setup: %w", result.Path, ctx.Err())
	}
	return result, nil
}

// create makes the worktree as git does, under the repository's lock.
func (args worktreeAddArgs) create(ctx context.Context, s *sdk.Session) (*worktreeAddResult, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	remote, err := args.remoteBranch(ctx, s) // no other agent has to wait for this
	if err != nil {
		return nil, err
	}
	w, err := workspace.Manage(ctx, s)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	path, err := w.NewWorktreePath(args.Name)
	if err != nil {
		return nil, err
	}
	start, err := args.start(ctx, w, remote)
	if err != nil {
		return nil, err
	}
	notes, err := args.cautions(ctx, w, start)
	if err != nil {
		return nil, err
	}
	if err := w.KeepOutOfStatus(path); err != nil {
		return nil, err
	}
	result := &worktreeAddResult{Path: path, Branch: args.Branch, BranchCreated: start != "", Session: w.Session.ID}
	result.Notes = notes
	create := func() error {
		if err := w.AddWorktree(ctx, path, args.Branch, start); err != nil {
			return result.explainFailure(ctx, w, start, err)
		}
		return nil
	}
	return result, w.Create(ctx, create, claims.Worktree(path), claims.Branch(args.Branch))
}

// cautions returns notes on what would mislead the agent about a worktree that is yet to be made at start.
func (args worktreeAddArgs) cautions(ctx context.Context, w *workspace.Workspace, start string) ([]string, error) {
	var notes []string
	// A working_dir is first of all a path, so work that is meant for the worktree would go to the shared checkout.
	if _, err := os.Lstat(filepath.Join(w.Session.Root, args.Name)); err == nil {
		return nil, sdk.Errorf(sdk.CodeAlreadyExists,
			"the root has a %q, which that name would mean as working_dir; give another name", args.Name)
	}
	if below, _ := filepath.Rel(w.Path, w.Session.Root); below != "." {
		notes = append(notes, fmt.Sprintf(
			"With this working_dir, paths start at the top of the repository, so the root's files are under %s/.", below))
	}
	startsAtHead := args.BaseBranch == "" && start != "" && !strings.HasPrefix(start, "refs/")
	if branch := w.DetachedFrom(); branch != "" && startsAtHead {
		operation, _ := w.Operation(ctx)
		notes = append(notes, fmt.Sprintf("The root is in the middle of a %s, so its HEAD may lack commits of %s. "+
			"Once that is over, bring %[2]s into this branch.", operation, branch))
	}
	return notes, nil
}

// explainFailure removes the branch that a failed git worktree add has made at
// start, and returns an error that says what stays.
func (r *worktreeAddResult) explainFailure(
	ctx context.Context,
	w *workspace.Workspace,
	start string,
	cause error,
) error {
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	if _, err := w.FindWorktree(r.Path); err == nil {
		return fmt.Errorf("%w\nThe worktree %s and its branch stay, with no ignored files or setup; "+
			"git_worktree_remove removes the worktree", cause, r.Path)
	}
	if !r.BranchCreated {
		return cause
	}
	tip, err := w.Tip(ctx, r.Branch)
	if err != nil || tip == "" {
		return cause
	}
	// A person may have made a branch of that name at the same moment.
	if began, _ := w.Resolve(ctx, start); tip != began || w.DeleteBranch(ctx, r.Branch) != nil {
		return fmt.Errorf("%w\nThe branch %s stays", cause, r.Branch)
	}
	return cause
}

// setUp runs the project's setup in the new worktree.
func (r *worktreeAddResult) setUp(ctx context.Context, s *sdk.Session, checkout *git.Repo) {
	checks, err := sdk.FindChecks(ctx, s, checkout.Path)
	if err == nil && checks.Setup == "" {
		return
	}
	var run sdk.CheckRun
	if err == nil {
		plan := sdk.CheckPlan{Dir: checkout.Path, Name: checks.Setup, Wait: min(setupWait, runs.CallWait(s))}
		run, err = sdk.StartCheck(ctx, s, plan)
	}
	switch {
	case err != nil:
		r.Notes = append(r.Notes, "setup did not run: "+err.Error()+".")
	case run.Running:
		r.Setup = &setupResult{State: "running", TaskID: run.ID}
		r.Notes = slices.Concat(r.Notes, []string{"setup is still running; wait for it before you run tests."}, run.Notes)
	case run.Passed:
		r.Setup = &setupResult{State: "passed", TaskID: run.ID}
	default:
		r.Setup = &setupResult{State: "failed", TaskID: run.ID}
		r.Notes = append(r.Notes, checks.Setup+" failed:\n"+strings.TrimSpace(clip.String(run.Output, setupOutput)))
	}
}

// remoteBranch returns the remote-tracking branch that a new branch of that name would start from, or "".
func (args worktreeAddArgs) remoteBranch(ctx context.Context, s *sdk.Session) (string, error) {
	w, err := workspace.Read(s, "")
	if err != nil {
		return "", err
	}
	if err := git.CheckName(args.Branch); err != nil {
		return "", err
	}
	return w.RemoteTwin(ctx, args.Branch)
}

// start returns where the branch must be made, or "" if it exists and is free to use. remote is from remoteBranch.
func (args worktreeAddArgs) start(ctx context.Context, w *workspace.Workspace, remote string) (string, error) {
	tip, err := w.Tip(ctx, args.Branch)
	if err == nil {
		err = w.RefuseForeign(claims.Branch(args.Branch))
	}
	switch {
	case err != nil:
		return "", err
	case tip != "" && args.BaseBranch != "":
		return "", sdk.Errorf(sdk.CodeAlreadyExists,
			"branch %s already exists; leave out base_branch to work on it as it is, or choose another name", args.Branch)
	case tip != "":
		return "", refuseCheckedOut(ctx, w, args.Branch)
	case args.BaseBranch != "":
		return w.ResolveBranch(ctx, args.BaseBranch)
	case remote != "":
		return remote, nil
	}
	return w.Resolve(ctx, "HEAD")
}
