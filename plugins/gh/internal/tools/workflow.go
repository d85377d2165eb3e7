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

type workflow struct {
	ID        int64           `json:"id"`
	Name      string          `json:"name"`
	Path      string          `json:"path"`
	State     string          `json:"state"`
	LatestRun json.RawMessage `json:"latest_run"`
}

func (w workflow) PlainText() string { return row(w.id(), w.Name, w.Path, w.State) }

func (w workflow) id() string { return strconv.FormatInt(w.ID, 10) }

func workflowList(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	found, err := fetchWorkflows(ctx, s, args)
	return firstItems[workflow](found, args.Limit), err
}

func fetchWorkflows(ctx context.Context, s *sdk.Session, args listArgs) ([]json.RawMessage, error) {
	const fields = "id,name,path,state"
	found, err := args.fetch(ctx, s, "workflow", fields, "--all")
	if !ghcli.TooOld(err) {
		return found, err
	}
	repo, err := args.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	listing := ghcli.Listing{Path: "actions/workflows", Items: ".workflows | map({" + fields + "})"}
	return repo.List(ctx, s, listing, args.wanted())
}

type workflowViewArgs struct {
	NameOrID string `json:"name_or_id" min:"1" desc:"Name, file name or id"`
	repoArg
}

func workflowView(ctx context.Context, s *sdk.Session, args workflowViewArgs) (workflow, error) {
	w, err := findWorkflow(ctx, s, args.repoArg, args.NameOrID)
	if err != nil {
		return w, err
	}
	latest := runListArgs{Workflow: w.id(), listArgs: listArgs{Limit: 1, repoArg: args.repoArg}}
	runs, err := fetchRuns(ctx, s, latest, "--all")
	if len(runs) > 0 {
		w.LatestRun = runs[0]
	}
	return w, err
}

// findWorkflow picks from the list, since `gh workflow view` prints no JSON.
func findWorkflow(ctx context.Context, s *sdk.Session, repo repoArg, nameOrID string) (workflow, error) {
	all, err := fetchWorkflows(ctx, s, listArgs{Limit: 1000, repoArg: repo})
	if err != nil {
		return workflow{}, err
	}
	var found workflow
	var paths []string
	for _, raw := range all {
		var w workflow
		if err := json.Unmarshal(raw, &w); err != nil {
			return workflow{}, sdk.Errorf(ghcli.CodeFailed, "gh listed a workflow in an unknown form: %w", err)
		}
		if strings.EqualFold(w.Name, nameOrID) || slices.Contains([]string{w.id(), w.Path, path.Base(w.Path)}, nameOrID) {
			found, paths = w, append(paths, w.Path)
		}
	}
	switch name := clip.Line(nameOrID, 200); {
	case len(paths) == 0:
		return found, sdk.Errorf(ghcli.CodeNotFound, "there is no workflow %q; gh_workflow_list names them", name)
	case len(paths) > 1:
		const message = "several workflows are named %q; give one of %s"
		return found, sdk.Errorf(sdk.CodeInvalidArgument, message, name, strings.Join(paths, ", "))
	}
	return found, nil
}
