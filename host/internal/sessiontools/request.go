package sessiontools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// An asker serves session_request, and runs the commands that a person allows.
type asker struct{ runner runs.Runner }

func (a *asker) tool() sdk.Tool {
	return sdk.Tool{
		Name: RequestTool,
		Description: "Ask the user for one thing that the sandbox refuses, or wait for the answer to an earlier request. " +
			"A command runs when this tool finds it allowed.",
		Effect: sdk.Exec, Lean: true, OwnTimeout: true, RecordsOwnRuns: true,
		Handler: handle(func(m Manager, ctx context.Context, s *sdk.Session, args requestArgs) (*answer, error) {
			return a.ask(ctx, m, s, args)
		}),
	}
}

// An answer is how a request stands.
type answer struct {
	// ID is absent if the person had granted it before.
	ID      string         `json:"id,omitempty"`
	State   requests.State `json:"state"`
	Message string         `json:"message"`
	// Run is that of an allowed command.
	Run *commandRun `json:"run,omitempty"`
}

type commandRun struct {
	ID       string     `json:"id"`
	State    runs.State `json:"state"`
	ExitCode *int       `json:"exit_code,omitempty"`
	Stdout   string     `json:"stdout"`
	Stderr   string     `json:"stderr"`
	sdk.Changes
}

// PlainText returns the message, and a command's output as a terminal shows it.
func (out *answer) PlainText() string {
	if out.Run == nil {
		return out.Message
	}
	return runs.JoinLines(runs.JoinStreams(out.Run.Stdout, out.Run.Stderr), out.Run.Lines(), out.Message)
}

func (a *asker) ask(ctx context.Context, m Manager, s *sdk.Session, args requestArgs) (*answer, error) {
	args.ID = strings.ToLower(strings.TrimSpace(args.ID))
	request, err := args.request(s)
	if err != nil {
		return nil, err
	}
	// A yes that holds once is used up by asking, so only the tool that acts on it may ask again.
	forOtherTool := request.Once && request.Kind != kindCommand
	var looked requests.Filed
	stand := func() (err error) {
		if !forOtherTool {
			return requests.Ask(ctx, s, request)
		}
		looked, err = requests.Look(s, args.ID)
		return cmp.Or(err, looked.Err())
	}

	began := time.Now()
	err = stand()
	filed, _ := requests.From(err)
	if filed.State == requests.Pending && args.WaitSecs > 0 && !m.WillShowForm(filed.ID) {
		waiting, cancel := context.WithTimeout(ctx, time.Duration(args.WaitSecs)*time.Second)
		defer cancel()
		_, _ = requests.Await(waiting, s, filed.ID) // stand reports a fault
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		err = stand()
	}
	if now, ok := requests.From(err); ok && now.State == requests.Pending {
		return &answer{ID: now.ID, State: now.State, Message: "Pending: " + err.Error() + "."}, nil
	}
	switch {
	case looked.State == requests.Used:
		const message = "The user allowed you to %s, and that yes has been used. If you lack the result, call %s again."
		tool := cmp.Or(looked.Tool, "the tool that asked")
		return &answer{ID: looked.ID, State: requests.Allowed, Message: fmt.Sprintf(message, looked.Text, tool)}, nil
	case err != nil:
		return nil, err
	case request.Kind == kindCommand:
		return a.runCommand(ctx, s, request, time.Since(began))
	}
	return &answer{
		ID: cmp.Or(filed.ID, args.ID), State: requests.Allowed,
		Message: "The user allows you to " + request.Text + ". Try again what was refused.",
	}, nil
}

// runCommand runs an allowed command with the user's rights. waited is how long the call has lasted.
func (a *asker) runCommand(
	ctx context.Context, s *sdk.Session, request requests.Request, waited time.Duration,
) (*answer, error) {
	// A link may have taken the folder's place since the person saw it.
	if dir, err := claims.WriteDir(s, request.Dir); err != nil || dir != request.Dir || roots.Real(dir) != dir {
		return nil, sdk.Errorf(
			sdk.CodePathNotAllowed,
			"nothing was run, as %s is no longer the folder that was allowed",
			request.Dir,
		)
	}
	outside := *s
	outside.Isolated, outside.Wrapper = false, nil
	plan := runs.ShellPlan(request.Subject, proc.Cmd{Dir: request.Dir})
	plan.MoveAfter = max(runs.CallWait(s)-waited, time.Second)
	record, err := a.runner.Run(ctx, &outside, plan)
	if err != nil {
		return nil, err
	}

	shown := runs.View{Limit: int64(s.MaxOutput * 3 / 4), Clean: true}.Show(record.TakeNew(s))
	out := &answer{State: requests.Allowed, Run: &commandRun{
		ID: record.ID, State: record.State, ExitCode: record.ExitCode(),
		Stdout: shown.Stdout, Stderr: shown.Stderr, Changes: record.Changes,
	}}
	out.Message = fmt.Sprintf("The command ran outside the sandbox: %s.", record.Status())
	if record.State == runs.Running || shown.Truncated() {
		out.Message += fmt.Sprintf(" The tools that show and stop runs take task_id=%s.", record.ID)
	}
	return out, nil
}
