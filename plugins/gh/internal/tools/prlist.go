package tools

import (
	"context"
	"slices"
	"strconv"

	"github.com/lds/lds/sdk"
)

type prListArgs struct {
	State  string `json:"state" default:"open" enum:"open,closed,merged,all" desc:"Which ones"`
	Branch string `json:"branch,omitempty" desc:"Head branch"`
	Base   string `json:"base,omitempty" desc:"Target branch"`
	topicFilters
	listArgs
}

// A prRow is a pull request in a list.
type prRow struct {
	Number                    int
	Title, State, HeadRefName string
	Author                    user
	IsDraft                   bool
}

func (p prRow) PlainText() string {
	return row(strconv.Itoa(p.Number), p.Title, p.HeadRefName, p.state(), p.Author.Login)
}

func (p prRow) state() string {
	if p.IsDraft && p.State == "OPEN" {
		return "DRAFT"
	}
	return p.State
}

func prList(ctx context.Context, s *sdk.Session, args prListArgs) (sdk.Noted, error) {
	const fields = "number,title,state,author,isDraft,headRefName,baseRefName,updatedAt"
	filters := slices.Concat(flag("state", args.State), flag("head", args.Branch), flag("base", args.Base), args.flags())
	found, err := args.fetch(ctx, s, "pr", fields, filters...)
	return firstItems[prRow](found, args.Limit), err
}
