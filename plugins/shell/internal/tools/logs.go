package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

func (sv *service) logsTool() sdk.Tool {
	return sdk.Tool{
		Name:        "shell_logs",
		Description: "Show a run's new output, or list your runs.",
		Effect:      sdk.Read,
		Handler:     sdk.Handle(sv.logs),
	}
}

func (sv *service) logs(ctx context.Context, s *sdk.Session, args runs.LogsArgs) (sdk.Noted, error) {
	if args.Lists() {
		return sv.list(s, args.ListLength()), nil
	}
	record, err := sv.runner.Follow(ctx, s, args, true)
	if err != nil {
		return sdk.Noted{}, err
	}
	if args.Paged() {
		return sdk.Noted{Value: sv.showPage(s, record, args)}, nil
	}
	return sdk.Noted{Value: sv.showNew(s, record, args.Tail)}, nil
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
			ID: r.ID, State: r.State, ExitCode: r.ExitCode(), Command: r.Summary(), WorkingDir: r.Dir,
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
