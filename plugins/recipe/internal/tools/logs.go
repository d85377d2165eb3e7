package tools

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lds/lds/plugins/recipe/internal/runs"
	"github.com/lds/lds/sdk"
)

const (
	listedRuns = 20
	// cancelWait is well over the time that a program gets to obey SIGTERM.
	cancelWait = 10 * time.Second
)

func logsTool() sdk.Tool {
	return sdk.Tool{
		Name:           "recipe_logs",
		Description:    "Show a run's state and output, or without task_id list your runs. stream, offset or limit pages the full output.",
		Effect:         sdk.Read,
		Lean:           true,
		OwnTimeout:     true,
		OwnOutputLimit: true,
		Handler:        sdk.Handle(logs),
	}
}

type logsArgs struct {
	TaskID   string `json:"task_id,omitempty" desc:"A run's id"`
	Tail     *int   `json:"tail" min:"0" desc:"Last lines of stdout"`
	Stream   string `json:"stream,omitempty" enum:"stdout,stderr"`
	Offset   *int64 `json:"offset" min:"0" desc:"In bytes"`
	Limit    int64  `json:"limit,omitempty" min:"1"`
	WaitSecs int    `json:"wait_secs,omitempty" min:"0" max:"55" desc:"Wait for the run to end"`
}

func logs(ctx context.Context, s *sdk.Session, args logsArgs) (sdk.Noted, error) {
	limit := int64(s.MaxOutput)
	if args.TaskID == "" {
		return listRuns(s, int(cmp.Or(args.Limit, listedRuns))), nil
	}
	paged := args.Stream != "" || args.Offset != nil || args.Limit > 0
	if paged && args.Tail != nil {
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "tail does not go with stream, offset or limit")
	}
	record, err := runs.Open(s, args.TaskID)
	if err == nil {
		record, err = record.Await(ctx, time.Duration(args.WaitSecs)*time.Second)
	}
	if err != nil {
		return sdk.Noted{}, err
	}
	if !paged {
		return sdk.Noted{Value: describe(record).withOutput(record, limit, args.Tail)}, nil
	}
	stream := runs.Stdout
	if args.Stream == runs.Stderr.String() {
		stream = runs.Stderr
	}
	offset := *cmp.Or(args.Offset, new(int64))
	return sdk.Noted{Value: describe(record).withPage(record, stream, offset, min(limit, cmp.Or(args.Limit, limit)))}, nil
}

// listRuns returns the latest runs, and any older one that is still going.
func listRuns(s *sdk.Session, count int) sdk.Noted {
	var reports []*report
	records := runs.List(s)
	for i, record := range records {
		if i < count || record.State == runs.Running {
			outputs, out := record.Outputs(), describe(record)
			out.Targets, out.Notes, out.Truncated = nil, nil, outputs[runs.Stdout].Size()+outputs[runs.Stderr].Size() > int64(
				s.MaxOutput,
			)
			reports = append(reports, out)
		}
	}
	if older := len(records) - len(reports); older > 0 {
		return sdk.Noted{Value: reports, Note: fmt.Sprintf("%d older runs are kept. Raise limit to list them.", older)}
	}
	return sdk.Noted{Value: reports}
}

func cancelTool() sdk.Tool {
	return sdk.Tool{
		Name:        "recipe_cancel",
		Description: "Stop one of your runs, with all that it started.",
		Effect:      sdk.Write,
		Lean:        true,
		OwnTimeout:  true, OwnOutputLimit: true,
		Handler: sdk.Handle(cancel),
	}
}

type cancelArgs struct {
	TaskID string `json:"task_id" desc:"A run's id"`
}

// cancel leaves a run that has ended as it is, and reports it.
func cancel(ctx context.Context, s *sdk.Session, args cancelArgs) (*report, error) {
	record, err := runs.Open(s, args.TaskID)
	if err != nil {
		return nil, err
	}
	if record.State == runs.Running {
		if record.Owner != s.Owner {
			return nil, sdk.Errorf(sdk.CodeNotOwned, "run %s is another agent's, and only that one can stop it", record.ID)
		}
		if err := record.Cancel(); err != nil {
			return nil, err
		}
	}
	if record, err = record.Await(ctx, cancelWait); err != nil {
		return nil, err
	}
	return describe(record).withOutput(record, int64(s.MaxOutput), nil), nil
}
