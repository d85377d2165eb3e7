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
	return ghcli.JSON[json.RawMessage](
		ctx,
		s,
		args.view("name,owner,defaultBranchRef,nameWithOwner,description,url,isPrivate,isArchived,isFork")...)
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
