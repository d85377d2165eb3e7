package runs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lds/lds/sdk"
)

// listedRuns is how many runs a list has, unless the call sets a limit.
const listedRuns = 20

// LogsArgs are the arguments of a tool that shows a run's output, or lists runs.
type LogsArgs struct {
	TaskID   string `json:"task_id,omitempty" desc:"The id of a run; leave it out to list your runs"`
	WaitFor  string `json:"wait_for,omitempty" desc:"A regular expression; wait until the output matches it"`
	WaitSecs int    `json:"wait_secs,omitempty" min:"0" max:"55" desc:"How many seconds to wait for wait_for, or else for the run's end"`
	Tail     *int   `json:"tail" min:"0" desc:"Show only this many last lines of each stream"`
	Stream   string `json:"stream,omitempty" enum:"stdout,stderr" desc:"The stream to read a page of; default stdout"`
	Offset   *int64 `json:"offset" min:"0" desc:"The byte that the page starts at, counting from 0"`
	Limit    int64  `json:"limit,omitempty" min:"1" desc:"How many bytes the page has, or how many runs the list has"`
}

// Lists reports whether the call asks for the list of runs.
func (a LogsArgs) Lists() bool { return a.TaskID == "" && a.WaitFor == "" }

// ListLength returns how many runs to list.
func (a LogsArgs) ListLength() int { return int(cmp.Or(a.Limit, listedRuns)) }

// Paged reports whether the call asks for a page of one stream.
func (a LogsArgs) Paged() bool { return a.Stream != "" || a.Offset != nil || a.Limit > 0 }

// Follow returns the run that the arguments name, after the wait that they ask
// for. With onlyNew, wait_for is not matched against what the caller has seen.
func (rn *Runner) Follow(ctx context.Context, s *sdk.Session, a LogsArgs, onlyNew bool) (*Record, error) {
	switch {
	case a.TaskID == "":
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "wait_for needs a task_id")
	case a.Paged() && a.Tail != nil:
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "tail does not go with stream, offset or limit")
	}
	pattern, err := Pattern(a.WaitFor)
	if err != nil {
		return nil, err
	}
	r, err := rn.Open(s, a.TaskID)
	if err != nil {
		return nil, err
	}
	wait := Wait{Limit: time.Duration(a.WaitSecs) * time.Second, Pattern: pattern}
	if pattern != nil && a.WaitSecs == 0 {
		wait.Limit = CallWait(s)
	}
	if onlyNew {
		wait.From = r.Cursor(s)
	}
	return r.Await(ctx, wait)
}

// Paging holds the fields that a result has with a page of output.
type Paging struct {
	// NextOffset is absent when nothing more can follow.
	NextOffset *int64 `json:"next_offset,omitempty"`
	TotalBytes *int64 `json:"total_bytes,omitempty"`
}

// PagingLine returns the line for a result's text form, or "".
func (p Paging) PagingLine() string {
	if p.NextOffset == nil {
		return ""
	}
	return fmt.Sprintf("[%d bytes in all; go on with offset=%d]", *p.TotalBytes, *p.NextOffset)
}

// A Page is a part of one stream.
type Page struct {
	Paging
	Stream Stream
	Text   string
	// More says that the stream has more already.
	More bool
}

// Page returns the page that the arguments ask for. A stream runs through all the steps.
func (r *Record) Page(a LogsArgs, view View) Page {
	page := Page{Stream: Stdout}
	if a.Stream == Stderr.String() {
		page.Stream = Stderr
	}
	output := r.Outputs()[page.Stream]
	text, next := output.page(*cmp.Or(a.Offset, new(int64)), min(view.Limit, cmp.Or(a.Limit, view.Limit)))
	if view.Clean {
		text = Clean(text)
	}
	page.Text, page.TotalBytes, page.More = text, &output.To, next < output.To
	if page.More || r.State == Running {
		page.NextOffset = &next
	}
	return page
}
