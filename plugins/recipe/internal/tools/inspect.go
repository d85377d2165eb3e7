package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/allowed"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
)

func (sv *service) inspect(ctx context.Context, s *sdk.Session) sdk.Inspection {
	root := place{s, s.Root}
	b := sv.open(ctx, root)
	found := sdk.Inspection{Info: []string{
		"global_recipe_dirs: " + cmp.Or(strings.Join(allowed.GlobalPlaces(s), ", "), "(default)"),
		"justfiles:",
	}}
	for _, file := range b.Justfiles {
		label := "Global"
		if file.Level == allowed.Project {
			label = "Project"
		}
		found.Info = append(found.Info, fmt.Sprintf("  - %s: %s", label, file.Path))
	}

	entries, problems := b.Entries(), b.Problems()
	for _, entry := range entries {
		if _, err := entry.Contract(); err != nil {
			problems = append(problems, err.Error())
		}
	}
	found.Checks = append(found.Checks,
		verdict("recipes", problems, fmt.Sprintf("justfiles: %d, allowed recipes: %d", len(b.Justfiles), len(entries))))
	if s.Root != "" {
		config := targets.Load(root.configs())
		evidence := config.Path + ": " + cmp.Or(targets.Describe(config.Targets), "no commands")
		if config.Path == "" {
			evidence = "there is no " + targets.FileName +
				", so run_tests, run_lint, run_format and run_setup are not offered; `lds init` writes one"
		}
		found.Checks = append(found.Checks, verdict("test-and-lint", config.Problems, evidence))
	}
	return found
}

func verdict(name string, problems []string, evidence string) sdk.Check {
	if len(problems) > 0 {
		return sdk.Check{Name: name, Status: sdk.StatusFail, Evidence: strings.Join(problems, "\n")}
	}
	return sdk.Check{Name: name, Status: sdk.StatusOK, Evidence: evidence}
}
