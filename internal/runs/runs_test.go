package runs

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
)

var runner = &Runner{}

func latest(s *sdk.Session) *Record {
	records, _ := runner.List(s, 1)
	return records[0]
}

func begun(t *testing.T, s *sdk.Session) *run {
	t.Helper()
	r, err := begin(t.Context(), s, home(s.StateDir), Plan{Kind: Tests, Jobs: make([]Job, 2)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.close)
	return r
}

func session(t *testing.T) *sdk.Session {
	return &sdk.Session{Settings: sdk.Settings{StateDir: t.TempDir()}}
}

func TestARunWithoutItsProcessIsInterrupted(t *testing.T) {
	s := session(t)
	r := begun(t, s)
	if got := latest(s).State; got != Running {
		t.Errorf("while locked, it is %s", got)
	}
	if _, err := r.journal.WriteString(`{"version":1,"state":"fini`); err != nil {
		t.Fatal(err)
	}
	r.close()
	if got := latest(s); got.State != Interrupted || got.Steps[0].ExitCode != -1 || got.Steps[1].State != Skipped {
		t.Errorf("got %+v", got)
	}
}

func TestAHugeStreamKeepsItsEnds(t *testing.T) {
	r := begun(t, session(t))
	for _, c := range []byte("abcdefg") {
		_, _ = r.streams[Stdout].Write(bytes.Repeat([]byte{c}, segmentSize-1))
	}
	if err := r.streams[Stdout].close(); err != nil {
		t.Fatal(err)
	}
	if size := diskSize(r.folder); size > 2*keptSegments*segmentSize+1000 {
		t.Errorf("%d bytes are kept", size)
	}
	out := r.Outputs()[Stdout]
	text := View{Limit: 4}.Show(r.Outputs()).Stdout
	if !strings.HasPrefix(text, "aa\n") || !strings.HasSuffix(text, "\ngg") || out.Size() != 7*(segmentSize-1) {
		t.Errorf("the ends of %d bytes are %q", out.Size(), text)
	}
	if text, next := out.page(segmentSize-2, 4); text != "abbb" || next != segmentSize+2 {
		t.Errorf("across files: %q, %d", text, next)
	}
	if text, next := out.page(2*segmentSize, 4); !strings.Contains(text, "not kept") || next != 5*segmentSize {
		t.Errorf("in the gap: %q, %d", text, next)
	}
}

func TestPruningSparesLiveAndRecentRuns(t *testing.T) {
	s := session(t)
	alive, old, recent := begun(t, s), begun(t, s), begun(t, s)
	old.close()
	recent.close()
	kept := func(r *run) bool {
		_, err := os.Stat(r.folder)
		return err == nil
	}
	prune(home(s.StateDir), 1, keptBytes)
	if !kept(alive) || kept(old) || !kept(recent) {
		t.Errorf("by count, it kept %q", folders(home(s.StateDir)))
	}
	prune(home(s.StateDir), keptRuns, 1)
	if !kept(alive) || kept(recent) {
		t.Errorf("by size, it kept %q", folders(home(s.StateDir)))
	}
}

func TestRunsOfEarlierReleasesJoinTheOneStore(t *testing.T) {
	s := session(t)
	var ids []string
	for _, plugin := range []string{"shell", "recipe"} {
		r, err := begin(t.Context(), s, filepath.Join(s.StateDir, plugin, "runs"), Plan{Kind: Tests, Jobs: make([]Job, 1)})
		if err != nil {
			t.Fatal(err)
		}
		r.close()
		ids = append(ids, r.ID)
	}
	for _, id := range ids {
		if _, err := runner.Open(s, id); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyLiveRunsAreGoing(t *testing.T) {
	s := session(t)
	alive, killed := begun(t, s), begun(t, s)
	_ = killed.lock.Close() // as when its process dies
	if going := Going(s.StateDir); len(going) != 1 || going[0].ID != alive.ID {
		t.Errorf("these are going: %+v", going)
	}
}
