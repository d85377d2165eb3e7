//go:build linux

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// markup would run, or change the page, if it were not shown as text.
const markup = `<img src=x onerror="document.title='ran'">`

// nextResult returns all the text of an agent's next result.
func nextResult(a *rig.Agent) (all string) {
	for _, block := range a.Call("git_status", nil).Content {
		all += block.Text + "\n"
	}
	return all
}

func TestTheConsoleFollowsAgentsAndAnswersThem(t *testing.T) {
	w := confinedWorld(t, map[string]string{"a.txt": "one\n"})
	p := openConsole(t, w)
	p.shows("main", "No agent is connected", "lds setup")
	p.shoot("empty")
	equal(t, "the address bar", p.value("location.href"), p.Base)

	first, second := w.Serve("--isolate"), w.Serve("--isolate")
	for i, a := range []*rig.Agent{first, second} {
		name := fmt.Sprint("task", i)
		a.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
		a.OK("write_file", rig.Args{"working_dir": name, "path": "a.txt", "content": name + "\nmore\n"})
	}
	sleeper := rig.NewSleeper()
	first.OK("shell_run", rig.Args{"command": string(sleeper), "background": true})
	names := agentNames(w)
	card := "#agent-" + names[0]
	p.shows(card, "working", string(sleeper), "task0", "+2 −1", "Conflicts with task1 in a.txt")

	var ids []string
	for _, host := range []string{"one.test", "two.test", "three.test", "four.test"} {
		ids = append(ids, request(second, rig.Args{"host": host, "reason": markup}).ID)
	}
	p.await(`document.title.startsWith("(4) ")`)
	p.shows("#request-"+ids[0], "one.test", "the agent says", markup)
	p.shoot("requests")

	// What is half typed outlasts the changes around it.
	p.click(find("#request-"+ids[3]+" [name=reason]", ""))
	p.press("Use the ")
	w.Run(w.Host, "deny", ids[2])
	p.await(`document.title.startsWith("(3) ")`)
	p.press("mirror.\r")
	p.await(`document.title.startsWith("(2) ")`)
	sdktest.Contains(t, nextResult(second), "four.test", "denied", "Use the mirror.")

	// The next request takes the first one's place, under the pointer.
	p.click(find("#request-"+ids[0]+" button", "Allow"), 1, 2)
	p.await(`document.title.startsWith("(1) ")`)
	equal(t, "pending after a double click", len(pending(w)), 1)
	sdktest.Contains(t, p.Post("requests/"+ids[2], url.Values{"answer": {"always"}}), "nothing was done")
	p.click(find("#request-"+ids[1]+" button", "Always"))
	p.shows("main", "Nothing needs you", "2 grants")
	equal(t, "another agent's request", request(first, rig.Args{"host": "two.test"}).State, "allowed")
	p.click(find("#grants summary", ""))
	p.click(find("#grant-"+ids[1]+" button", "Revoke"))
	p.shows("#grants", "1 grant")

	p.click(find(card+" button", "Stop"), 1, 2)
	p.shows(card, "stopped")
	sleeper.AwaitEnd(t)
	first.Fail("git_status", nil, "agent_stopped")
	p.click(find(card+" button", "Resume"))
	p.shows(card, "idle")
	first.OK("git_status", nil)

	w.Must(first.Close())
	p.shows(card, "gone")
	p.do(chromedp.Reload())
	p.shows(card, "task0")
	p.Stop()
	p.shows("body", "lds ui has stopped")
	p.shoot("stopped")
}

func TestAPageThatIsBeingFollowedOpensAgain(t *testing.T) {
	w := confinedWorld(t, nil)
	p := openConsole(t, w)
	p.shows("main", "No agent is connected")
	// Chromium's cache holds a request back for as long as another for that address is open, up to 20 s.
	p.do(chromedp.Navigate(p.Base))
	p.shows("main", "No agent is connected")
	wasHeldBack := `performance.getEntriesByType("navigation")[0].requestStart > 19000`
	equal(t, "held back", p.value(wasHeldBack), "false")
}

