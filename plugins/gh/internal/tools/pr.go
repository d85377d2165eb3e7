package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type prListArgs struct {
	State  string `json:"state" default:"open" enum:"open,closed,merged,all"`
	Branch string `json:"branch,omitempty" desc:"Head branch"`
	Base   string `json:"base,omitempty"`
	topicFilters
	listArgs
}

func prList(ctx context.Context, s *sdk.Session, args prListArgs) (sdk.Noted, error) {
	filters := slices.Concat(flag("state", args.State), flag("head", args.Branch), flag("base", args.Base), args.flags())
	return args.list(ctx, s, "pr", "number,title,state,author,isDraft,headRefName,baseRefName,updatedAt", filters...)
}

type prViewArgs struct {
	numberArgs
	Comments bool `json:"comments,omitempty"`
	Reviews  bool `json:"reviews,omitempty" desc:"Include reviews and their line comments"`
}

func prView(ctx context.Context, s *sdk.Session, args prViewArgs) (map[string]json.RawMessage, error) {
	fields := "number,title,state,author,body,baseRefName,headRefName,url,headRefOid,isDraft,labels,mergeable,reviewDecision,createdAt,updatedAt"
	if args.Comments {
		fields += ",comments"
	}
	if args.Reviews {
		fields += ",reviews"
	}
	pr, err := ghcli.JSON[map[string]json.RawMessage](ctx, s, args.command("pr view", "--json="+fields)...)
	if err != nil || !args.Reviews {
		return pr, err
	}
	if pr["reviewComments"], err = lineComments(ctx, s, pr["url"]); err != nil {
		delete(pr, "reviewComments")
		pr["reviewCommentsError"], _ = sdk.Marshal(err.Error())
	}
	return pr, nil
}

// lineComments returns the comments that reviewers left on lines of the diff,
// which `gh pr view` lacks. The pull request's own URL says where to ask.
func lineComments(ctx context.Context, s *sdk.Session, prURL json.RawMessage) (json.RawMessage, error) {
	var address string
	_ = json.Unmarshal(prURL, &address) // anything else fails the next check
	parts := strings.Split(address, "/")
	if len(parts) != 7 {
		return nil, fmt.Errorf("%q is not the address of a pull request", address)
	}
	host, owner, name, number := parts[2], parts[3], parts[4], parts[6]
	out, err := ghcli.Output(ctx, s, "api", "--method=GET", "--hostname="+host, "--paginate",
		"--jq=.[] | {id, inReplyTo: .in_reply_to_id, author: .user.login, path, line: (.line // .original_line), body}",
		fmt.Sprintf("repos/%s/%s/pulls/%s/comments?per_page=100", owner, name, number))
	if err != nil {
		return nil, err
	}
	return json.RawMessage("[" + strings.ReplaceAll(strings.TrimSpace(out), "\n", ",") + "]"), nil
}

func prChecks(ctx context.Context, s *sdk.Session, args numberArgs) ([]json.RawMessage, error) {
	// The filter adds the id that the gh_run_* tools need, which only the link holds.
	const addRunID = `map(. + ([.link | capture("/actions/runs/(?<run_id>[0-9]+)") | .run_id |= tonumber][0] // {}))`
	checks, err := ghcli.JSON[[]json.RawMessage](
		ctx,
		s,
		args.command("pr checks", "--json=name,state,bucket,link,workflow,description", "--jq="+addRunID)...)
	if ghcli.Said(err, "no checks reported") {
		return nil, nil
	}
	return checks, err
}
