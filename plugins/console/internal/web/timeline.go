package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/lds/lds/internal/audit"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/console/internal/board"
)

const entriesPerPage = 100

type timelineData struct {
	Head agentHead
	// Live has the runs that are in progress.
	Live    []board.Run
	Entries []entry
	// Older is the address of the next page, and IsLatest says that this is the first.
	Older    string
	IsLatest bool
}

// An entry is a call and the steps that it made, or a step whose call is no longer in the log.
type entry struct {
	Call  *audit.Record
	Steps []reports.Step
	// Time is when it began, and ended when it did.
	Time, ended time.Time
}

func (s *Site) timeline(look *board.Look, r *http.Request) (view, error) {
	head, err := headOf(look, r.PathValue("agent"), "timeline")
	if err != nil {
		return view{}, err
	}
	data := timelineData{Head: head, IsLatest: !r.URL.Query().Has("before")}
	for _, running := range head.Running {
		if run, err := look.Run(running.RunID, lastLines); err == nil && run.State == runs.Running { // a call has no run
			data.Live = append(data.Live, run)
		}
	}

	// A page begins after a time, and after the last step of the pages before it.
	lastStep := r.FormValue("step")
	steps := look.Steps(head.Name, lastStep, 2*entriesPerPage)
	data.Entries = merge(look.Calls(head.Name), steps)
	if before, err := strconv.ParseInt(r.FormValue("before"), 10, 64); err == nil {
		data.Entries = slices.DeleteFunc(data.Entries, func(e entry) bool { return e.ended.UnixNano() >= before })
	}
	if len(data.Entries) > entriesPerPage {
		data.Entries = data.Entries[:entriesPerPage]
		for _, step := range steps {
			if !slices.ContainsFunc(data.Entries, func(e entry) bool { return e.has(step) }) {
				break
			}
			lastStep = step.ID
		}
		before := strconv.FormatInt(data.Entries[entriesPerPage-1].ended.UnixNano(), 10)
		data.Older = s.at("agents", head.Name) + "?" + url.Values{"before": {before}, "step": {lastStep}}.Encode()
	}
	return head.view(data), nil
}

func (e entry) has(step reports.Step) bool {
	return slices.ContainsFunc(e.Steps, func(own reports.Step) bool { return own.ID == step.ID })
}

// Key tells the entry from the others of its page.
func (e entry) Key() string { return strconv.FormatInt(e.Time.UnixNano(), 36) }

// merge returns the entries, latest first.
func merge(calls []audit.Record, steps []reports.Step) []entry {
	entries := make([]entry, 0, len(calls)+len(steps))
	for i, call := range slices.Backward(calls) {
		e := entry{Call: &calls[i], Time: call.Time, ended: call.Time}
		if call.Status != audit.StatusRunEnded {
			e.ended = call.Time.Add(time.Duration(call.DurationMS * float64(time.Millisecond)))
		}
		entries = append(entries, e)
	}
	for _, step := range steps {
		if i := slices.IndexFunc(entries[:len(calls)], func(e entry) bool { return e.made(&step) }); i >= 0 {
			entries[i].Steps = append(entries[i].Steps, step)
		} else {
			entries = append(entries, entry{Steps: []reports.Step{step}, Time: step.Time, ended: step.Time})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return b.ended.Compare(a.ended) })
	return entries
}

// made reports whether the step came of the entry's call.
func (e entry) made(step *reports.Step) bool {
	if e.Call.Run != nil && step.RunID != "" {
		return e.Call.Run.ID == step.RunID
	}
	return e.Call.Tool == step.Tool && !step.Time.Before(e.Time) && !step.Time.After(e.ended)
}

// wholeOutput is as much of a run's output as its own page shows.
var wholeOutput = runs.View{Limit: 256 << 10, Clean: true}

func (s *Site) run(look *board.Look, r *http.Request) (view, error) {
	run, err := look.Run(r.PathValue("run"), wholeOutput)
	if err != nil {
		return view{}, err
	}
	return view{Template: "run", Title: run.Summary(), Data: run}, nil
}
