package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const uatRounds = 100

// A uatQueue is a served queue with a test for each round, and their ids.
type uatQueue struct {
	agent            *rig.Agent
	pending, claimed []string
}

// newUATQueue fills a queue with copies of a real result.
func newUATQueue(b *testing.B, results int) *uatQueue {
	w := rig.New(b)
	w.Setenv("UAT_DIR", w.Dir)
	q := &uatQueue{agent: w.Serve()}
	step := rig.Args{"action": "click", "target": "#go", "description": "Press the button"}
	for range uatRounds + 2 {
		queued := q.agent.OK("uat_queue_test",
			rig.Args{"name": "A test", "url": "http://localhost/", "steps": []rig.Args{step, step, step}})
		q.pending = append(q.pending, regexp.MustCompile(`Test ID: (\S+)`).FindStringSubmatch(queued)[1])
	}
	sample := filepath.Join(w.Dir, "results", q.pending[0])
	q.claim()
	q.complete()
	result, page := sdktest.ReadFile(b, sample+".json"), sdktest.ReadFile(b, sample+".md")
	for i := range results {
		w.Write(map[string]string{fmt.Sprintf("results/old-%d.json", i): result, fmt.Sprintf("results/old-%d.md", i): page})
	}
	return q
}

func (q *uatQueue) claim() {
	q.agent.OK("uat_claim_test", rig.Args{"test_id": q.pending[0]})
	q.pending, q.claimed = q.pending[1:], append(q.claimed, q.pending[0])
}

func (q *uatQueue) complete() {
	q.agent.OK("uat_complete_test", rig.Args{"test_id": q.claimed[0], "status": "passed", "summary": "Fine"})
	q.claimed = q.claimed[1:]
}

func BenchmarkUAT(b *testing.B) {
	full, tenth, empty := newUATQueue(b, 10_000), newUATQueue(b, 1000), newUATQueue(b, 0)
	compare("`uat_claim_test`, 10,000 results", "no results", 1.5, uatRounds, full.claim, empty.claim)
	compare("`uat_complete_test`, 10,000 results", "no results", 1.5, uatRounds, full.complete, empty.complete)
	times := medians(11, func() { full.agent.OK("uat_dashboard", nil) }, func() { tenth.agent.OK("uat_dashboard", nil) })
	reportTimes("`uat_dashboard`, 10,000 results", "1,000 results", 10, times[0], times[1])
}
