// Package tools holds the tools of the recipe plugin.
package tools

import (
	"context"
	"os"
	"path/filepath"

	"github.com/lds/lds/plugins/recipe/internal/book"
	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/plugins/recipe/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/starter"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
)

// A kitchen is what the tools share for the life of the process.
type kitchen struct {
	loader just.Loader
	runner runs.Runner
}

// Plugin returns the recipe plugin.
func Plugin() sdk.Plugin {
	k := &kitchen{}
	return sdk.Plugin{
		Name: "recipe",
		Instructions: "Check edits with run_tests and run_lint (if they are missing, the user can run `lds init`), or with an allowed recipe: recipe_list, recipe_run. " +
			"In a worktree, pass it as working_dir. For a long run pass background, then call recipe_logs.",
		Tools:        []sdk.Tool{k.listTool(), k.runTool(), logsTool(), cancelTool()},
		ProjectTools: k.projectTools,
		Inspect:      k.inspect,
		Commands:     []sdk.Command{dirs.Command(), starter.Command()},
		Config:       []sdk.ConfigTable{dirs.Recipes, dirs.Paths},
		Env:          []string{dirs.EnvVar},
		Reserved:     dirs.Configured,
		Programs:     []sdk.Program{{Name: "just", Hint: "recipes need it: https://just.systems", Optional: true}},
	}
}

// projectTools returns run_tests and run_lint, then the recipes that are tools.
func (k *kitchen) projectTools(ctx context.Context, s *sdk.Session) (sdk.ProjectTools, error) {
	root := place{s, s.Root}
	config, b := targets.Load(root.configs()), k.open(ctx, root)
	recipes, problems := k.recipeTools(b)
	offer := sdk.ProjectTools{
		Tools:    append(k.checkTools(config), recipes...),
		Files:    append(root.configs(), b.Watched...),
		Volatile: b.Volatile(),
		Problems: append(append(config.Problems, b.Problems()...), problems...),
	}
	// Installing or upgrading just can mend a justfile.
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

func (k *kitchen) open(ctx context.Context, at place) *book.Book {
	return book.Open(ctx, at.session, &k.loader, at.projects()...)
}