func TestTheTimelineShowsRunsAndTakesStepsBack(t *testing.T) {
	const secret = "s3cr3t-value-9f8e7d6c"
	w := confinedWorld(t, map[string]string{"main.go": "package main\n", ".gitignore": ".env\n"})
	w.Write(map[string]string{".env": "API_KEY=" + secret + "\n"})
	a := w.Serve("--isolate")
	a.OK("write_file", rig.Args{"path": "main.go", "content": "package main\n\nfunc main() { println(\"hi\") }\n"})
	shell(a, "cp .env copy.txt; cat .env; echo '<b>bold</b>' >&2; exit 3")
	a.Fail("read_file", rig.Args{"path": "../home/.local/state/lds/audit.jsonl"}, "path_not_allowed")
	a.OK("write_file", rig.Args{"path": "later.txt", "content": "later\n"})
	live := rig.Get[struct{ ID string }](a, "shell_run", rig.Args{"command": "cat", "background": true}).ID
	name := agentNames(w)[0]

	p := openConsole(t, w)
	p.click(find(".agent a", "Timeline"))
	p.shows("#entries", "exit code 3", "Refused: ", "modified main.go", "created copy.txt")
	a.OK("shell_input", rig.Args{"task_id": live, "text": "as it comes\n"})
	p.shows("#live", "as it comes")
	p.shoot("timeline")

	p.click(find("#entries a", "exit code 3"))
	p.shows("main", "API_KEY=", "<b>bold</b>", "exit code 3")
	p.shoot("run")
	seen := p.value("document.body.innerHTML")
	p.click(find("a", "See what it changed"))
	p.shows("#files", "copy.txt", "API_KEY=")
	if seen += p.value("document.body.innerHTML"); strings.Contains(seen, secret) {
		t.Error("the page shows a secret")
	}

	// One step is undone, and the rest stay.
	p.click(find("a", "Undo…"))
	p.shows(".preview", "delete", "copy.txt")
	stale := url.Values{"plan": {p.value(`document.querySelector("[name=plan]").value`)}, "force": {"true"}}
	preview := strings.TrimPrefix(p.value("location.href"), p.Base)
	p.click(find("button", "Undo"))
	p.shows("main", "You made this step")
	equal(t, "the changes", w.Git("status", "--short"), " M main.go\n?? later.txt")
	sdktest.Contains(t, nextResult(a), "copy.txt")
	w.Write(map[string]string{"copy.txt": "a person's"})
	p.Post(preview, stale)
	equal(t, "after a stale page's undo", sdktest.ReadFile(t, w.Dir, "copy.txt"), "a person's")
	w.Must(os.Remove(filepath.Join(w.Dir, "copy.txt")))

	// Going back over a person's later edit takes a yes of its own.
	w.Write(map[string]string{"later.txt": "a person's"})
	p.do(chromedp.Navigate(p.Base + "agents/" + name))
	p.shows("#entries", "undone")
	p.click(find(".step", "modified main.go") + ".lastElementChild")
	p.shows(".preview", "main.go", "Also replace what was changed later in later.txt")
	p.shoot("undo")
	p.click(find("button", "Go back"))
	equal(t, "without the yes", sdktest.ReadFile(t, w.Dir, "later.txt"), "a person's")
	p.click(find("[type=checkbox]", ""))
	p.click(find("button", "Go back"))
	p.shows("main", "You made this step")
	equal(t, "the changes", w.Git("status", "--short"), "")
}

func TestTheTimelinesPagesHaveEachCallOnce(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve()
	const calls = 230
	for i := range calls {
		a.OK("write_file", rig.Args{"path": fmt.Sprintf("f%d.txt", i), "content": "x"})
	}
	c := w.UI("--no-open")
	var pages []string
	for page := "agents/" + agentNames(w)[0]; page != ""; {
		shown := c.Get(page)
		pages = append(pages, shown)
		_, next, _ := strings.Cut(shown, `rel="next" href="`)
		next, _, _ = strings.Cut(strings.ReplaceAll(next, "&amp;", "&"), `"`)
		page = strings.TrimPrefix(next, strings.TrimPrefix(c.Base, c.Origin))
	}
	all := strings.Join(pages, "")
	equal(t, "entries", strings.Count(all, `<li id="entry-`), calls)
	for i := range calls {
		equal(t, fmt.Sprint("steps for file ", i), strings.Count(all, fmt.Sprintf("created f%d.txt", i)), 1)
	}
}

func TestAReviewOutsideGitPointsToTheTimeline(t *testing.T) {
	w := confinedWorld(t, map[string]string{".safe-dev.toml": ""})
	w.Run("rm", "-rf", ".git")
	w.Serve("--isolate").OK("write_file", rig.Args{"path": "a.txt", "content": "one"})
	sdktest.Contains(t, w.UI("--no-open").Get("agents/"+agentNames(w)[0]+"/review"), "The timeline has each step")
}

