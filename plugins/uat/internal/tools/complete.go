package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
)

type completeArgs struct {
	idArg
	Status      queue.Verdict     `json:"status" desc:"What came of the test" enum:"passed,failed,blocked,skipped"`
	Summary     string            `json:"summary" desc:"The outcome in a few sentences" max:"20000"`
	StepResults []stepResultArg   `json:"step_results,omitempty" desc:"What came of each step" open:"true"`
	Environment map[string]string `json:"environment,omitempty" desc:"Where it ran, such as browser and viewport"`
}

// A stepResultArg has the schema of a report, and keeps whatever else is given.
type stepResultArg struct {
	queue.StepReport
	whole queue.StepResult
}

func (a *stepResultArg) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &a.whole) }

func completeTest(ctx context.Context, c call, args completeArgs) (string, error) {
	if blank(args.Summary) {
		return "", invalid("summary must not be blank")
	}
	for key, value := range args.Environment {
		if utf8.RuneCountInString(value) > 2000 {
			return "", invalid("environment.%.100s has over 2000 characters", key)
		}
	}
	outcome := queue.Outcome{Result: args.Status, Summary: args.Summary, Environment: args.Environment}
	for _, r := range args.StepResults {
		if leavesQueue(r.whole.Screenshot) {
			return "", sdk.Errorf(sdk.CodePathNotAllowed,
				"screenshot_path %q must be relative to the queue's folder, without ~ or ..", r.whole.Screenshot)
		}
		outcome.StepResults = append(outcome.StepResults, r.whole)
	}
	t, err := c.Complete(ctx, args.ID, c.session.Owner, outcome)
	if err != nil {
		return "", err
	}
	t = c.shown(t)
	var out text
	out.line("%s Test completed: %s\nResult: %s\nDuration: %s", t.Result.Icon(), t.Name, t.Result.Upper(), t.Duration())
	out.line("Summary: %s\nSaved to: results/%s.json", t.Summary, t.ID)
	return out.end(), nil
}

// leavesQueue judges a path as Unix and Windows would: queues are shared.
func leavesQueue(path string) bool {
	path = strings.ReplaceAll(path, `\`, "/")
	return strings.IndexAny(path, "/~") == 0 || strings.Index(path, ":") == 1 ||
		slices.Contains(strings.Split(path, "/"), "..")
}
