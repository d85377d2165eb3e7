package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const runFields = "databaseId,status,conclusion,workflowName,displayTitle,headBranch,headSha,event,createdAt,url"

type runListArgs struct {
	Branch   string `json:"branch,omitempty" desc:"The branch that it ran on"`
	Workflow string `json:"workflow,omitempty" desc:"Name, file name or id"`
	Status   string `json:"status,omitempty" desc:"Such as in_progress, success or failure"`
	Author   string `json:"author,omitempty" desc:"Login of who set it off"`
	Event    string `json:"event,omitempty" desc:"Such as push or pull_request"`
	Commit   string `json:"commit,omitempty" desc:"Full SHA"`
	listArgs
}

// A runRow is an Actions run in a list.
type runRow struct {
	DatabaseID                             int64
	Status, Conclusion                     string
	WorkflowName, DisplayTitle, HeadBranch string
	CreatedAt                              string
}

func (r runRow) PlainText() string {
	id := strconv.FormatInt(r.DatabaseID, 10)
	return row(id, cmp.Or(r.Conclusion, r.Status), r.WorkflowName, r.HeadBranch, r.DisplayTitle, day(r.CreatedAt))
}

func runList(ctx context.Context, s *sdk.Session, args runListArgs) (sdk.Noted, error) {
	found, err := fetchRuns(ctx, s, args)
	return firstItems[runRow](found, args.Limit), err
}

func fetchRuns(ctx context.Context, s *sdk.Session, args runListArgs, flags ...string) ([]json.RawMessage, error) {
	if err := checkPathPart("workflow", args.Workflow); err != nil {
		return nil, err
	}
	flags = slices.Concat(flags, flag("branch", args.Branch), flag("workflow", args.Workflow),
		flag("status", args.Status), flag("user", args.Author), flag("event", args.Event), flag("commit", args.Commit))
	found, err := args.fetch(ctx, s, "run", runFields, flags...)
	if ghcli.TooOld(err) {
		return runsFromAPI(ctx, s, args)
	}
	return found, err
}

// runStatuses are the values by which the API filters. It answers any other with no runs.
const runStatuses = "queued completed in_progress requested waiting pending action_required cancelled failure " +
	"neutral skipped stale startup_failure success timed_out"

func runsFromAPI(ctx context.Context, s *sdk.Session, args runListArgs) ([]json.RawMessage, error) {
	if args.Status != "" && !slices.Contains(strings.Fields(runStatuses), args.Status) {
		const message = "%q is no status of a run; give one of: %s"
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, message, clip.Line(args.Status, 100), runStatuses)
	}
	repo, err := args.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	listing := ghcli.Listing{
		Path: "actions/runs",
		Query: url.Values{
			"branch": {args.Branch}, "status": {args.Status}, "actor": {args.Author},
			"event": {args.Event}, "head_sha": {args.Commit},
		},
		Items: `.workflow_runs | map({databaseId: .id, status, conclusion: (.conclusion // ""), workflowName: .name,
			displayTitle: .display_title, headBranch: .head_branch, headSha: .head_sha, event, createdAt: .created_at,
			url: .html_url})`,
	}
	if args.Workflow != "" {
		w, err := findWorkflow(ctx, s, args.repoArg, args.Workflow)
		if err != nil {
			return nil, err
		}
		listing.Path = "actions/workflows/" + w.id() + "/runs"
	}
	return repo.List(ctx, s, listing, args.wanted())
}
