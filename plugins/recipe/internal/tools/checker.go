package tools

import (
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// checkOutput bounds, in bytes, what is passed on of a check that failed.
const checkOutput = 20 << 10

// A checker gives other plugins the setup, tests and lint of .safe-dev.toml. It
// is an sdk.Checker. Each check has the name of the tool that runs the same commands.
type checker struct{ *service }

// Find implements sdk.Checker.
func (c checker) Find(_ context.Context, s *sdk.Session, dir string) (sdk.Checks, error) {
	at, err := placeToRead(s, dir)
	if err != nil {
		return sdk.Checks{}, err
	}
	config, own := targets.Load(at.sharedConfigs()), filepath.Join(at.dir, targets.FileName)
	found := sdk.Checks{
		Files:      []string{own},
		Fault:      strings.ReplaceAll(strings.Join(config.Problems, "; "), own, targets.FileName),
		Note:       targets.FileName + " has no test or lint command. The user can write one with `lds init`.",
		Definition: config.Definition(at.dir, at.justfileTexts, targets.Setup, targets.Test, targets.Lint),
	}
	if found.Definition != "" && config.Path != own {
		found.Definition += "from the main checkout's " + targets.FileName + "\n"
	}
	if found.Fault != "" {
		found.Definition += "with a fault\n"
	}
	if len(config.With(targets.Setup)) > 0 {
		found.Setup = string(runKinds[targets.Setup])
	}
	for _, kind := range []targets.Kind{targets.Test, targets.Lint} {
		if len(config.With(kind)) > 0 {
			found.Names = append(found.Names, string(runKinds[kind]))
		}
	}
	return found, nil
}

// justfileTexts returns the text of the project's justfile, and of the files that it includes.
func (p place) justfileTexts() string {
	path := just.Find(just.Candidates(p.dir))
	if path == "" {
		return ""
	}
	texts := just.Texts(path)
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		all.WriteString(strings.TrimPrefix(name, p.dir) + "\x00" + texts[name] + "\x00")
	}
	return all.String()
}

// Start implements sdk.Checker.
func (c checker) Start(ctx context.Context, s *sdk.Session, asked sdk.CheckPlan) (sdk.CheckRun, error) {
	at, err := placeToRun(s, asked.Dir)
	if err != nil {
		return sdk.CheckRun{}, err
	}
	config := targets.Load(at.sharedConfigs())
	for kind, name := range runKinds {
		if string(name) != asked.Name || len(config.With(kind)) == 0 {
			continue
		}
		plan := runs.Plan{MoveAfter: max(asked.Wait, time.Millisecond), Unrecorded: asked.Apart}
		plan = checkPlan(s, at, kind, config.With(kind), plan)
		for i := range plan.Jobs {
			plan.Jobs[i].Cmd.Apart = asked.Apart
		}
		record, err := c.runner.Run(ctx, s, plan)
		// A program that the project lacks is a fault of the project's, as a test that fails is.
		if record == nil || err != nil && sdk.AsError(err).Code == sdk.CodeIsolationUnavailable {
			return sdk.CheckRun{}, err
		}
		return c.judge(record)
	}
	return sdk.CheckRun{}, sdk.Errorf(targets.CodeNoTarget, "%s has no command for %s", targets.FileName, asked.Name)
}

// Await implements sdk.Checker.
func (c checker) Await(ctx context.Context, s *sdk.Session, id string) (sdk.CheckRun, error) {
	record, err := c.runner.OpenOwn(s, id)
	if err == nil {
		record, err = record.Await(ctx, runs.Wait{Limit: math.MaxInt64})
	}
	if err != nil {
		_, _ = c.runner.Stop(context.WithoutCancel(ctx), s, id) // the wait's failure is the one to report
		return sdk.CheckRun{}, err
	}
	return c.judge(record)
}

// judge passes a run only if each of its commands has ended well.
func (c checker) judge(r *runs.Record) (sdk.CheckRun, error) {
	run := sdk.CheckRun{ID: r.ID, Summary: summarize(r.Steps), Notes: slices.Concat(r.Notes, c.runner.Hints(r))}
	switch r.State {
	case runs.Running:
		run.Running = true
		return run, nil
	case runs.Cancelled, runs.Interrupted:
		return run, sdk.Errorf(sdk.CodeCancelled, "its run %s was %s before it had a verdict; call again", r.ID, r.State)
	}
	run.Passed = true
	var output []string
	for i, step := range r.Steps {
		if step.NoTests {
			run.NoTests = append(run.NoTests, step.Name)
		} else if step.State == runs.Finished && step.ExitCode == 0 {
			continue
		}
		run.Passed = run.Passed && step.State == runs.Finished && step.ExitCode == 0
		if len(r.Steps) > 1 {
			output = append(output, "== "+step.Name+" ==")
		}
		shown := runs.View{Limit: checkOutput, Clean: true}.Show(r.StepOutputs(r.Outputs(), i))
		output = append(output, shown.Stdout, shown.Stderr)
	}
	if text := runs.JoinLines(output...); text != "" {
		run.Output = clip.String(strings.TrimSuffix(text, "\n")+"\n", checkOutput)
	}
	return run, nil
}
