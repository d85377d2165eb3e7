package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var landTool = sdk.Tool{
	Name: "git_land",
	Description: "Land a worktree's commits: join them with the target branch, run the project's checks on the " +
		"result, and move the target only if they pass. A slow landing goes on in the background; call again to wait for it.",
	Effect:     sdk.Write,
	Core:       true,
	OwnTimeout: true,
	Handler:    sdk.Handle(land),
}

type landArgs struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"The path or name of your worktree; default: the session's root"`
	IntoBranch string `json:"into_branch,omitempty" desc:"The branch to land on; default: the main checkout's branch"`
	Strategy   string `json:"strategy" default:"merge" enum:"merge,squash,rebase" desc:"How to join the commits with the target branch"`
	Cleanup    bool   `json:"cleanup,omitempty" desc:"Whether to remove the worktree and its branch once they have landed"`
	Background bool   `json:"background,omitempty" desc:"Whether to return at once; call again without it for the result"`
}

// The states of a landResult.
const (
	stateLanded        = "landed"
	stateAlreadyLanded = "already_landed"
	stateQueued        = "queued"
	stateFinishing     = "finishing"
)

type landResult struct {
	State      string `json:"state"`
	Branch     string `json:"branch"`
	IntoBranch string `json:"into_branch"`
	Strategy   string `json:"strategy"`
	// Place is that of a queued landing, among those that wait.
	Place int `json:"place,omitempty"`
	// SHA is the target's commit now, and PreviousSHA the one before.
	SHA         string        `json:"sha,omitempty"`
	ShortSHA    string        `json:"short_sha,omitempty"`
	PreviousSHA string        `json:"previous_sha,omitempty"`
	Checks      []passedCheck `json:"checks"`
	// Saved has the commits that a squash or a rebase has replaced.
	Saved     *git.Saved `json:"saved,omitempty"`
	CleanedUp bool       `json:"cleaned_up"`
	Notes     []string   `json:"notes,omitempty"`

	// overwritten has the bytes that the target's checkout lost, and that git had no copy of.
	overwritten *git.Saved
}

type passedCheck struct {
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
}

// PlainText returns a line for the landing, and one for each check and note.
func (r *landResult) PlainText() string {
	var lines []string
	switch r.State {
	case stateQueued:
		lines = append(lines, fmt.Sprintf("%s has place %d in the queue to land on %s", r.Branch, r.Place, r.IntoBranch))
	case stateFinishing:
		lines = append(lines, fmt.Sprintf("%s has landed on %s, and its worktree is being updated", r.Branch, r.IntoBranch))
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
	if err != nil {
		// A landing that has cleaned up leaves no worktree to name.
		if earlier := backgroundLandings.findByName(s, args.WorkingDir); earlier != nil {
			return earlier.report(ctx, args.Background)
		}
		return nil, err
	}
	running, isNew, err := backgroundLandings.startOrJoin(ctx, request)
	if err != nil {
		return nil, err
	}
	if isNew && args.Background {
		return running.queued(), nil
	}
	return running.report(ctx, args.Background)
}

// A landRequest is work that a call has asked to land.
type landRequest struct {
	work    queue.Entry
	cleanup bool
	from    *workspace.Workspace
	// status is that of from, when the call came. It is nil if the work is a branch that git_merge has named.
	status *git.Status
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
	into := cmp.Or(args.IntoBranch, from.MainBranch())
	if into == "" {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "no main checkout is on a branch; name the target in into_branch")
	}
	if err := git.CheckName(into); err != nil {
		return nil, err
	}
	st, err := from.Status(ctx)
	switch {
	case err != nil:
		return nil, err
	case st.Branch == into:
		return nil, sdk.Errorf(sdk.CodeInvalidArgument,
			"%s is on the target branch, %s; pass the worktree that has your commits as working_dir", from.Path, into)
	case st.Head == "":
		return nil, sdk.Errorf(sdk.CodeNotFound, "%s has no commit yet; make one with git_commit", st.Branch)
	}
	// This is looked at again after the checks. Here it spares them.
	if err := cmp.Or(from.RefuseOperationOn(ctx, into), from.RefuseForeign(claims.Branch(into))); err != nil {
		return nil, err
	}
	work := queue.Entry{
		Worktree: from.Path, SHA: st.Head, Branch: cmp.Or(st.Branch, git.Short(st.Head)),
		Into: into, Strategy: queue.Strategy(args.Strategy),
	}
	return &landRequest{work: work, cleanup: args.Cleanup, from: from, status: st}, nil
}

func (r *landRequest) result(state string) *landResult {
	return &landResult{State: state, Branch: r.work.Branch, IntoBranch: r.work.Into, Strategy: string(r.work.Strategy)}
}

// conclude tidies the worktree of work that has landed, and returns the result.
func (r *landRequest) conclude(ctx context.Context, outcome *queue.Outcome) (*landResult, error) {
	result := r.result(stateLanded)
	if outcome.After == outcome.Before {
		result.State = stateAlreadyLanded
	}
	result.SHA, result.ShortSHA, result.PreviousSHA = outcome.After, git.Short(outcome.After), outcome.Before
	result.Notes, result.overwritten = outcome.Notes, outcome.Saved
	for _, check := range outcome.Checks {
		result.Checks = append(result.Checks, passedCheck{Tool: check.Name, Summary: check.Summary})
	}
	if r.status == nil {
		return result, nil
	}
	result.noteSaved("the target's checkout", outcome.Saved)
	uncommitted := append(r.status.Changed(), r.status.Untracked...)
	if len(uncommitted) > 0 && result.State == stateAlreadyLanded {
		return nil, aboutFiles(codeUncommitted,
			"nothing landed: the target has all of your commits, and only commits land; call git_commit first for %s",
			uncommitted)
	}
	if len(uncommitted) > 0 {
		result.Notes = append(result.Notes, "Not landed, since not committed: "+listing.FirstFew(uncommitted, 20))
	}
	r.finish(ctx, result)
	return result, nil
}

// noteSaved names the ref that has what a landing overwrote in a checkout, if there is one.
func (r *landResult) noteSaved(checkout string, saved *git.Saved) {
	if saved != nil {
		const note = "Files in %s held more than git stores of them, and are saved in %s"
		r.Notes = append(r.Notes, fmt.Sprintf(note, checkout, saved.Ref))
	}
}
