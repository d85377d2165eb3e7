package tools

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// checkTools returns run_tests and run_lint, each if some target has its command.
func (k *kitchen) checkTools(config *targets.Config) (tools []sdk.Tool) {
	add := func(kind targets.Kind, name, description string, handler sdk.Handler) {
		if with := config.With(kind); len(with) > 0 {
			tools = append(
				tools,
				lean(execTool(name, description+" Targets: "+clip.Line(targets.Describe(with), 1500)+".", handler)),
			)
		}
	}
	add(targets.Test, string(runs.Tests), "Run the project's tests: all, or those under path.", sdk.Handle(k.runTests))
	add(targets.Lint, string(runs.Lint), "Run the project's linters.", sdk.Handle(k.runLint))
	return tools
}

type testArgs struct {
	Path string `json:"path,omitempty" max:"4096" desc:"A file or folder, from the project's root; may end in ::test"`
	runOptions
}

func (k *kitchen) runTests(ctx context.Context, s *sdk.Session, args testArgs) (*report, error) {
	return k.check(ctx, s, targets.Test, args)
}

func (k *kitchen) runLint(ctx context.Context, s *sdk.Session, args runOptions) (*report, error) {
	return k.check(ctx, s, targets.Lint, testArgs{runOptions: args})
}

func (k *kitchen) check(ctx context.Context, s *sdk.Session, kind targets.Kind, args testArgs) (*report, error) {
	if args.WorkingDir == "" {
		args.WorkingDir, args.Path = splitAtWorktree(s, args.Path)
	}
	at, err := placeToRun(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}
	config := targets.Load(at.configs())
	chosen := config.With(kind)
	if len(chosen) == 0 {
		return nil, sdk.Errorf(
			targets.CodeNoTarget,
			"%s has no %s command; the user can add one to %s, or start that file with `lds init`. %s",
			at.dir,
			kind,
			targets.FileName,
			strings.Join(config.Problems, "; "),
		)
	}
	plan := runs.Plan{
		Kind:       runs.Lint,
		Dir:        at.dir,
		Notes:      config.Problems[:min(len(config.Problems), 10)],
		Background: args.Background,
	}
	if kind == targets.Test {
		plan.Kind = runs.Tests
		if chosen, err = config.Scope(at.dir, args.Path); err != nil {
			return nil, err
		}
	}
	for _, t := range chosen {
		dir, argv := filepath.Join(at.dir, t.Dir), t.Argv(kind)
		plan.Jobs = append(plan.Jobs, runs.Job{
			Step: runs.Step{Name: t.Name, Dir: dir, Command: argv, MaxOutput: t.MaxOutput},
			Cmd:  proc.Cmd{Argv: argv, Dir: dir, Timeout: args.timeout(s, t.Timeout)},
		})
	}
	return k.perform(ctx, s, plan)
}
