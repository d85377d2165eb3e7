package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestJournalAppendsFromSeveralProcessesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	const each = 25
	w := rig.New(t)
	w.InitRepo(nil)
	agents := []*rig.Agent{
		w.Serve("--plugins", "journal"),
		w.Serve("--plugins", "journal"),
		w.Serve("--plugins", "journal"),
	}
	together(t, agents, 1, "journal_open_chapter",
		func(agent, _ int) rig.Args { return rig.Args{"name": fmt.Sprint("c", agent)} })
	together(t, agents, each, "journal_append_progress", func(agent, i int) rig.Args {
		return rig.Args{"chapter_id": "c0", "line": fmt.Sprint(agent, i)}
	})

	lines := rig.Get[[]string](agents[0], "journal_progress_of", rig.Args{"chapter_id": "c0"})
	next := map[string]int{}
	for _, line := range lines {
		agent, i, _ := strings.Cut(line, " ")
		if i != fmt.Sprint(next[agent]) {
			t.Fatalf("%q is out of order in %q", line, lines)
		}
		next[agent]++
	}
	byID := w.Run(sdktest.Need(t, "sqlite3"), "workspace/.journal.db",
		"SELECT json_extract(payload, '$.body') FROM event_log WHERE section_name = 'Progress' ORDER BY event_id")
	if len(lines) != each*len(agents) || byID != strings.Join(lines, "\n") {
		t.Errorf("the tool gives %q, and the order of ids %q", lines, byID)
	}
}

func TestJournalIsCheckedByTheDoctorAndNotCreated(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	agent := w.Serve("--plugins", "journal")
	agent.OK("journal_tail", nil)
	sdktest.Contains(t, agent.OK("session_doctor", nil), "journal-db-writable", "workspace/ does not exist", "stale-lock")
}
