// Package tools holds the tools of the recipe plugin.
//
// An argument may have 127 KiB, a justfile 4 MiB and .safe-dev.toml 1 MiB.
package tools

import (
	"context"
	"os"
	"path/filepath"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/allowed"
	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/plugins/recipe/internal/starter"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
)

// A service holds what the tools share for the life of the process.
type service struct {
	loader just.Loader
	runner runs.Runner
}

// Plugin returns the recipe plugin.
func Plugin() sdk.Plugin {
	sv := &service{runner: runs.Runner{LogsTool: "recipe_logs", StopTool: "recipe_cancel"}}
	return sdk.Plugin{
		Name:         "recipe",
		Instructions: instructions,
		Tools:        []sdk.Tool{sv.listTool(), sv.runTool(), sv.logsTool(), sv.cancelTool()},
		ProjectTools: sv.projectTools,
		OwnerEnded:   sv.runner.EndOwner,
		Checker:      checker{sv},
		Inspect:      sv.inspect,
		Commands:     []sdk.Command{dirs.Command(), starter.Command()},
		Config:       []sdk.ConfigTable{dirs.Recipes, dirs.Paths},
		Env:          []string{dirs.EnvVar},
		Reserved:     dirs.Configured,
		Programs: []sdk.Program{
			{Name: "just", Hint: "recipes need it: https://just.systems", Optional: true, MinVersion: "1.35"},
		},
	}
}

const instructions = "Check edits with run_tests and run_lint (if they are missing, the user can run `lds init`), " +
	"or with an allowed recipe: recipe_run. In a worktree, pass it as working_dir. " +
	"For a long run pass background, then call recipe_logs."

// projectTools returns the tools of .safe-dev.toml, then the recipes that are tools.
func (sv *service) projectTools(ctx context.Context, s *sdk.Session) (sdk.ProjectTools, error) {
	root := place{s, s.Root}
	config, b := targets.Load(root.configs()), sv.open(ctx, root)
	recipes, problems := sv.recipeTools(b)
	offer := sdk.ProjectTools{
		Tools:    append(sv.checkTools(config), recipes...),
		Files:    append(root.configs(), b.Watched...),
		Volatile: b.Volatile(),
		Problems: append(append(config.Problems, b.Problems()...), problems...),
	}
	// Installing or upgrading just can fix a justfile.
	if len(b.Problems()) > 0 {
		offer.Volatile = true
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(dir) {
				offer.Files = append(offer.Files, filepath.Join(dir, "just"))
			}
		}
	}
	return offer, nil
}

func (sv *service) open(ctx context.Context, at place) *allowed.Recipes {
	return allowed.Open(ctx, at.session, &sv.loader, at.projects()...)
}
