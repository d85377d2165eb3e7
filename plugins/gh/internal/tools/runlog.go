package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/plugins/gh/internal/joblog"
	"github.com/lds/lds/sdk"
)

type logArgs struct {
	runArgs
	TailLines int `json:"tail_lines" default:"20" min:"1" max:"2000" desc:"Lines for each step"`
}

type failures struct {
	Steps []joblog.Step `json:"failed_steps"`
}

// PlainText gives each step's tail, after those of its errors that the tail lacks.
func (f failures) PlainText() string {
	var text strings.Builder
	for _, step := range f.Steps {
		text.WriteString("-- " + row(step.Job, step.Name))
		for _, line := range step.Errors {
			if !strings.Contains(step.Tail, line) {
				text.WriteString(line + "\n")
			}
		}
		text.WriteString(step.Tail + "\n")
	}
	return cmp.Or(text.String(), "no step of this run has failed\n")
}

func runLogFailed(ctx context.Context, s *sdk.Session, args logArgs) (failures, error) {
	log := joblog.NewReader(args.TailLines)
	err := ghcli.Stream(ctx, s, log, args.view("--log-failed")...)
	if ghcli.Is(err, ghcli.CodeLogsUnavailable) {
		for _, step := range failedSteps(ctx, s, args.runArgs) {
			err = fmt.Errorf("%w\nFailed: %s, at %s", err, step.Job, step.Name)
		}
	}
	if err != nil {
		return failures{}, err
	}
	steps := log.Steps()
	if len(steps) == 0 {
		// An old gh prints nothing for a job whose log is not split by step.
		return withoutLogs(ctx, s, args)
	}
	if slices.ContainsFunc(steps, func(step joblog.Step) bool { return step.Name == joblog.UnknownStep }) {
		nameSteps(steps, failedSteps(ctx, s, args.runArgs))
	}
	return failures{steps}, nil
}

// withoutLogs names the failed steps for which gh has found no log, so that the run does not seem to have passed.
func withoutLogs(ctx context.Context, s *sdk.Session, args logArgs) (failures, error) {
	steps := failedSteps(ctx, s, args.runArgs)
	for i := range steps {
		steps[i].Tail = "[gh found no log for this step; a newer gh may]"
	}
	return failures{steps}, ctx.Err()
}

// nameSteps gives each unknown step the name of the one that failed in its job.
func nameSteps(steps, failed []joblog.Step) {
	for i, step := range steps {
		at := slices.IndexFunc(failed, func(f joblog.Step) bool { return f.Job == step.Job })
		if at >= 0 && step.Name == joblog.UnknownStep {
			steps[i].Name = failed[at].Name
		}
	}
}

// failedSteps names the first step that failed in each job. If they cannot be read, it returns none.
func failedSteps(ctx context.Context, s *sdk.Session, args runArgs) []joblog.Step {
	type step struct{ Name, Conclusion string }
	type job struct {
		Name  string
		Steps []step
	}
	run, _ := ghcli.JSON[struct{ Jobs []job }](ctx, s, args.view("--json=jobs")...)
	var failed []joblog.Step
	for _, job := range run.Jobs {
		if at := slices.IndexFunc(job.Steps, func(s step) bool { return s.Conclusion == "failure" }); at >= 0 {
			failed = append(failed, joblog.Step{Job: job.Name, Name: job.Steps[at].Name})
		}
	}
	return failed
}
