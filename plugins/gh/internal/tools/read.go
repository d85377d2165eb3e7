package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/lds/lds/sdk"
)

// readArgs are those of gh_read, which does the job of all the reading tools.
type readArgs struct {
	Kind   string `json:"kind" enum:"pr,files,diff,issue,run,release" desc:"files and diff are a pr's"`
	Number int    `json:"number,omitempty" min:"1" desc:"The one to show; of a run, its failures"`
	Path   string `json:"path,omitempty" desc:"One file of a diff"`
	State  string `json:"state,omitempty" desc:"open (default), closed, merged or all; of runs, such as failure"`
	Branch string `json:"branch,omitempty" desc:"Of a pr or run"`
	Search string `json:"search,omitempty" desc:"GitHub search syntax"`
	Limit  int    `json:"limit" default:"30" min:"1" max:"1000" desc:"Most items, or log lines"`
	repoArg
}

func read(ctx context.Context, s *sdk.Session, args readArgs) (sdk.Noted, error) {
	if err := args.check(); err != nil {
		return sdk.Noted{}, err
	}
	if args.Number == 0 {
		return args.list(ctx, s)
	}
	return args.show(ctx, s)
}

// check refuses an argument that does not apply, since ignoring it would give a wrong answer.
func (args readArgs) check() error {
	kindIs := func(kinds ...string) bool { return slices.Contains(kinds, args.Kind) }
	isList := args.Number == 0
	var problem string
	switch {
	case isList && kindIs("files", "diff"):
		problem = "needs the number of a pull request"
	case !isList && kindIs("release"):
		problem = "can only be listed; leave number out"
	case !isList && args.State+args.Branch+args.Search != "":
		problem = "takes state, branch and search only for a list; leave those or number out"
	case args.Path != "" && !kindIs("diff"):
		problem = "takes no path; that is for the kind diff"
	case args.Search != "" && !kindIs("pr", "issue"):
		problem = "cannot be filtered by search; leave that out"
	case args.Branch != "" && !kindIs("pr", "run"):
		problem = "cannot be filtered by branch; leave that out"
	case args.State != "" && args.State != "all" && kindIs("release"):
		problem = "cannot be filtered by state; leave that out"
	default:
		return nil
	}
	return sdk.Errorf(sdk.CodeInvalidArgument, "the kind %s %s", args.Kind, problem)
}

func (args readArgs) list(ctx context.Context, s *sdk.Session) (sdk.Noted, error) {
	page := listArgs{Limit: args.Limit, repoArg: args.repoArg}
	state, filters := cmp.Or(args.State, "open"), topicFilters{Search: args.Search}
	switch args.Kind {
	case "pr":
		return prList(ctx, s, prListArgs{State: state, Branch: args.Branch, topicFilters: filters, listArgs: page})
	case "issue":
		return issueList(ctx, s, issueListArgs{State: state, topicFilters: filters, listArgs: page})
	case "run":
		runs := runListArgs{Branch: args.Branch, listArgs: page}
		if args.State != "all" {
			runs.Status = args.State
		}
		return runList(ctx, s, runs)
	}
	return releaseList(ctx, s, page)
}

func (args readArgs) show(ctx context.Context, s *sdk.Session) (result sdk.Noted, err error) {
	one := numberArgs{Number: args.Number, repoArg: args.repoArg}
	switch args.Kind {
	case "pr":
		result.Value, err = prView(ctx, s, prViewArgs{numberArgs: one, Comments: true, Reviews: true, Checks: true})
	case "issue":
		result.Value, err = issueView(ctx, s, issueViewArgs{numberArgs: one, Comments: true})
	case "run":
		run := runArgs{RunID: int64(args.Number), repoArg: args.repoArg}
		result.Value, err = runLogFailed(ctx, s, logArgs{runArgs: run, TailLines: args.Limit})
	default:
		return prDiff(ctx, s, prDiffArgs{numberArgs: one, Files: args.Kind == "files", Path: args.Path})
	}
	return result, err
}
