// Package report presents results: as a page for people, and as JUnit XML for CI.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

// A Report is a set of results, without the typed values that may be passwords.
type Report struct {
	queue.Tally
	// Tests has the failures first, then the blocked, and is otherwise in the order given.
	Tests []Test
	// NotRun holds the tests that are pending or in progress.
	NotRun []*queue.Test
	// Filtered counts the tests that a filter has left out.
	Filtered int
	// Unreadable names the files that could not be read.
	Unreadable []string
	Made       queue.Stamp
}

// A Test is a result whose steps are joined with what came of them.
type Test struct {
	*queue.Test
	Rows []Row
	// Failure is the first step that failed, or nil.
	Failure *Row
}

// A Row is a step. Its Status is empty if the runner said nothing of it.
type Row struct {
	Number int
	queue.Step
	queue.StepResult
	// Image is the screenshot's true path, which is not for showing.
	Image string
}

// Total counts the tests that the report covers, whether or not they have a result.
func (r *Report) Total() int { return len(r.Tests) + len(r.NotRun) + len(r.Unreadable) }

// PassRate returns the share of Total that passed.
func (r *Report) PassRate() string {
	return queue.Tally{Passed: r.Passed, Skipped: r.Total() - r.Passed}.PassRate()
}

// Headline says how many tests passed, and how many are not counted.
func (r *Report) Headline() string {
	headline := fmt.Sprintf("%d of %d passed", r.Passed, r.Total())
	if len(r.NotRun) > 0 {
		headline += fmt.Sprintf(", %d not run", len(r.NotRun))
	}
	if r.Filtered > 0 {
		headline += fmt.Sprintf("; a filter hides %d more", r.Filtered)
	}
	return headline
}

// New makes a report of the tests, in any state, that wanted accepts.
func New(list queue.Listing, wanted func(*queue.Test) bool) *Report {
	r := &Report{Unreadable: list.Unreadable, Made: queue.Now()}
	var completed []*queue.Test
	for _, t := range list.Tests {
		switch {
		case !wanted(t):
			r.Filtered++
		case t.State == queue.Results:
			completed = append(completed, t)
		default:
			r.NotRun = append(r.NotRun, forReport(t))
		}
	}
	r.Tally = queue.Count(completed)
	for _, t := range completed {
		r.Tests = append(r.Tests, joinSteps(t))
	}
	order := []queue.Verdict{queue.Passed, queue.Skipped, queue.Blocked, queue.Failed}
	slices.SortStableFunc(r.Tests, func(a, b Test) int {
		return cmp.Compare(slices.Index(order, b.Result), slices.Index(order, a.Result))
	})
	return r
}

func forReport(t *queue.Test) *queue.Test {
	public := *t.ForReaders()
	public.ID = t.PublicID()
	return &public
}

func joinSteps(t *queue.Test) Test {
	test := Test{Test: forReport(t)}
	for i, step := range test.Steps {
		test.Rows = append(test.Rows, Row{Number: i + 1, Step: step})
	}
	for _, result := range test.StepResults {
		if result.Index < 0 || result.Index >= len(test.Rows) {
			continue
		}
		row := &test.Rows[result.Index]
		row.StepResult, row.Image = result, result.Screenshot
		row.Screenshot = strings.ReplaceAll(result.Screenshot, t.ID, test.ID)
		if result.Status == queue.Failed && (test.Failure == nil || row.Number < test.Failure.Number) {
			test.Failure = row
		}
	}
	return test
}
