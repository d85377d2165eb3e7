package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

func uatWorld(t *testing.T) (w *rig.World, dir string) {
	w = rig.New(t)
	dir = filepath.Join(w.Home, "queue")
	w.Setenv("UAT_DIR", dir)
	return w, dir
}

// queueTest queues a test whose steps are "action|target|value", and returns its id.
func queueTest(agent *rig.Agent, name, url string, steps ...string) string {
	var list []rig.Args
	for _, step := range steps {
		parts := strings.Split(step+"||", "|")
		list = append(list,
			rig.Args{"action": parts[0], "target": parts[1], "value": parts[2], "description": "Try to " + parts[0]})
	}
	queued := agent.OK("uat_queue_test", rig.Args{"name": name, "url": url, "steps": list})
	return regexp.MustCompile(`Test ID: (\S+)`).FindStringSubmatch(queued)[1]
}

func TestUATOneOfSixteenProcessesWins(t *testing.T) {
	t.Parallel()
	w, _ := uatWorld(t)
	agents := make([]*rig.Agent, 16)
	for i := range agents {
		agents[i] = w.Serve("--plugins", "uat")
		agents[i].OK("uat_dashboard", nil)
	}
	for range 5 {
		id := rig.Args{"test_id": queueTest(agents[0], "race", "http://localhost/", "wait")}
		var wins atomic.Int32
		var group sync.WaitGroup
		for _, agent := range agents {
			group.Go(func() {
				if result, err := agent.CallTool(t.Context(), "uat_claim_test", id); err == nil && result.Code() == "" {
					wins.Add(1)
				} else if result.Code() != "already_claimed" {
					t.Errorf("a loser got %s, %v", result.Text(), err)
				}
			})
		}
		group.Wait()
		equal(t, "winners", wins.Load(), 1)
	}
}
