package tools

import (
	"context"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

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
	runs.LogsArgs
	OnlyNew bool `json:"only_new,omitempty" desc:"Whether to show only the output that you have not seen yet"`
}

func (sv *service) logs(ctx context.Context, s *sdk.Session, args logsArgs) (sdk.Noted, error) {
	switch {
	case args.Lists():
		return sv.listRuns(s, args.ListLength()), nil
	case args.Paged() && args.OnlyNew:
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "only_new does not go with stream, offset or limit")
	}
	record, err := sv.runner.Follow(ctx, s, args.LogsArgs, args.OnlyNew)
	if err != nil {
		return sdk.Noted{}, err
	}
	if args.Paged() {
		return sdk.Noted{Value: sv.withPage(s, record, args.LogsArgs)}, nil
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
	TaskID string `json:"task_id" desc:"The id of the run to stop"`
}

func (sv *service) cancel(ctx context.Context, s *sdk.Session, args cancelArgs) (*report, error) {
	record, err := sv.runner.Stop(ctx, s, args.TaskID)
	if err != nil {
		return nil, err
	}
	return sv.withOutput(s, record, record.TakeNew(s).FromStart(), nil), nil
}
