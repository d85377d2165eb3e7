package tools

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// A model follows who changes which file, by looking at all of them after each action.
type model struct {
	t      *testing.T
	random *rand.Rand
	agents []*sdktest.Host
	runs   []*shell
	// files has each file's and link's content, and made what each run has done to each path.
	files map[string]string
	made  map[*shell]map[string][]modelChange
	count int
}

type modelChange struct{ before, after string }

// then adds a change to those of one path. One that goes on from the last is joined to it.
func then(changes []modelChange, next modelChange) []modelChange {
	if last := len(changes) - 1; last >= 0 && changes[last].after == next.before {
		next.before, changes = changes[last].before, changes[:last]
	}
	if next.before == next.after {
		return changes
	}
	return append(changes, next)
}

func (m *model) root() string { return m.agents[0].Root() }

func describeState(state history.State, sum history.Sum) string {
	switch state.Kind {
	case history.File:
		return fmt.Sprintf("%v %x", state.Mode, sum[:6])
	case history.Link:
		return "link to " + state.Target
	}
	return ""
}

// observe puts all that has changed since the last look down to run, which may be nil.
func (m *model) observe(run *shell) {
	now := map[string]string{}
	sdktest.Must(m.t, filepath.Walk(m.root(), func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			if err == nil && info.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		target, _ := os.Readlink(path)
		content, _ := os.ReadFile(path)
		state := history.State{Kind: history.KindOf(info.Mode()), Mode: info.Mode().Perm(), Target: target}
		now[path] = describeState(state, sha256.Sum256(content))
		return nil
	}))
	for _, path := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(m.files))) {
		if run != nil && m.files[path] != now[path] {
			m.made[run][path] = then(m.made[run][path], modelChange{m.files[path], now[path]})
			m.files[path] = now[path]
		}
	}
	m.files = now
}

func (m *model) path() string {
	return []string{"a", "b", "c", "a/a", "a/b", "b/a", "c/b", "a/b/a", "data/x", "data"}[m.random.IntN(10)]
}

// text returns content that no file has had, in a length that few have had.
func (m *model) text() string {
	m.count++
	return fmt.Sprint(m.count, strings.Repeat("x", m.count))
}

func (m *model) command() string {
	return []string{
		"echo " + m.text() + " > " + m.path(), "echo " + m.text() + " >> " + m.path(), "mkdir -p " + m.path(),
		"rm -rf " + m.path(), "mv " + m.path() + " " + m.path(), "cp -R " + m.path() + " " + m.path(),
		"ln -s ../b " + m.path(), "echo " + m.text() + " > temp; mv temp " + m.path() + "; rm -f temp",
		"head -c 100000 /dev/urandom > " + m.path(),
	}[m.random.IntN(9)]
}

func (m *model) act(withPerson bool) {
	agent := m.agents[m.random.IntN(len(m.agents))]
	switch choice := m.random.IntN(20); {
	case choice < 2 && len(m.runs) < 4 || len(m.runs) == 0:
		run := startShell(m.t, agent, sdk.Run{Background: true})
		m.runs, m.made[run] = append(m.runs, run), map[string][]modelChange{}
	case choice < 4:
		m.end(m.random.IntN(len(m.runs)), choice == 3)
	case choice < 6:
		name := m.path()
		agent.Call("read_file", args{"path": name})
		agent.Call("write_file", args{"path": name, "content": m.text()})
	case choice == 6:
		agent.Call("delete_file", args{"path": m.path(), "recursive": true})
	case choice == 7:
		agent.Call("move_file", args{"source": m.path(), "destination": m.path()})
	case choice < 10 && withPerson:
		_ = os.WriteFile(filepath.Join(m.root(), m.path()), []byte(m.text()), 0o644) // the path may be a folder
	case choice == 10 && withPerson:
		sdktest.Git(m.t, m.root(), "commit", "-qam", "Save", "--allow-empty")
	default:
		run := m.runs[m.random.IntN(len(m.runs))]
		command := m.command()
		// Room is made by pruning, so a history that is to be undone whole never meets a full disk.
		if withPerson && choice == 11 {
			command = "cat /dev/zero > $TMPDIR/filler; " + command + "; rm $TMPDIR/filler"
		}
		m.t.Log(run.id, command)
		run.do(command)
		run.settle()
		m.observe(run)
	}
	m.observe(nil)
}

