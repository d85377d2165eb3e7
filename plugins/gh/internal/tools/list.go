package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type listArgs struct {
	Limit int `json:"limit" default:"30" min:"1" max:"1000" desc:"Most items"`
	repoArg
}

// wanted is one more than the limit, to learn whether more exist.
func (l listArgs) wanted() int { return l.Limit + 1 }

// fetch runs the list command of a noun such as "pr".
func (l listArgs) fetch(
	ctx context.Context, s *sdk.Session, noun, fields string, filters ...string,
) ([]json.RawMessage, error) {
	argv := l.command(noun+" list", "--json="+fields, "--limit="+strconv.Itoa(l.wanted()))
	return ghcli.JSON[[]json.RawMessage](ctx, s, append(argv, filters...)...)
}

// firstItems returns a list of at most limit items, each a T, with a note if more were found.
func firstItems[T sdk.PlainTexter](found []json.RawMessage, limit int) sdk.Noted {
	if len(found) <= limit {
		return sdk.Noted{Value: items[T](found)}
	}
	return sdk.Noted{
		Value: items[T](found[:limit]),
		Note:  fmt.Sprintf("More exist beyond these %d. Raise limit, or narrow the list.", limit),
	}
}

type listKindArgs struct {
	Kind   string `json:"kind" enum:"pr,issue,run,release" desc:"What to list"`
	State  string `json:"state,omitempty" desc:"open (default), closed, merged or all; of runs, such as failure"`
	Branch string `json:"branch,omitempty" desc:"Of a pr or run"`
	Search string `json:"search,omitempty" desc:"GitHub search syntax; pr or issue"`
	listArgs
}

// listKind does the job of the other list tools in the code profile.
func listKind(ctx context.Context, s *sdk.Session, args listKindArgs) (sdk.Noted, error) {
	if err := args.check(); err != nil {
		return sdk.Noted{}, err
	}
	state, filters := cmp.Or(args.State, "open"), topicFilters{Search: args.Search}
	switch args.Kind {
	case "pr":
		return prList(ctx, s, prListArgs{State: state, Branch: args.Branch, topicFilters: filters, listArgs: args.listArgs})
	case "issue":
		return issueList(ctx, s, issueListArgs{State: state, topicFilters: filters, listArgs: args.listArgs})
	case "run":
		runs := runListArgs{Branch: args.Branch, listArgs: args.listArgs}
		if args.State != "all" {
			runs.Status = args.State
		}
		return runList(ctx, s, runs)
	}
	return releaseList(ctx, s, args.listArgs)
}

// check refuses a filter that the kind lacks, since ignoring it would give a wrong answer.
func (args listKindArgs) check() error {
	var unused string
	switch {
	case args.Search != "" && args.Kind != "pr" && args.Kind != "issue":
		unused = "search"
	case args.Branch != "" && args.Kind != "pr" && args.Kind != "run":
		unused = "branch"
	case args.State != "" && args.State != "all" && args.Kind == "release":
		unused = "state"
	default:
		return nil
	}
	return sdk.Errorf(sdk.CodeInvalidArgument, "kind %s cannot be filtered by %s; leave that out", args.Kind, unused)
}
