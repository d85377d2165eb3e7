// Package tools holds the tools of the uat plugin. Their results are text, in
// the lines that local-dev-bridge-mcp's callers parse.
package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/uat/internal/browser"
	"github.com/lds/lds/plugins/uat/internal/cli"
	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/plugins/uat/internal/worker"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// Plugin returns the uat plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "uat",
		Instructions: "Queue a browser test with uat_queue_test; `lds uat worker` or an agent with a browser runs it; " +
			"read uat_get_results.",
		Commands: []sdk.Command{cli.Command()},
		Inspect:  inspect,
		Tools: []sdk.Tool{
			tool("uat_queue_test", sdk.Write, "Queue a browser test.", queueHandler()),
			tool("uat_get_pending", sdk.Read, "List pending browser tests, most urgent first.", handle(getPending)),
			tool("uat_get_test", sdk.Read, "Show a browser test, in any state.", handle(getTest)),
			tool("uat_claim_test", sdk.Write, "Claim a pending test, to run it in your browser.", handle(claimTest)),
			tool("uat_complete_test", sdk.Write, "Record the result of a claimed test.", handle(completeTest)),
			tool("uat_get_results", sdk.Read, "Show one test's result, or list results, newest first.", handle(getResults)),
			tool("uat_reset_test", sdk.Write, "Make a test pending again, dropping its result.", handle(resetTest)),
			tool("uat_dashboard", sdk.Read, "Count browser tests by state and result.", handle(dashboard)),
		},
	}
}

func inspect(context.Context, *sdk.Session) sdk.Inspection {
	var path string
	config, err := worker.FromEnv()
	if err == nil {
		path, err = browser.Find(config.Browser.Program)
	}
	check := sdk.Check{Name: "uat-browser", Status: sdk.StatusOK, Evidence: path}
	if err != nil {
		check.Status, check.Evidence = sdk.StatusWarn, "lds uat worker cannot run: "+err.Error()
	}
	return sdk.Inspection{Checks: []sdk.Check{check}}
}

func tool(name string, effect sdk.Effect, description string, handler sdk.Handler) sdk.Tool {
	return sdk.Tool{Name: name, Description: description, Effect: effect, Handler: handler, Rootless: true}
}

// A call is the queue, and the session that uses it.
type call struct {
	*queue.Queue
	session *sdk.Session
}

// shown returns a test as the caller may see it. One that cannot run tests has no use for typed values.
func (c call) shown(t *queue.Test) *queue.Test {
	if c.session.ReadOnly {
		return t.ForReaders()
	}
	return t.ForRunners()
}

func handle[In, Out any](fn func(context.Context, call, In) (Out, error)) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (out Out, err error) {
		q, err := queue.Open(s.Settings)
		if err != nil {
			return out, err
		}
		return fn(ctx, call{q, s}, in)
	})
}

type idArg struct {
	ID string `json:"test_id" desc:"As uat_queue_test or a listing gave it" code:"invalid_test_id"`
}

// A text is a result, built line by line.
type text struct{ strings.Builder }

// line adds a line. A string among the arguments cannot break it.
func (t *text) line(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = queue.OneLine(s)
		}
	}
	fmt.Fprintf(t, format+"\n", args...)
}

// end returns the text, with a last line for the files that could not be read.
func (t *text) end(unreadable ...string) string {
	if len(unreadable) > 0 {
		t.line("\n⚠️ Skipped %d unreadable file(s): %s", len(unreadable), clip.Line(strings.Join(unreadable, ", "), 2000))
	}
	return strings.TrimSuffix(t.String(), "\n")
}

func invalid(format string, args ...any) error {
	return sdk.Errorf(sdk.CodeInvalidArgument, format, args...)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