// end ends a run, and requires that its step has all that the run did and nothing else.
func (m *model) end(i int, kill bool) {
	run := m.runs[i]
	m.runs = slices.Delete(m.runs, i, i+1)
	if kill {
		sdktest.Must(m.t, run.cmd.Process.Kill())
	}
	ran := run.end()
	if !listening {
		return // a comparison also takes in what other runs did meanwhile
	}
	// A full disk may refuse a change, or let a deletion free its room. The result names both.
	var freed []string
	for _, sentence := range ran.CannotUndo {
		if name, ok := strings.CutSuffix(sentence, " ("+journal.Freed+")"); ok {
			freed = append(freed, filepath.Join(m.root(), name))
		} else {
			sdktest.Contains(m.t, sentence, "so the change was refused")
		}
	}
	got := map[string][]modelChange{}
	if ran.SnapshotID != "" {
		view := history.NewView(m.t.Context(), run.h.Session(), m.root())
		defer view.Close()
		parts, err := view.Get(ran.SnapshotID)
		sdktest.Must(m.t, err)
		for _, op := range parts[0].Ops {
			if op.Before.Kind == history.File && !op.Before.Prefix {
				sdktest.Must(m.t, op.Before.Measure(m.t.Context())) // which shows that the content is kept
			}
			got[op.Path] = then(
				got[op.Path],
				modelChange{describeState(op.Before, op.Before.Sum), describeState(op.After, op.After.Sum)},
			)
		}
	}
	isEmpty := func(path string, changes []modelChange) bool {
		return len(changes) == 0 || slices.Contains(freed, path)
	}
	maps.DeleteFunc(got, isEmpty)
	maps.DeleteFunc(m.made[run], isEmpty)
	equal(m.t, got, m.made[run])
}

// TestEveryStepIsExact has runs of three agents overlap with file tools, a person, kills and a
// full disk.
func TestEveryStepIsExact(t *testing.T) {
	if !onSmallDisk(t) {
		return
	}
	listened(t)
	trySeeds(t, func(seed int) bool { return seed%2 == 1 })
}

func TestAFolderThatCameAndWentIsNotInAnUndosWay(t *testing.T) {
	listened(t)
	h := newRepo(t, fileSet{"spot": "first"})
	before := workFiles(t, h)
	one, other := startShell(t, h, sdk.Run{}), startShell(t, h.Another(), sdk.Run{})
	for _, turn := range []struct {
		run     *shell
		command string
	}{{one, "rm spot"}, {other, "mkdir -p spot/inner"}, {one, "echo > spot/inner/file"}, {other, "rm -r spot"}} {
		turn.run.do(turn.command)
		turn.run.settle()
	}
	one.end()
	other.end()
	undoOK(t, h, "--since", "1h")
	equal(t, workFiles(t, h), before)
}

// TestComparedStepsUndoEverything requires that undoing all gives the start, however compared runs and tools overlap.
func TestComparedStepsUndoEverything(t *testing.T) {
	trySeeds(t, func(int) bool { return false })
}

// trySeeds plays the model. LDS_MODEL_SEEDS says how many seeds to try, and LDS_MODEL_SEED which comes first.
func trySeeds(t *testing.T, hasPerson func(seed int) bool) {
	seeds, _ := strconv.Atoi(cmp.Or(os.Getenv("LDS_MODEL_SEEDS"), "6"))
	first, _ := strconv.Atoi(cmp.Or(os.Getenv("LDS_MODEL_SEED"), "0"))
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := newRepo(t, fileSet{"a/a": "1", "b": "2", ".gitignore": "data\n"})
			sdktest.WriteFiles(t, h.Root(), fileSet{"data/x": "3"})
			m := &model{
				t: t, random: rand.New(rand.NewPCG(uint64(seed), 26)), agents: []*sdktest.Host{h, h.Another(), h.Another()},
				made: map[*shell]map[string][]modelChange{},
			}
			m.observe(nil)
			before, withPerson := workFiles(t, h), hasPerson(seed)
			for range 70 {
				m.act(withPerson)
			}
			for len(m.runs) > 0 {
				m.end(0, false)
			}
			if withPerson {
				return
			}
			after := workFiles(t, h)
			undoWhole(t, h, "--since", "1h")
			equal(t, workFiles(t, h), before)
			undoOK(t, h, "last")
			equal(t, workFiles(t, h), after)
		})
	}
}
