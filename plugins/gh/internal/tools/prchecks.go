package tools

import (
	"context"
	"strconv"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

// A check is a CI check of a pull request.
type check struct {
	Name, Bucket, Link string
	RunID              int64 `json:"run_id"`
}

// PlainText says where to learn more only of a check that has failed.
func (c check) PlainText() string {
	switch {
	case c.Bucket != "fail":
		return row(c.Bucket, c.Name)
	case c.RunID != 0:
		return row(c.Bucket, c.Name, "run_id "+strconv.FormatInt(c.RunID, 10))
	}
	return row(c.Bucket, c.Name, c.Link)
}

// addRunID is a jq filter that adds the id that the gh_run_* tools need, which only the link holds.
const addRunID = `map(. + ([.link | capture("/actions/runs/(?<run_id>[0-9]+)") | .run_id |= tonumber][0] // {}))`

// checksOfRollup is a jq filter that makes the JSON of `gh pr checks` from that
// of `gh pr view`. Of a check that ran twice, it keeps the later run.
const checksOfRollup = `.statusCheckRollup // []
	| group_by([.name, .context, .workflowName])
	| map(max_by(.startedAt) | {
		name: (.name // .context),
		state: (.state // if .status == "COMPLETED" then .conclusion else .status end),
		link: (.detailsUrl // .targetUrl // ""),
		workflow: (.workflowName // ""),
		description: ""
	} | .bucket = ({
		SUCCESS: "pass", SKIPPED: "skipping", NEUTRAL: "skipping", CANCELLED: "cancel",
		ERROR: "fail", FAILURE: "fail", TIMED_OUT: "fail", ACTION_REQUIRED: "fail"
	}[.state] // "pending"))`

func prChecks(ctx context.Context, s *sdk.Session, args numberArgs) (items[check], error) {
	argv := args.command("pr checks", "--json=name,state,bucket,link,workflow,description", "--jq="+addRunID)
	checks, err := ghcli.JSON[items[check]](ctx, s, argv...)
	switch {
	case ghcli.Said(err, "no checks reported"):
		return nil, nil
	case ghcli.TooOld(err):
		argv = args.command("pr view", "--json=statusCheckRollup", "--jq="+checksOfRollup+" | "+addRunID)
		return ghcli.JSON[items[check]](ctx, s, argv...)
	}
	return checks, err
}
