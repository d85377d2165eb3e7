package tools

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRandomWorkLosesNothing")
	stepCount = flag.Int("steps", 40, "its steps for each seed")
)

// TestRandomWorkLosesNothing mixes the tools with a person's git commands, in two checkouts.
//
//   - No call loses a file's content, and what a ref has reached stays reachable.
//   - A call that fails leaves the checkout as it was, and every write fails during a person's operation.
//   - A history tool gives the tree that git itself gives.
func TestRandomWorkLosesNothing(t *testing.T) {
	seed := *firstSeed
	onEachGit(t, func(t *testing.T) {
		s := newScenario(t, seed)
		seed++
		for range *stepCount {
			s.step()
		}
		t.Logf("outcomes: %v", s.outcomes)
	})
}

// scenarioFiles are the files that get edited. The last is ignored.
var scenarioFiles = []string{"a.txt", "b.txt", "dir/c.txt", "odd [name].txt", "new.txt", "build.log"}

// A scenario is one random sequence of work.
type scenario struct {
	t         *testing.T
	random    *rand.Rand
	checkouts [2]fixture
	oracle    oracle
	// personBusy holds the command that ends a person's operation, by the checkout that has it.
	personBusy map[string][]string
	// acknowledged holds every object that a ref has reached after a call.
	acknowledged map[string]bool
	edits        int
	outcomes     map[string]int
	diary        []string
}

func newScenario(t *testing.T, seed uint64) *scenario {
	root := unborn(t)
	lines := strings.Repeat("line\n", 9)
	root.commit("First", files{".gitignore": "*.log\n", "a.txt": lines, "b.txt": lines, "dir/c.txt": lines})
	root.git("branch", "spare")
	s := &scenario{
		t: t, random: rand.New(rand.NewPCG(seed, 0)),
		checkouts: [2]fixture{root, root.worktree("w")}, oracle: newOracle(root),
		personBusy: map[string][]string{}, acknowledged: map[string]bool{}, outcomes: map[string]int{},
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d:\n%s", seed, strings.Join(s.diary, "\n"))
		}
	})
	for _, f := range slices.Repeat(s.checkouts[:], 2) {
		s.edit(f)
		f.commit("Work", nil)
	}
	return s
}

func pick[T any](s *scenario, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *scenario) note(f fixture, format string, values ...any) {
	s.diary = append(s.diary, filepath.Base(f.dir)+": "+fmt.Sprintf(format, values...))
}

func (s *scenario) step() {
	f := pick(s, s.checkouts[:]...)
	if end := s.personBusy[f.dir]; end != nil && s.random.IntN(2) == 0 {
		s.note(f, "person: git %v", end)
		f.git("reset", "-q", "--mixed", "--", ".")
		f.git("checkout", "-q", "--", ".")
		f.git("clean", "-fdq")
		_ = f.try(end...) // the reset may have ended it already
		delete(s.personBusy, f.dir)
		return
	}
	pick(s, s.edit, s.edit, s.commit, s.commit, s.commit, s.personWorks, s.discard, s.discard,
		s.changeHistory, s.changeHistory, s.changeHistory, s.changeHistory, s.endOperation)(f)
}

// edit changes one line of a file to text that no other has, or deletes the file.
func (s *scenario) edit(f fixture) {
	name := pick(s, scenarioFiles...)
	s.note(f, "edit %s", name)
	if s.random.IntN(10) == 0 {
		f.remove(name)
		return
	}
	content, _ := os.ReadFile(filepath.Join(f.dir, name))
	lines := strings.Split(string(content)+strings.Repeat("\n", max(0, 9-strings.Count(string(content), "\n"))), "\n")
	s.edits++
	lines[pick(s, 0, 0, 8)] = fmt.Sprint("edit ", s.edits)
	f.write(files{name: strings.Join(lines, "\n")})
}

func (s *scenario) revision(f fixture) string {
	return pick(s, strings.Fields(f.git("rev-list", "--branches", "--topo-order", "--max-count=8"))...)
}

func (s *scenario) personWorks(f fixture) {
	if s.personBusy[f.dir] != nil || s.operation(f) != "" {
		return
	}
	s.edit(f)
	command := pick(s,
		[]string{"add", "-A"}, []string{"commit", "-am", "Person"}, []string{"bisect", "start"},
		[]string{"cherry-pick", s.revision(f)}, []string{"merge", "--no-commit", "--no-ff", s.revision(f)},
		[]string{"rebase", "--autostash", "--exec", "false", "HEAD^"},
	)
	s.note(f, "person: git %v", command)
	_ = f.try(command...) // it may stop, or be refused
	switch operation := s.operation(f); operation {
	case "":
	case "bisect":
		s.personBusy[f.dir] = []string{operation, "reset"}
	default:
		s.personBusy[f.dir] = []string{operation, "--abort"}
	}
}

func (s *scenario) operation(f fixture) string {
	return string(get[statusResult](f, "git_status", args{}).Operation)
}

