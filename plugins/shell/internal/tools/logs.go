package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

// listedRuns is how many runs a list has, unless the call sets a limit.
const listedRuns = 20

func (sv *service) logsTool() sdk.Tool {
	return sdk.Tool{
		Name:        "shell_logs",
		Description: "Show a run's new output, or list your runs.",
		Effect:      sdk.Read,
		Handler:     sdk.Handle(sv.logs),
	}
}

type logsArgs struct {
	TaskID   string `json:"task_id,omitempty" desc:"Run id"`
	WaitFor  string `json:"wait_for,omitempty" desc:"Regex to wait for"`
	WaitSecs int    `json:"wait_secs,omitempty" min:"0" max:"55" desc:"Longest wait for it, or the end"`
	Tail     *int   `json:"tail" min:"0" desc:"Last lines"`
	Stream   string `json:"stream,omitempty" enum:"stdout,stderr" desc:"To page"`
	Offset   *int64 `json:"offset" min:"0" desc:"First byte"`
	Limit    int64  `json:"limit,omitempty" min:"1" desc:"Bytes"`
}

func (sv *service) logs(ctx context.Context, s *sdk.Session, args logsArgs) (sdk.Noted, error) {
	paged := args.Stream != "" || args.Offset != nil || args.Limit > 0
	switch {
	case args.TaskID == "" && args.WaitFor != "":
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "wait_for needs a task_id")
	case args.TaskID == "":
		return sv.list(s, int(cmp.Or(args.Limit, listedRuns))), nil
	case paged && args.Tail != nil:
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "tail does not go with stream, offset or limit")
	}
	wait, err := runs.WaitFor(s, args.WaitFor, args.WaitSecs)
	if err != nil {
		return sdk.Noted{}, err
	}
	record, err := sv.runner.Open(s, args.TaskID)
	if err != nil {
		return sdk.Noted{}, err
	}
	wait.From = record.Cursor(s)
	record, err = record.Await(ctx, wait)
	if err != nil {
		return sdk.Noted{}, err
	}
	if !paged {
		return sdk.Noted{Value: sv.showNew(s, record, args.Tail)}, nil
	}
	offset := *cmp.Or(args.Offset, new(int64))
	return sdk.Noted{Value: sv.showPage(s, record, runs.StreamNamed(args.Stream), offset, args.Limit)}, nil
}

// A listedRun is a line of the list of runs.
type listedRun struct {
	ID         string     `json:"id"`
	State      runs.State `json:"state"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Command    string     `json:"command"`
	WorkingDir string     `json:"working_dir"`
	StartedAt  int64      `json:"started_at"`
	DurationMS int64      `json:"duration_ms"`
	URL        string     `json:"url,omitempty"`
	SnapshotID string     `json:"snapshot_id,omitempty"`
}

type runList []listedRun

func (sv *service) list(s *sdk.Session, count int) sdk.Noted {
	records, note := sv.runner.List(s, count)
	var list runList
	for _, r := range records {
		list = append(list, listedRun{
			ID: r.ID, State: r.State, ExitCode: exitCode(r), Command: r.Summary(), WorkingDir: r.Dir,
			StartedAt: r.Started.Unix(), DurationMS: r.Duration.Milliseconds(),
			URL: sv.describe(r).URL, SnapshotID: r.Changes.SnapshotID,
		})
	}
	return sdk.Noted{Value: list, Note: note}
}

// PlainText returns a line for each run, as the shell's jobs command does.
func (list runList) PlainText() string {
	var text strings.Builder
	for _, r := range list {
		status := runs.Status(r.State, *cmp.Or(r.ExitCode, new(int)))
		fmt.Fprintf(&text, "%s  %s  %s\n", r.ID, strings.TrimSpace(status+" "+r.URL), r.Command)
	}
	return cmp.Or(text.String(), "You have no runs.")
}
