package tools

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/plugins/gh/internal/remotes"
	"github.com/lds/lds/sdk"
)

// targeted is what the arguments of every tool are: they may name a repository.
type targeted interface{ target() repoArg }

func (r repoArg) target() repoArg { return r }

// repositoryFacts are what GitHub says of a repository that is not plainly the project's.
type repositoryFacts struct {
	URL       string
	IsPrivate *bool
}

// outsider returns the facts of the repository that a call is for, or nil if that is one of the project's.
func (r repoArg) outsider(ctx context.Context, s *sdk.Session) (*repositoryFacts, error) {
	dir := remotes.ProjectDir(s)
	chosenByUser := os.Getenv("GH_REPO")
	if r.Repo == "" && (dir == s.Root || chosenByUser != "") || r.Repo != "" && strings.EqualFold(r.Repo, chosenByUser) {
		return nil, nil
	}
	all, err := remotes.Of(ctx, s, dir)
	if err != nil ||
		slices.ContainsFunc(all, func(own remotes.Remote) bool { return own.Is(remotes.DefaultHost(), r.Repo) }) {
		return nil, err
	}
	facts, err := ghcli.JSON[repositoryFacts](ctx, s, r.view("url,isPrivate")...)
	if err != nil {
		return nil, err
	}
	found := remotes.Parse(facts.URL)
	if slices.ContainsFunc(all, func(own remotes.Remote) bool { return own.Is(found.Host, found.Name) }) {
		return nil, nil
	}
	return &facts, nil
}

// checkRead asks before it reads a private repository that is not the project's. The user's token can often read many.
func (r repoArg) checkRead(ctx context.Context, s *sdk.Session) error {
	other, err := r.outsider(ctx, s)
	if err != nil || other == nil || other.IsPrivate != nil && !*other.IsPrivate {
		return err
	}
	return remotes.AskToRead(ctx, s, other.URL)
}

// checkWrite refuses a repository that is not the project's. A post there could carry the project's files away.
func (r repoArg) checkWrite(ctx context.Context, s *sdk.Session) error {
	other, err := r.outsider(ctx, s)
	if err != nil || other == nil {
		return err
	}
	return remotes.NotOwn(other.URL)
}

// checkSearch refuses text for GitHub's search that would widen it beyond the one repository.
func checkSearch(texts ...string) error {
	widens := regexp.MustCompile(`(?i)(^|[^\w-])(repo|org|user|owner):`)
	for _, text := range texts {
		if widens.MatchString(text) || closesOuterGroup(text) {
			return sdk.Errorf(sdk.CodeInvalidArgument, "a search stays in one repository: give repo, leave out "+
				"repo:, org:, user: and owner:, and close only the parentheses that the search opens")
		}
	}
	return nil
}

// closesOuterGroup reports whether text closes a parenthesis that it has not opened. gh puts a search inside a pair.
func closesOuterGroup(text string) bool {
	depth := 0
	for i, part := range strings.Split(text, `"`) {
		for _, c := range part {
			switch isQuoted := i%2 == 1; {
			case c == '(' && !isQuoted:
				depth++
			case c == ')' && !isQuoted:
				depth--
			}
			if depth < 0 {
				return true
			}
		}
	}
	return false
}

// checkPathPart refuses a name that an old gh would put into an API path as it is, and that would lead elsewhere.
func checkPathPart(argument, value string) error {
	if strings.Contains(value, "../") || strings.Contains(strings.ToLower(value), "%2e") {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s must be a name, not a path with ..", argument)
	}
	return nil
}
