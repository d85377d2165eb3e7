package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/schema"
)

var commitTool = sdk.Tool{
	Name:        "git_commit",
	Description: "Stage and commit all changes, or only paths or patch.",
	Effect:      sdk.Write,
	Lean:        true,
	Core:        true,
	Handler:     writing(commit),
}

type commitArgs struct {
	Message     string   `json:"message,omitempty" desc:"The commit message, which only amend may leave out"`
	Paths       []string `json:"paths,omitempty" desc:"The files, folders or globs to commit; default: all changes"`
	Patch       string   `json:"patch,omitempty" desc:"A unified diff against HEAD, to commit only those hunks"`
	Amend       bool     `json:"amend,omitempty" desc:"Whether to replace the last commit instead of adding one"`
	OtherStaged string   `json:"other_staged" default:"stop" enum:"stop,restage" desc:"What to do if files outside paths are staged: stop, or commit without them and leave them staged"`
	ForceDot    bool     `json:"force_dot,omitempty" desc:"Whether to commit new files whose names begin with a dot"`
	forceChoice
	sideChoice
	where

	// resolutionOnly leaves out the files that were uncommitted before the open operation stopped.
	resolutionOnly bool
}

type commitResult struct {
	SHA          string `json:"sha"`
	ShortSHA     string `json:"short_sha"`
	Message      string `json:"message"`
	FilesChanged int    `json:"files_changed"`
	dotfileGuard
	// NestedSkipped holds untracked repositories, whose files a commit cannot hold.
	NestedSkipped []string `json:"nested_repositories_skipped,omitempty"`
	// SubmodulesSkipped holds those whose pointers stayed, though their checkouts differ.
	SubmodulesSkipped []string `json:"submodules_skipped,omitempty"`
	// PreviousHead is the commit that was amended, which Saved keeps.
	PreviousHead string     `json:"previous_head,omitempty"`
	Saved        *git.Saved `json:"saved,omitempty"`

	branch, summary string
	files           []git.FileStat
}

func (r *commitResult) PlainText() string {
	text := fmt.Sprintf("[%s %s] %s\n%s", r.branch, r.ShortSHA, r.summary, totalsLine(r.files))
	if r.PreviousHead != "" {
		text += "replaces " + git.Short(r.PreviousHead) + ", " + savedLine(r.Saved)
	}
	return text + listLine("left out, as new dotfiles (force_dot commits those not ignored)", r.Skipped) +
		listLine("left out, as nested repositories", r.NestedSkipped) +
		listLine("left out, as submodules with no new commit (name one in paths to record it)", r.SubmodulesSkipped)
}

func commit(ctx context.Context, w *workspace.Workspace, args commitArgs) (*commitResult, error) {
	open := w.InProgress(ctx)
	if err := args.check(open); err != nil {
		return nil, err
	}
	if open.Operation == "" {
		touched := touches{files: true, history: args.Amend && args.Force, branch: true}
		if err := guardShared(ctx, w, args.where, touched); err != nil {
			return nil, err
		}
	}
	if err := args.settle(ctx, w, open); err != nil {
		return nil, err
	}
	result := &commitResult{}
	if args.Amend {
		if err := prepareAmend(ctx, w, &args, result); err != nil {
			return nil, err
		}
		w.Record(ctx, nil)
	}
	makeCommit := commitFiles
	if args.Patch != "" {
		makeCommit = commitPatch
	}
	if err := makeCommit(ctx, w, args, result); err != nil {
		if head, _ := w.Head(ctx); result.Saved != nil && head == result.PreviousHead {
			_ = w.Unsave(ctx, *result.Saved) // it would only be clutter
		}
		return nil, err
	}
	made, _, err := w.Log(ctx, git.LogQuery{Limit: 1})
	if err != nil || len(made) == 0 {
		return nil, cmp.Or(err, error(sdk.Errorf(git.CodeFailed, "a hook has taken the commit back; see git_status")))
	}
	result.SHA, result.ShortSHA, result.Message = made[0].SHA, made[0].ShortSHA, made[0].Message
	result.branch, result.summary = cmp.Or(w.Branch(), "detached HEAD"), made[0].Summary
	comparison, err := w.Introduced(ctx, made[0])
	if err != nil {
		return nil, err
	}
	result.files, err = w.Stat(ctx, comparison)
	result.FilesChanged = len(result.files)
	return result, err
}

func (args commitArgs) check(open workspace.InProgress) error {
	keepsMessage := args.Amend && args.Message == ""
	switch {
	case strings.TrimSpace(args.Message) == "" && !keepsMessage, strings.ContainsRune(args.Message, 0):
		const message = "is required, and must have some text, and no NUL byte"
		return sdk.InvalidArguments([]schema.Violation{{Path: []string{"message"}, Message: message}})
	case args.Patch != "" && len(args.Paths) > 0:
		return sdk.Errorf(sdk.CodeInvalidArgument, "give paths or patch, not both")
	case open.Operation == git.Merge && !args.Amend && args.Patch == "":
		return nil // the commit concludes it
	}
	return open.Refusal()
}

// prepareAmend saves the commit that is to be replaced, and supplies its message if args has none.
func prepareAmend(ctx context.Context, w *workspace.Workspace, args *commitArgs, result *commitResult) error {
	last, err := w.ReadCommit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if !args.Force {
		if err := refuseSharedRewrite(ctx, w, w.Branch(), git.Span{Tip: last.SHA, Bases: last.Parents}); err != nil {
			return err
		}
	}
	args.Message = cmp.Or(args.Message, last.Message)
	result.PreviousHead = last.SHA
	result.Saved, err = w.SaveCommit(ctx, last.SHA)
	return err
}

func commitFiles(ctx context.Context, w *workspace.Workspace, args commitArgs, result *commitResult) error {
	plan, err := planCommit(ctx, w, args)
	if err != nil {
		return err
	}
	result.dotfileGuard = plan.guard
	result.NestedSkipped, result.SubmodulesSkipped = plan.chosen.Nested, plan.submodulesSkipped
	return plan.carryOut(ctx, w, func() error { return plan.commit(ctx, w, args.Message) })
}
