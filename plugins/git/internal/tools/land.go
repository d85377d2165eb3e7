package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/landing"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var landTool = sdk.Tool{
	Name: "git_land",
	Description: "Land a worktree's commits: wait in the queue, join them with the target branch, " +
		"run the tests and lint on the result, and move the target only if they pass.",
	Effect:     sdk.Write,
	Core:       true,
	OwnTimeout: true,
	Handler:    sdk.Handle(land),
}

type landArgs struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"Your worktree's path or name; default: root"`
	IntoBranch string `json:"into_branch,omitempty" desc:"Target; default: the main checkout's branch"`
	Strategy   string `json:"strategy" default:"merge" enum:"merge,squash,rebase" desc:"How to join"`
	Cleanup    bool   `json:"cleanup,omitempty" desc:"Then remove the worktree and its branch"`
	Background bool   `json:"background,omitempty" desc:"Return at once; call again without it for the result"`
}

// The states of a landResult.
const (
	stateLanded        = "landed"
	stateAlreadyLanded = "already_landed"
	stateQueued        = "queued"
)

type landResult struct {
	State      string `json:"state"`
	Branch     string `json:"branch"`
	IntoBranch string `json:"into_branch"`
	Strategy   string `json:"strategy"`
	// Place is that of a queued landing. The first is being checked.
	Place int `json:"place,omitempty"`
	// SHA is the target's commit now, and PreviousSHA the one before.
	SHA         string          `json:"sha,omitempty"`
	ShortSHA    string          `json:"short_sha,omitempty"`
	PreviousSHA string          `json:"previous_sha,omitempty"`
	Checks      []landing.Check `json:"checks"`
	// Saved has the commits that a squash or a rebase has replaced.
	Saved     *git.Saved `json:"saved,omitempty"`
	CleanedUp bool       `json:"cleaned_up"`
	Notes     []string   `json:"notes,omitempty"`
}

// PlainText returns a line for the landing, and one for each check and note.
func (r *landResult) PlainText() string {
	var lines []string
	switch r.State {
	case stateQueued:
		lines = append(lines, fmt.Sprintf("%s has place %d in the queue to land on %s", r.Branch, r.Place, r.IntoBranch))
	case stateAlreadyLanded:
		lines = append(lines, fmt.Sprintf("Nothing to land: %s (%s) has all of %s", r.IntoBranch, r.ShortSHA, r.Branch))
	default:
		lines = append(lines, fmt.Sprintf("Landed %s on %s (%s): %s..%s",
			r.Branch, r.IntoBranch, r.Strategy, git.Short(r.PreviousSHA), r.ShortSHA))
	}
	for _, check := range r.Checks {
		lines = append(lines, fmt.Sprintf("%s: %s", check.Tool, check.Summary))
	}
	if r.Saved != nil {
		lines = append(lines, "The original commits are at "+r.Saved.Ref)
	}
	if r.CleanedUp {
		lines = append(lines, "Removed the worktree and its branch")
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

func land(ctx context.Context, s *sdk.Session, args landArgs) (*landResult, error) {
	request, err := newLandRequest(ctx, s, args)
	if earlier := backgroundLandings.find(s, args, request); earlier != nil {
		return earlier.report(ctx, args.Background)
	}
	if err != nil {
		return nil, err
	}
	ticket, err := queue.Open(s.StateDir, request.from.CommonDir).Join(ctx, queue.Entry{
		Owner: s.Owner, Worktree: request.from.Path, Branch: request.name(), Into: request.into, Since: time.Now(),
	})
	if err != nil {
		return nil, err
	}
	if args.Background {
		return backgroundLandings.start(ctx, request, ticket), nil
	}
	return request.run(ctx, ticket)
}

// A landRequest is a call of git_land whose arguments have been checked.
type landRequest struct {
	args landArgs
	from *workspace.Workspace
	// status is that of from, when the call came.
	status *git.Status
	into   string
	// savedNotes name the refs that hold what the landing has overwritten.
	savedNotes []string
}

func newLandRequest(ctx context.Context, s *sdk.Session, args landArgs) (*landRequest, error) {
	from, err := workspace.Read(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}
	if err := claims.CheckWrite(s, from.Path); err != nil {
		return nil, err
	}
	if from.PendingBackup() != nil {
		// Opening for a write waits for a change that is under way, and undoes one that was cut off.
		if from, err = workspace.Write(ctx, s, from.Path); err != nil {
			return nil, err
		}
		from.Close()
	}
	if err := from.InProgress(ctx).Refusal(); err != nil {
		return nil, err
	}
	r := &landRequest{args: args, from: from, into: args.IntoBranch}
	if main, ok := from.MainCheckout(); ok && r.into == "" {
		r.into = cmp.Or(main.Branch(), from.At(main).DetachedFrom())
	}
	if r.into == "" {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "no main checkout is on a branch; name the target in into_branch")
	}
	if err := git.CheckName(r.into); err != nil {
		return nil, err
	}
	if r.status, err = from.Status(ctx); err != nil {
		return nil, err
	}
	switch {
	case r.status.Branch == r.into:
		return nil, sdk.Errorf(sdk.CodeInvalidArgument,
			"%s is on the target branch, %s; pass the worktree that has your commits as working_dir", from.Path, r.into)
	case r.status.Head == "":
		return nil, sdk.Errorf(sdk.CodeNotFound, "%s has no commit yet; make one with git_commit", r.status.Branch)
	}
	// This is looked at again after the checks. Here it spares them.
	if err := refuseOperationOn(ctx, from, r.into); err != nil {
		return nil, err
	}
	return r, from.RefuseForeign(claims.Branch(r.into))
}

// name returns the work's branch, or its commit if it has none.
func (r *landRequest) name() string { return cmp.Or(r.status.Branch, git.Short(r.status.Head)) }

func (r *landRequest) result(state string) *landResult {
	return &landResult{State: state, Branch: r.name(), IntoBranch: r.into, Strategy: r.args.Strategy}
}

// run lands the work in the ticket's turn, and gives up the ticket.
func (r *landRequest) run(ctx context.Context, ticket *queue.Ticket) (*landResult, error) {
	defer ticket.Leave()
	l := landing.Landing{
		From: r.from, SHA: r.status.Head, Name: r.name(), Into: r.into, Strategy: landing.Strategy(r.args.Strategy),
		Advance: r.advanceTarget,
	}
	outcome, err := l.Run(ctx, ticket)
	if err != nil {
		return nil, err
	}
	ticket.Leave()

	result := r.result(stateLanded)
	result.SHA, result.ShortSHA, result.PreviousSHA = outcome.After, git.Short(outcome.After), outcome.Before
	result.Checks, result.Notes = outcome.Checks, outcome.Notes
	uncommitted := append(r.status.Changed(), r.status.Untracked...)
	if outcome.After == outcome.Before {
		result.State = stateAlreadyLanded
		if len(uncommitted) > 0 {
			return nil, aboutFiles(codeUncommitted,
				"nothing landed: the target has all of your commits, and only commits land; call git_commit first for %s",
				uncommitted)
		}
	}
	if len(uncommitted) > 0 {
		result.Notes = append(result.Notes, "Not landed, since not committed: "+git.FirstFew(uncommitted, 20))
	}
	r.finish(ctx, result)
	result.Notes = append(result.Notes, r.savedNotes...)
	return result, nil
}
