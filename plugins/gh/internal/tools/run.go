package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/plugins/gh/internal/joblog"
	"github.com/lds/lds/sdk"
)

const runFields = "databaseId,status,conclusion,workflowName,displayTitle,headBranch,headSha,event,createdAt,url"

type runListArgs struct {
	Branch   string `json:"branch,omitempty"`
	Workflow string `json:"workflow,omitempty" desc:"Name, file name or id"`
	Status   string `json:"status,omitempty" desc:"Such as in_progress, success or failure"`
	Author   string `json:"author,omitempty"`
	Event    string `json:"event,omitempty"`
	Commit   string `json:"commit,omitempty" desc:"Full SHA"`
	listArgs
}

func runList(ctx context.Context, s *sdk.Session, args runListArgs) (sdk.Noted, error) {
	runs, err := args.list(
		ctx,
		s,
		"run",
		runFields,
		slices.Concat(flag("branch", args.Branch), flag("workflow", args.Workflow),
			flag("status", args.Status), flag("user", args.Author), flag("event", args.Event), flag("commit", args.Commit))...)
	if ghcli.Said(err, `--status" flag`) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%s", reason)
	}
	return runs, err
}

type runArgs struct {
	RunID int64 `json:"run_id" min:"1"`
	repoArg
}

func (r runArgs) view(what string) []string {
	return r.command("run view", what, strconv.FormatInt(r.RunID, 10))
}

func runView(ctx context.Context, s *sdk.Session, args runArgs) (json.RawMessage, error) {
	return ghcli.JSON[json.RawMessage](ctx, s, args.view("--json="+runFields+",name,updatedAt,attempt,jobs")...)
}

func runJobs(ctx context.Context, s *sdk.Session, args runArgs) ([]json.RawMessage, error) {
	run, err := ghcli.JSON[struct{ Jobs []json.RawMessage }](ctx, s, args.view("--json=jobs")...)
	return run.Jobs, err
}

type logArgs struct {
	runArgs
	TailLines int `json:"tail_lines" default:"20" min:"1" max:"2000"`
}

type failures struct {
	Steps []joblog.Step `json:"failed_steps"`
}

func runLogFailed(ctx context.Context, s *sdk.Session, args logArgs) (failures, error) {
	log := joblog.NewReader(args.TailLines)
	if err := ghcli.Stream(ctx, s, log, args.view("--log-failed")...); err != nil {
		return failures{}, err
	}
	steps := log.Steps()
	if slices.ContainsFunc(steps, func(step joblog.Step) bool { return step.Name == joblog.UnknownStep }) {
		nameSteps(ctx, s, args.runArgs, steps)
	}
	return failures{steps}, nil
}

// nameSteps gives each unknown step the name of the first one that failed in its job.
func nameSteps(ctx context.Context, s *sdk.Session, args runArgs, steps []joblog.Step) {
	type job struct {
		Name  string
		Steps []struct{ Name, Conclusion string }
	}
	run, _ := ghcli.JSON[struct{ Jobs []job }](
		ctx,
		s,
		args.view("--json=jobs")...) // the lines are of use without the names
	failed := map[string]string{}
	for _, job := range run.Jobs {
		for _, step := range slices.Backward(job.Steps) {
			if step.Conclusion == "failure" {
				failed[job.Name] = step.Name
			}
		}
	}
	for i, step := range steps {
		if name, ok := failed[step.Job]; ok && step.Name == joblog.UnknownStep {
			steps[i].Name = name
		}
	}
}
