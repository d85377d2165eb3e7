package tools

import (
	"context"
	"encoding/json"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type issueListArgs struct {
	State string `json:"state" default:"open" enum:"open,closed,all"`
	topicFilters
	listArgs
}

func issueList(ctx context.Context, s *sdk.Session, args issueListArgs) (sdk.Noted, error) {
	return args.list(
		ctx,
		s,
		"issue",
		"number,title,state,author,labels,updatedAt",
		append(flag("state", args.State), args.flags()...)...)
}

type issueViewArgs struct {
	numberArgs
	Comments bool `json:"comments,omitempty"`
}

func issueView(ctx context.Context, s *sdk.Session, args issueViewArgs) (json.RawMessage, error) {
	fields := "number,title,state,author,body,url,labels,assignees,createdAt,updatedAt"
	if args.Comments {
		fields += ",comments"
	}
	return ghcli.JSON[json.RawMessage](ctx, s, args.command("issue view", "--json="+fields)...)
}