func TestAReviewsCommentsReachTheAgentAndDecideItsLanding(t *testing.T) {
	w := confinedWorld(t, map[string]string{
		"price.go":       "package shop\n\n// Total adds up the prices.\nfunc Total(prices []int) int {\n\treturn 0\n}\n",
		".safe-dev.toml": "",
	})
	hold := filepath.Join(w.Dir, "hold")
	w.Write(map[string]string{".safe-dev.toml": fmt.Sprintf(
		"test = ['sh', '-c', 'echo checking the prices; while test -e %s; do sleep 0.1; done']", hold)})
	w.Git("commit", "-qam", "Hold the tests")
	w.Config("[git]\nreview = true\n")
	a := w.Serve("--isolate")
	a.OK("git_worktree_add", rig.Args{"name": "fix", "branch": "fix"})
	write := func(path, content string) {
		a.OK("write_file", rig.Args{"working_dir": "fix", "path": path, "content": content})
	}
	write(
		"price.go",
		"package shop\n\n// Total adds up the prices.\nfunc Total(prices []int) int {\n\treturn len(prices) * 42\n}\n",
	)
	write("long.html", strings.Repeat(markup+"\n", 80))
	a.OK("git_commit", rig.Args{"working_dir": "fix", "message": "Add up the prices"})

	p := openConsole(t, w)
	p.click(find(".agent a", "Review"))
	p.shows("#files", "price.go", markup)
	p.await(find("tr.added .keyword", "return"))
	comment := func(code, text string) {
		p.click(find("tr.added", code) + ".cells[1]")
		p.press(text)
	}
	comment("* 42", "Why ")
	place := find("tr.added", "* 42") + ".getBoundingClientRect().top"
	before := p.value(place)
	write("draft.txt", "not committed\n")
	p.shows("#files", "not committed")
	p.await(fmt.Sprintf("Math.abs(%s - %s) < 2", place, before))
	p.press("42?")
	p.shoot("review")
	p.click(find(".composer button", "Send"), 1, 2)
	p.shows("#unread", "Why 42?")
	got := nextResult(a)
	sdktest.Contains(t, got, "[user ", `"price.go", line 5`, "Why 42?")
	equal(t, "deliveries", strings.Count(got+nextResult(a), "Why 42?"), 1)
	a.OK("delete_file", rig.Args{"working_dir": "fix", "path": "draft.txt"})

	land := func() string { return a.Call("git_land", rig.Args{"working_dir": "fix"}).Text() }
	sdktest.Contains(t, land(), "approval_needed")
	p.click(find(".request a", "Review"))
	p.shows(".approval", "Add up the prices")
	comment("* 42", "Sum them.")
	p.click(find(".composer button", "Send"))
	p.shows("#unread", "Sum them.")
	p.click(find(".approval [name=reason]", ""))
	p.press("Not yet.\r")
	p.shows("main", "has been answered")
	sdktest.Contains(t, land(), "request_denied", "Not yet.", "price.go", "Sum them.")

	write("price.go", "package shop // summed\n")
	a.OK("git_commit", rig.Args{"working_dir": "fix", "message": "Sum them"})
	shown := w.Git("rev-parse", "fix")
	sdktest.Contains(t, land(), "approval_needed")
	write("unseen.txt", "after the request\n")
	a.OK("git_commit", rig.Args{"working_dir": "fix", "message": "Slip this in"})
	p.do(chromedp.Navigate(p.Base))
	p.shows("#landings", "awaiting approval", "Sum them")
	p.click(find(".request a", "Review"))
	p.shows("#files", "summed")
	if text := p.value("document.body.innerText"); strings.Contains(text, "unseen.txt") {
		t.Errorf("the review is not of the commits that would land:\n%s", text)
	}
	p.shoot("approval")
	w.Write(map[string]string{"hold": ""})
	p.click(find("button", "Approve"))
	p.shows("main", "has been answered")
	p.do(chromedp.Navigate(p.Base))
	p.shows("#landings", "checking", "running", "checking the prices")
	p.shoot("queue")
	w.Must(os.Remove(hold))
	p.await(`!document.querySelector(".landing")`)
	equal(t, "what landed", w.Git("rev-parse", "main^2"), shown)
}

func TestThePreviewOfAnUndoNamesWhatMayBeAPersons(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": ".env\n"})
	w.Write(map[string]string{".env": "API_KEY=s3cr3t-value-9f8e7d6c\n"})
	a := w.Serve("--plugins", "shell,sandbox", "--yolo")
	id := stepID.FindString(a.OK("shell_run", rig.Args{"command": "rm .env; sleep 1"}))
	c := w.UI("--no-open")
	sdktest.Contains(t, c.Get("steps/"+id+"/undo"), "bring back", "what a person may have changed in .env")
	if page := c.Get("steps/" + id); strings.Contains(page, "s3cr3t") || !strings.Contains(page, "masked:API_KEY") {
		t.Errorf("the deleted value is not masked:\n%s", page)
	}
}
