package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/internal/runs/worktree"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// setupWait is how long run_setup waits before it moves to the background.
const setupWait = 20 * time.Second

// runKinds maps each command of .safe-dev.toml to its kind of run, which is also the name of its tool.
var runKinds = map[targets.Kind]runs.Kind{
	targets.Test: runs.Tests, targets.Lint: runs.Lint, targets.Format: runs.Format, targets.Setup: runs.Setup,
}

// checkTools returns a tool for each kind of command that some target has.
func (sv *service) checkTools(config *targets.Config) (tools []sdk.Tool) {
	add := func(kind targets.Kind, description string, handler sdk.Handler) {
		with := config.With(kind)
		if len(with) == 0 {
			return
		}
		if kind == targets.Test && (len(with) > 1 || with[0].Prefix != ".") {
			description += " Targets: " + clip.Line(targets.Describe(with), 1500) + "."
		}
		tool := execTool(string(runKinds[kind]), description, handler)
		tool.Lean, tool.Core = kind == targets.Test || kind == targets.Lint, kind == targets.Test
		tools = append(tools, tool)
	}
	whole := func(kind targets.Kind) sdk.Handler {
		return sdk.Handle(func(ctx context.Context, s *sdk.Session, args runOptions) (*report, error) {
			return sv.check(ctx, s, kind, testArgs{runOptions: args})
		})
	}
	add(targets.Test, "Run the project's tests: all, or those under path.", sdk.Handle(sv.runTests))
	add(targets.Lint, "Run the project's linters.", whole(targets.Lint))
	add(targets.Format, "Format the project's code.", whole(targets.Format))
	add(targets.Setup, "Install the project's dependencies.", whole(targets.Setup))
	return tools
}

type testArgs struct {
	Path string `json:"path,omitempty" max:"4096" desc:"The file or folder to limit the run to; add ::name for one test"`
	runOptions
}

func (sv *service) runTests(ctx context.Context, s *sdk.Session, args testArgs) (*report, error) {
	return sv.check(ctx, s, targets.Test, args)
}

// check runs one kind of command, for each target that the arguments choose.
func (sv *service) check(ctx context.Context, s *sdk.Session, kind targets.Kind, args testArgs) (*report, error) {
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
			at.dir, kind, targets.FileName, strings.Join(config.Problems, "; "),
		)
	}
	if kind == targets.Test {
		chosen, err = config.Scope(at.dir, args.Path)
		if err != nil {
			return nil, err
		}
	}

	plan := runs.Plan{Notes: config.Problems[:min(len(config.Problems), 10)], Background: args.Background}
	if kind == targets.Setup {
		plan.MoveAfter = min(setupWait, runs.CallWait(s))
	}
	return sv.perform(ctx, s, checkPlan(s, at, kind, chosen, plan))
}

// checkPlan completes a plan with a job for each of the chosen targets.
func checkPlan(s *sdk.Session, at place, kind targets.Kind, chosen []targets.Target, plan runs.Plan) runs.Plan {
	plan.Kind, plan.Dir = runKinds[kind], at.dir
	for _, t := range chosen {
		job, notes := targetJob(at, t, kind)
		job.Cmd.Timeout = timeout(s, plan, t.Timeout)
		plan.Jobs = append(plan.Jobs, job)
		for _, note := range notes {
			if !slices.Contains(plan.Notes, note) {
				plan.Notes = append(plan.Notes, note)
			}
		}
	}
	return plan
}

// targetJob returns the job for one command of a target, and notes on what its worktree lacks.
func targetJob(at place, t targets.Target, kind targets.Kind) (job runs.Job, notes []string) {
	dir, argv := filepath.Join(at.dir, t.Dir), slices.Clone(t.Argv(kind))
	var env []string
	// Setup must install into the worktree, and never with the main checkout's programs.
	if tree, ok := worktree.Find(dir); ok && kind != targets.Setup {
		if program, ok := tree.Borrow(argv[0]); ok {
			notes = []string{fmt.Sprintf("This worktree has no %s, so the main checkout's was used.", argv[0])}
			argv[0] = program
		}
		redirects, warnings := tree.Redirect(argv[0])
		env = proc.Environ(nil, redirects...)
		if kind != targets.Format {
			notes = append(notes, warnings...)
		}
	}
	job = runs.Job{
		Step: runs.Step{Name: t.Name, Dir: dir, Command: argv, MaxOutput: t.MaxOutput, Selected: t.Narrowed},
		Cmd:  proc.Cmd{Argv: argv, Dir: dir, Env: env},
	}
	if kind == targets.Test {
		job.RanNoTests = targets.RanNoTests
	}
	return job, notes
}
