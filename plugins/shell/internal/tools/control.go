package tools

import (
	"context"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

const (
	// After input, a call waits up to replyWait for output, and then until there is none for replyQuiet.
	replyWait  = 3 * time.Second
	replyQuiet = 200 * time.Millisecond
	maxInput   = 1 << 20
)

func (sv *service) inputTool() sdk.Tool {
	return sdk.Tool{
		Name:        "shell_input",
		Description: "Send a line to a background run, or keys to one that has a terminal.",
		// What the input changes belongs to the undo step of the run that reads it.
		Effect:         sdk.Exec,
		RecordsOwnRuns: true,
		Handler:        sdk.Handle(sv.input),
	}
}

type inputArgs struct {
	TaskID string   `json:"task_id" desc:"The id of one of your runs"`
	Text   string   `json:"text,omitempty" desc:"The line to send; a line break is added if it has none, unless keys follow"`
	Keys   []string `json:"keys,omitempty" desc:"Keys to press after the text, in a terminal: enter, tab, esc, up, down, left, right, space, backspace, ctrl-c and the like, or single characters"`
	EOF    bool     `json:"eof,omitempty" desc:"Whether to close the run's input after the line"`
}

func (sv *service) input(ctx context.Context, s *sdk.Session, args inputArgs) (*result, error) {
	if len(args.Text) > maxInput {
		return nil, sdk.Errorf(sdk.CodeTooLarge, "text is over 1 MiB; send it in parts")
	}
	record, err := sv.runner.OpenOwn(s, args.TaskID)
	if err != nil {
		return nil, err
	}
	text, err := args.typed(record.Terminal)
	if err != nil {
		return nil, err
	}
	wait := runs.Wait{Limit: replyWait, Quiet: replyQuiet, From: record.Outputs().End()}
	if args.EOF {
		wait.Quiet = 0 // the program should now end
	}
	if err := record.Send(text, args.EOF); err != nil {
		return nil, err
	}
	record, err = record.Await(ctx, wait)
	if err != nil {
		return nil, err
	}
	return sv.showNew(s, record, nil), nil
}

func (sv *service) stopTool() sdk.Tool {
	return sdk.Tool{
		Name:        "shell_stop",
		Description: "Stop a run and its children.",
		Effect:      sdk.Write,
		Handler:     sdk.Handle(sv.stop),
	}
}

type stopArgs struct {
	TaskID string `json:"task_id" desc:"The id of one of your runs"`
}

func (sv *service) stop(ctx context.Context, s *sdk.Session, args stopArgs) (*result, error) {
	record, err := sv.runner.Stop(ctx, s, args.TaskID)
	if err != nil {
		return nil, err
	}
	return sv.showNew(s, record, nil), nil
}
