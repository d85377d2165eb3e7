package tools

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/sdk/sdktest"
)

// A crowd is a project in which one landing holds the queue, so that all that come after it share a batch.
type crowd struct {
	fixture
	gate   string
	holder fixture
	agents map[string]fixture
}

// newCrowd returns a crowd whose check runs script, and fails with the name of any file that begins with "bad".
func newCrowd(t *testing.T, script string) *crowd {
	c := &crowd{gate: filepath.Join(sdktest.TempDir(t), "gate"), agents: map[string]fixture{}}
	c.fixture = checked(t, "until test -f '"+c.gate+"'; do sleep 0.01; done; ! ls bad* 2>/dev/null && "+script)
	c.holder = c.another().worktree("holder")
	c.holder.commit("Hold", files{"holder": ""})
	get[landResult](c.holder, "git_land", args{"background": true})
	sdktest.Eventually(t, "the first check", func() bool { return c.checker().count() > 0 })
	return c
}

// enter has a new agent queue a commit of content.
func (c *crowd) enter(name string, content files, strategy string) fixture {
	w := c.another().worktree(name)
	w.commit(name, content)
	equal(c.t, get[landResult](w, "git_land", args{"background": true, "strategy": strategy}).State, "queued")
	c.agents[name] = w
	return w
}

// finish lets the checks end, and returns each agent's reply.
func (c *crowd) finish() map[string]sdktest.Reply {
	sdktest.Must(c.t, os.WriteFile(c.gate, nil, 0o644))
	replies := map[string]sdktest.Reply{}
	for name, w := range c.agents {
		replies[name] = w.Call("git_land", args{"working_dir": name})
	}
	return replies
}

func codesOf(replies map[string]sdktest.Reply) map[string]string {
	codes := map[string]string{}
	for name, reply := range replies {
		if reply.Code != "" {
			codes[name] = reply.Code
		}
	}
	return codes
}

func TestABatchIsCheckedOnceAndKeepsEachStrategy(t *testing.T) {
	c := newCrowd(t, "true")
	for _, strategy := range []string{"merge", "squash", "rebase"} {
		t.Setenv("GIT_COMMITTER_NAME", "by "+strategy)
		c.enter(strategy, files{strategy: ""}, strategy)
	}
	equal(t, codesOf(c.finish()), map[string]string{})
	equal(t, c.checker().count(), 2)
	equal(t, c.git("log", "--first-parent", "-3", "--format=%s, %cn"),
		"rebase, by rebase\nsquash, by squash\nMerge branch 'merge' into main, by merge")
	equal(t, strings.Count(c.git("reflog", "main"), "Fast-forward"), 2)
}

func TestABatchFindsWhoBrokeIt(t *testing.T) {
	c := newCrowd(t, "true")
	for _, name := range []string{"w1", "w2", "bad3", "w4", "w5", "bad6", "w7"} {
		c.enter(name, files{name: ""}, "merge")
	}
	replies := c.finish()
	equal(t, codesOf(replies), map[string]string{"bad3": "checks_failed", "bad6": "checks_failed"})
	for _, name := range []string{"bad3", "bad6"} {
		sdktest.Contains(t, replies[name].Details, `"output":"`+name+`\n"`)
	}
	equal(t, strings.Contains(c.git("log", "-g", "--name-only", "-m", "--format=", "main"), "bad"), false)
	equal(t, strings.Count(c.git("ls-files", "w*"), "w"), 5)
}

func TestAConflictTurnsBackOnlyItsAuthor(t *testing.T) {
	c := newCrowd(t, "true")
	c.enter("first", files{"a.txt": "first\n"}, "merge")
	c.enter("second", files{"a.txt": "second\n"}, "merge")
	// This conflicts only with work that does not land.
	c.enter("red", files{"b.txt": "red\n", "bad": ""}, "merge")
	c.enter("green", files{"b.txt": "green\n"}, "merge")
	// This meets a person's file.
	c.enter("blocked", files{"draft": ""}, "merge")
	c.write(files{"draft": "mine"})
	want := map[string]string{"second": "merge_conflict", "red": "checks_failed", "blocked": "uncommitted_changes"}
	equal(t, codesOf(c.finish()), want)
	equal(t, c.read("a.txt")+c.read("b.txt")+c.read("draft"), "first\ngreen\nmine")
}

func TestARedTargetIsNobodysFaultAndCanBeFixed(t *testing.T) {
	f := checked(t, "test ! -f bad")
	f.commit("Break", files{"bad": ""})
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	reply := w.failLand(args{}, "checks_failed")
	sdktest.Contains(t, reply.Text+reply.Details, "main itself is red", `"target_fails":true`)

	c := newCrowd(t, "test -f fix")
	c.enter("bad", files{"bad": ""}, "merge")
	c.enter("plain", files{"plain": ""}, "merge")
	c.enter("fix", files{"fix": ""}, "merge")
	replies := c.finish()
	equal(t, codesOf(replies), map[string]string{"bad": "checks_failed"})
	sdktest.Contains(t, replies["bad"].Text, "failed on the commits of bad")
}

func TestATreeThatHasPassedIsNotCheckedAgain(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"a.txt": "landed\n"})
	f.write(files{"a.txt": "in the way"})
	w.failLand(args{}, "uncommitted_changes")
	f.git("restore", ".")
	equal(t, len(get[landResult](w, "git_land", args{}).Checks), 1)
	equal(t, f.checker().count(), 1)
}

func TestAgentsWithOtherRightsShareNoBatch(t *testing.T) {
	c := newCrowd(t, "true")
	c.SetConfig("[isolation]\nnetwork = true")
	c.enter("wide", files{"wide": ""}, "merge")
	c.SetConfig("")
	c.enter("narrow", files{"narrow": ""}, "merge")
	equal(t, codesOf(c.finish()), map[string]string{})
	equal(t, c.checker().count(), 3)
}

func TestALandingOutlastsItsCall(t *testing.T) {
	c := newCrowd(t, "true")
	w := c.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		sdktest.Eventually(t, "the landing to queue", func() bool { return len(c.landings()) == 2 })
	}()
	equal(t, c.CallContext(ctx, "git_land", args{"working_dir": "w"}).Code, "cancelled")
	c.Wire.TimeoutMs = 30_000
	c.agents["w"] = w
	sdktest.Contains(t, c.finish()["w"].Text, `"state":"landed"`)
	equal(t, c.checker().count(), 2)
}

func (f fixture) landings() []reports.Landing {
	out, _, _ := f.Command("landings", "--json")
	var report reports.Landings
	sdktest.Must(f.t, json.Unmarshal([]byte(out), &report))
	return report.Landings
}

func TestLandingsShowsTheQueue(t *testing.T) {
	c := newCrowd(t, "true")
	w := c.enter("next", files{"next": ""}, "squash")
	sdktest.Eventually(t, "the check to show", func() bool { return len(c.landings()[0].Checks) > 0 })
	all := c.landings()
	equal(
		t,
		[]any{all[0].State, all[0].Checks},
		[]any{"checking", []reports.Check{{Name: "test", State: "running", RunID: "run1"}}},
	)
	equal(t, []any{all[1].Agent, all[1].Branch, all[1].State, all[1].Commits[0].Summary},
		[]any{w.Wire.GetOwner(), "next", "waiting", "next"})
	text, _, _ := c.Command("landings")
	sdktest.Contains(t, text, "1. holder onto main", "test: running  run1", "2. next onto main")
	c.finish()
}
