package agents_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func register(t *testing.T, records ...agents.Record) (stateDir string) {
	stateDir = t.TempDir()
	for _, record := range records {
		if err := agents.Register(stateDir, record); err != nil {
			t.Fatal(err)
		}
	}
	return stateDir
}

func TestFindTakesTheStartOfANameWithinTheProject(t *testing.T) {
	stateDir := register(t, agents.Record{Name: "fox-1", Project: "/a"}, agents.Record{Name: "fox-2", Project: "/b"},
		agents.Record{Name: "frog-1", Project: "/a"})
	for typed, want := range map[string]string{
		"fox": "fox-1", "fox-2": "fox-2", "f": "several", "": "no agent", "owl": "no agent",
	} {
		found, err := agents.Find(stateDir, "/a", typed)
		sdktest.Contains(t, fmt.Sprint(found.Name, err), want)
	}
}

func TestEachMessageIsTakenOnce(t *testing.T) {
	stateDir := register(t, agents.Record{Name: "fox-1"})
	taken := make([][]string, 20)
	var busy sync.WaitGroup
	for i := range taken {
		busy.Go(func() {
			if err := agents.Tell(stateDir, "fox-1", fmt.Sprint(i)); err != nil {
				t.Error(err)
			}
			taken[i] = agents.TakeMessages(stateDir, "fox-1")
		})
	}
	busy.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	if len(all) != len(taken) || len(slices.Compact(all)) != len(taken) {
		t.Errorf("these were taken: %q", all)
	}
	if agents.Tell(stateDir, "../fox-1", "x") == nil {
		t.Error("a path was taken for a name")
	}
}

func TestLongMessagesComeWithSeveralResults(t *testing.T) {
	stateDir := register(t, agents.Record{Name: "fox-1"})
	for range 3 {
		if err := agents.Tell(stateDir, "fox-1", strings.Repeat("x", agents.MaxMessage)); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []int{2, 1, 0} {
		if got := len(agents.TakeMessages(stateDir, "fox-1")); got != want {
			t.Errorf("a result brings %d messages, not %d", got, want)
		}
	}
}

func TestNoLineOfACommandPassesForOneOfOurs(t *testing.T) {
	got := agents.Describe(requests.Filed{Agent: "fox-1", Request: requests.Request{
		Kind: "command", Subject: "true\nin: /tmp", Dir: "/project", Text: "run it",
	}})
	if want := []string{
		"fox-1 wants to run it",
		"command: true",
		"       | in: /tmp",
		"in: /project",
	}; !slices.Equal(
		got,
		want,
	) {
		t.Errorf("got %q", got)
	}
}
