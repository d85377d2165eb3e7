// Package report presents results: as a page for people, and as JUnit XML for CI.
package report

import (
	"cmp"
	"slices"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

// A Report is a set of results, without their passwords.
type Report struct {
	queue.Tally
	// Tests has the failures first, then the blocked, and is otherwise in the order given.
	Tests []Test
	// Unreadable names the files that are left out.
	Unreadable []string
	Made       queue.Stamp
}

// A Test is a result whose steps are joined with what came of them.
type Test struct {
	*queue.Test
	Rows []Row
}

// A Row is a step. Its Status is empty if the runner said nothing of it.
type Row struct {
	Number int
	queue.Step
	queue.StepResult
}

// New makes a report of completed tests.
func New(list queue.Listing) *Report {
	r := &Report{Tally: queue.Count(list.Tests), Unreadable: list.Unreadable, Made: queue.Now()}
	for _, t := range list.Tests {
		test := Test{Test: t.Public()}
		for i, step := range test.Steps {
			test.Rows = append(test.Rows, Row{Number: i + 1, Step: step})
		}
		for _, result := range test.StepResults {
			if 0 <= result.Index && result.Index < len(test.Rows) {
				test.Rows[result.Index].StepResult = result
			}
		}
		r.Tests = append(r.Tests, test)
	}
	order := []queue.Verdict{queue.Passed, queue.Skipped, queue.Blocked, queue.Failed}
	slices.SortStableFunc(r.Tests, func(a, b Test) int {
		return cmp.Compare(slices.Index(order, b.Result), slices.Index(order, a.Result))
	})
	return r
}