func (s *scenario) commit(f fixture) {
	s.edit(f)
	s.call(f, "git_commit", pick(s,
		args{"message": "All"}, args{"message": "All"}, args{"amend": true, "force": true},
		args{"message": "Some", "paths": pick(s, scenarioFiles...), "other_staged": "restage"},
	))
}

func (s *scenario) discard(f fixture) {
	s.edit(f)
	switch s.random.IntN(6) {
	case 0:
		s.call(f, "git_restore", args{"paths": pick(s, ".", "dir", "a.txt"), "source": pick(s, "HEAD", s.revision(f))})
	case 1, 2:
		s.call(f, "git_reset", args{"mode": pick(s, "hard", "hard", "mixed", "soft"), "target": s.revision(f), "force": true})
	case 3:
		s.call(f, "git_switch", pick(s,
			args{"branch": pick(s, "main", "w", "spare")}, args{"branch": s.revision(f), "detach": true}))
	case 4:
		s.call(f, "git_stash_push", args{"include_untracked": pick(s, true, false)})
	default:
		s.call(f, pick(s, "git_stash_apply", "git_stash_apply", "git_stash_abort"), args{"index": 0})
	}
}

func (s *scenario) endOperation(f fixture) {
	if s.operation(f) != "" {
		s.call(f, pick(s, "git_continue", "git_abort", "git_abort"), args{})
	}
}

// changeHistory compares a merge, rebase, pick or revert with git's own.
func (s *scenario) changeHistory(f fixture) {
	if s.personBusy[f.dir] == nil {
		s.endOperation(f)
		if s.random.IntN(2) == 0 {
			s.call(f, "git_commit", args{"message": "Tidy"})
		}
	}
	if s.random.IntN(3) == 0 {
		s.edit(f)
	}
	head, other := f.git("rev-parse", "HEAD"), s.revision(f)
	operation := pick(s, "merge", "rebase", "cherry-pick", "revert")
	call := map[string]args{
		"merge":       {"branch": other, "into_branch": f.git("rev-parse", "--abbrev-ref", "HEAD")},
		"rebase":      {"onto": other, "force": true},
		"cherry-pick": {"commits": other},
		"revert":      {"commit": other},
	}[operation]
	call["on_conflict"] = pick(s, "abort", "keep", "keep")
	reply := s.call(f, "git_"+strings.ReplaceAll(operation, "-", "_"), call)
	if !slices.Contains([]string{"", codeConflict, codeNothingToCommit}, reply.Code) {
		return
	}
	want, conflicted := s.oracle.run(head, operation, other)
	if conflicted != (reply.Code == codeConflict) {
		s.t.Fatalf("git itself has a conflict: %v, but got %s %s", conflicted, reply.Code, reply.Text)
	}
	if conflicted && (call["on_conflict"] == "abort" || s.random.IntN(3) == 0) {
		return
	}
	for reply.Code == codeConflict {
		resolveConflicts(f)
		reply = s.call(f, "git_continue", args{})
	}
	if got := f.git("rev-parse", "HEAD^{tree}"); got != want {
		s.t.Fatalf("git itself gives the tree %s, but after %s %s it is\n%s",
			s.oracle.git("ls-tree", "-r", want), reply.Code, reply.Text, f.git("ls-tree", "-r", got))
	}
	s.outcomes["compared with git"]++
}

// call calls a tool, and checks what must hold for all of them.
func (s *scenario) call(f fixture, tool string, a args) sdktest.Reply {
	before := observe(f)
	reply := f.Call(tool, f.in(a))
	after := observe(f)
	s.note(f, "%s %v: %s", tool, a, reply.Code)
	s.outcomes[reply.Code]++

	kept := reply.Code == codeConflict && strings.Contains(reply.Details, `"aborted":false`)
	switch {
	case reply.Code == sdk.CodeInternal || reply.Code == sdk.CodeIO:
		s.t.Fatalf("%s: %s", reply.Code, reply.Text)
	case reply.Code == "" && s.personBusy[f.dir] != nil:
		s.t.Fatalf("%s went ahead during a person's operation", tool)
	case reply.Code != "" && !kept && !before.same(after):
		s.t.Fatalf("%s changed\n%v to\n%v, and failed with: %s", tool, before, after, reply.Text)
	}

	reachable := reachableObjects(s.checkouts[0])
	// As with git commit -a, a file replaces what was staged for it.
	withIndex := tool != "git_commit" && tool != "git_continue"
	for object, name := range before.contents(withIndex) {
		if _, stays := after.contents(true)[object]; !stays && !reachable[object] {
			s.t.Fatalf("%s has lost the content of %s: %s", tool, name, reply.Text)
		}
	}
	for object := range s.acknowledged {
		if !reachable[object] {
			s.t.Fatalf("after %s, no ref reaches %s", tool, object)
		}
	}
	// What a person's operation has made so far is theirs to drop.
	if len(s.personBusy) == 0 {
		maps.Copy(s.acknowledged, reachable)
	}
	return reply
}
