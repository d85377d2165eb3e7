package tools

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const workflowFields = "id,name,path,state"

func workflowList(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	return args.list(ctx, s, "workflow", workflowFields, "--all")
}

type workflowViewArgs struct {
	NameOrID string `json:"name_or_id" min:"1" desc:"Name, file name or id"`
	repoArg
}

type workflow struct {
	ID        int64           `json:"id"`
	Name      string          `json:"name"`
	Path      string          `json:"path"`
	State     string          `json:"state"`
	LatestRun json.RawMessage `json:"latest_run"`
}

// workflowView picks from the list, since `gh workflow view` prints no JSON.
func workflowView(ctx context.Context, s *sdk.Session, args workflowViewArgs) (*workflow, error) {
	all, err := ghcli.JSON[[]workflow](
		ctx,
		s,
		args.command("workflow list", "--all", "--limit=1000", "--json="+workflowFields)...)
	if err != nil {
		return nil, err
	}
	var paths []string
	found := slices.DeleteFunc(all, func(w workflow) bool {
		match := strings.EqualFold(w.Name, args.NameOrID) ||
			slices.Contains([]string{strconv.FormatInt(w.ID, 10), w.Path, path.Base(w.Path)}, args.NameOrID)
		if match {
			paths = append(paths, w.Path)
		}
		return !match
	})
	switch name := clip.Line(args.NameOrID, 200); {
	case len(found) == 0:
		return nil, sdk.Errorf(ghcli.CodeNotFound, "there is no workflow %q; gh_workflow_list names them", name)
	case len(found) > 1:
		return nil, sdk.Errorf(
			sdk.CodeInvalidArgument,
			"several workflows are named %q; give one of %s",
			name,
			strings.Join(paths, ", "),
		)
	}
	w := &found[0]
	runs, err := ghcli.JSON[[]json.RawMessage](
		ctx,
		s,
		args.command("run list", "--all", "--limit=1", "--json="+runFields, "--workflow="+strconv.FormatInt(w.ID, 10))...)
	if len(runs) > 0 {
		w.LatestRun = runs[0]
	}
	return w, err
}
