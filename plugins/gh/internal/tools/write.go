package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/plugins/gh/internal/remotes"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// The pattern of Head admits no URL, which gh would follow in its search for an existing pull request.
type prCreateArgs struct {
	Title string `json:"title" min:"1" max:"256" desc:"One line"`
	Body  string `json:"body,omitempty" max:"65536" desc:"Markdown"`
	Head  string `json:"head" pattern:"^([\\w-]+:)?[^\\s:/-][^\\s:]*$" desc:"The pushed branch; USER:BRANCH in a fork"`
	Base  string `json:"base,omitempty" pattern:"^([^\\s:/-][^\\s:]*)?$" desc:"Target; default: the default branch"`
	Draft bool   `json:"draft,omitempty" desc:"Open it as a draft"`
	repoArg
}

type commentArgs struct {
	numberArgs
	Body string `json:"body" min:"1" max:"65536" desc:"Markdown"`
}

// posted is the result of a tool that writes.
type posted struct {
	URL string `json:"url"`
}

func (p posted) PlainText() string { return p.URL + "\n" }

func prCreate(ctx context.Context, s *sdk.Session, args prCreateArgs) (posted, error) {
	if strings.TrimSpace(args.Title) == "" || strings.ContainsAny(args.Title, "\r\n") {
		return posted{}, sdk.Errorf(sdk.CodeInvalidArgument, "title must be one line, with some text")
	}
	// With --head, gh neither pushes nor forks.
	flags := slices.Concat(flag("title", args.Title), flag("head", args.Head), flag("base", args.Base))
	if args.Draft {
		flags = append(flags, "--draft")
	}
	if err := args.askToPost(ctx, s, "open the pull request "+strconv.Quote(args.Title)); err != nil {
		return posted{}, err
	}
	url, err := ghcli.Post(ctx, s, args.Body, args.command("pr create", flags...)...)
	return posted{url}, err
}

func prComment(ctx context.Context, s *sdk.Session, args commentArgs) (posted, error) {
	return args.post(ctx, s, "pr comment")
}

func issueComment(ctx context.Context, s *sdk.Session, args commentArgs) (posted, error) {
	return args.post(ctx, s, "issue comment")
}

func (args commentArgs) post(ctx context.Context, s *sdk.Session, subcommand string) (posted, error) {
	if strings.TrimSpace(args.Body) == "" {
		return posted{}, sdk.Errorf(sdk.CodeInvalidArgument, "body must have some text")
	}
	what := fmt.Sprintf("comment %q on #%d", clip.Line(args.Body, 200), args.Number)
	if err := args.askToPost(ctx, s, what); err != nil {
		return posted{}, err
	}
	url, err := ghcli.Post(ctx, s, args.Body, args.command(subcommand)...)
	return posted{url}, err
}

// askToPost returns nil if the user's config or an answer lets the agent post to the repository.
func (r repoArg) askToPost(ctx context.Context, s *sdk.Session, first string) error {
	if config.Get(s.Settings).AllowWrite {
		return nil
	}
	repo, err := ghcli.JSON[repositoryFacts](ctx, s, r.view("url")...)
	if err != nil {
		return err
	}
	return remotes.AskToPost(ctx, s, repo.URL, first)
}
