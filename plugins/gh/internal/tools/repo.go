package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

func repoView(ctx context.Context, s *sdk.Session, args repoArg) (json.RawMessage, error) {
	const fields = "name,owner,defaultBranchRef,nameWithOwner,description,url,isPrivate,isArchived,isFork"
	return ghcli.JSON[json.RawMessage](ctx, s, args.view(fields)...)
}

// resolve asks gh which repository is meant, for a request to the API.
func (r repoArg) resolve(ctx context.Context, s *sdk.Session) (ghcli.Repository, error) {
	repo, err := ghcli.JSON[struct{ URL string }](ctx, s, r.view("url")...)
	if err != nil {
		return ghcli.Repository{}, err
	}
	return ghcli.RepositoryOf(repo.URL)
}

// view returns the arguments of `gh repo view`, the one command that has no
// --repo and does not read GH_REPO.
func (r repoArg) view(fields string) []string {
	argv := []string{"repo", "view", "--json=" + fields}
	if repo := cmp.Or(r.Repo, os.Getenv("GH_REPO")); repo != "" {
		argv = append(argv, "--", repo)
	}
	return argv
}
