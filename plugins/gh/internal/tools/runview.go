package tools

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type runArgs struct {
	RunID int64 `json:"run_id" min:"1" desc:"From a list of runs or checks"`
	repoArg
}

func (r runArgs) view(what string) []string {
	return r.command("run view", what, strconv.FormatInt(r.RunID, 10))
}

func runView(ctx context.Context, s *sdk.Session, args runArgs) (json.RawMessage, error) {
	const fields = runFields + ",name,updatedAt,jobs"
	run, err := ghcli.JSON[json.RawMessage](ctx, s, args.view("--json="+fields+",attempt")...)
	if ghcli.TooOld(err) {
		return ghcli.JSON[json.RawMessage](ctx, s, args.view("--json="+fields)...)
	}
	return run, err
}

func runJobs(ctx context.Context, s *sdk.Session, args runArgs) ([]json.RawMessage, error) {
	run, err := ghcli.JSON[struct{ Jobs []json.RawMessage }](ctx, s, args.view("--json=jobs")...)
	return run.Jobs, err
}
