package tools

import (
	"cmp"
	"context"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

// listedRuns is how many runs a list has, unless the call sets a limit.
const listedRuns = 20

func (sv *service) logsTool() sdk.Tool {
	return sdk.Tool{
		Name:           "recipe_logs",
		Description:    "Show a run's state and output, or with no task_id list your runs.",
		Effect:         sdk.Read,
		Lean:           true,
		OwnTimeout:     true,
		OwnOutputLimit: true,
		Handler:        sdk.Handle(sv.logs),
	}
}

type logsArgs struct {
	TaskID   string `json:"task_id,omitempty" desc:"A run's id"`
	OnlyNew  bool   `json:"only_new,omitempty" desc:"Skip what you have seen"`
	Tail     *int   `json:"tail" min:"0" desc:"Last lines"`
	Stream   string `json:"stream,omitempty" enum:"stdout,stderr" desc:"To page"`
	Offset   *int64 `json:"offset" min:"0" desc:"First byte"`
	Limit    int64  `json:"limit,omitempty" min:"1" desc:"Bytes"`
	WaitFor  string `json:"wait_for,omitempty" desc:"Regex to wait for"`
	WaitSecs int    `json:"wait_secs,omitempty" min:"0" max:"55" desc:"Longest wait for it, or the end"`
}

func (sv *service) logs(ctx context.Context, s *sdk.Session, args logsArgs) (sdk.Noted, error) {
	paged := args.Stream != "" || args.Offset != nil || args.Limit > 0
	switch {
	case args.TaskID == "" && args.WaitFor != "":
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "wait_for needs a task_id")
	case args.TaskID == "":
		return sv.listRuns(s, int(cmp.Or(args.Limit, listedRuns))), nil
	case paged && (args.Tail != nil || args.OnlyNew):
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "tail and only_new do not go with stream, offset or limit")
	}
	wait, err := runs.WaitFor(s, args.WaitFor, args.WaitSecs)
	if err != nil {
		return sdk.Noted{}, err
	}
	record, err := sv.runner.Open(s, args.TaskID)
	if err != nil {
		return sdk.Noted{}, err
	}
	if args.OnlyNew {
		wait.From = record.Cursor(s)
	}
	record, err = record.Await(ctx, wait)
	if err != nil {
		return sdk.Noted{}, err
	}
	if paged {
		offset := *cmp.Or(args.Offset, new(int64))
		return sdk.Noted{Value: sv.withPage(s, record, runs.StreamNamed(args.Stream), offset, args.Limit)}, nil
	}
	outputs := record.TakeNew(s)
	if !args.OnlyNew {
		outputs = outputs.FromStart()
	}
	return sdk.Noted{Value: sv.withOutput(s, record, outputs, args.Tail)}, nil
}

func (sv *service) listRuns(s *sdk.Session, count int) sdk.Noted {
	var reports reportList
	records, note := sv.runner.List(s, count)
	for _, record := range records {
		out := describe(record)
		out.Targets, out.Changes = nil, sdk.Changes{SnapshotID: record.Changes.SnapshotID}
		out.Truncated = record.Outputs().Size() > int64(s.MaxOutput)
		reports = append(reports, out)
	}
	return sdk.Noted{Value: reports, Note: note}
}

func (sv *service) cancelTool() sdk.Tool {
	return sdk.Tool{
		Name:           "recipe_cancel",
		Description:    "Stop a run, with all that it started.",
		Effect:         sdk.Write,
		Lean:           true,
		OwnTimeout:     true,
		OwnOutputLimit: true,
		Handler:        sdk.Handle(sv.cancel),
	}
}

type cancelArgs struct {
	TaskID string `json:"task_id" desc:"A run's id"`
}

func (sv *service) cancel(ctx context.Context, s *sdk.Session, args cancelArgs) (*report, error) {
	record, err := sv.runner.Stop(ctx, s, args.TaskID)
	if err != nil {
		return nil, err
	}
	return sv.withOutput(s, record, record.TakeNew(s).FromStart(), nil), nil
}
