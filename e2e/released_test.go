package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// buildRelease returns the folder of a released commit's binaries, and builds them if need be.
func buildRelease(t *testing.T, commit string) string {
	dir := rig.Checkout("bin", "released", commit)
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	err := exec.Command("git", "-C", rig.Checkout(), "cat-file", "-e", commit).
		Run()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("this clone does not have the commit %s", commit)
	}
	w := rig.New(t)
	w.In(rig.Checkout()).Run("sh", "-c", `git archive "$0" | tar -x -C "$1"`, commit, w.Dir)
	w.Run("make", "build")
	w.Must(os.MkdirAll(filepath.Dir(dir), 0o755))
	w.Run("mv", "bin", dir+".new")
	w.Must(os.Rename(dir+".new", dir))
	return dir
}

// TestReleases checks that the tools of each commit in testdata/released.txt remain, and that what it stored opens.
func TestReleases(t *testing.T) {
	t.Parallel()
	for commit := range strings.FieldsSeq(sdktest.ReadFile(t, "testdata/released.txt")) {
		old := buildRelease(t, commit)
		for name, check := range map[string]func(*testing.T){
			"tools":                  func(t *testing.T) { checkToolsRemain(t, old) },
			"the undo history":       func(t *testing.T) { checkHistory(t, old) },
			"what the old ones kept": func(t *testing.T) { checkStoredData(t, old) },
		} {
			t.Run(commit+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t)
			})
		}
	}
}

func releaseWorld(t *testing.T, hostDir string) *rig.World {
	sdktest.Need(t, "just")
	w := rig.New(t)
	w.Host = filepath.Join(hostDir, "lds")
	w.InitRepo(map[string]string{
		"a.txt": "one\n", "b.txt": "one\n", "justfile": "[group('allow-agent')]\nhello:\n    @echo hello from just\n",
		".safe-dev.toml": "[[targets]]\nname = 'all'\ntest = ['grep', 'two', 'a.txt']\n",
	})
	return w
}

// A valueSchema is the part of a JSON Schema that a caller depends on.
type valueSchema struct {
	Type           string
	Required, Enum []string
	Properties     map[string]valueSchema
	Items          *valueSchema
}

// checkAccepts fails the test unless now takes all that was does.
func (now valueSchema) checkAccepts(t *testing.T, path string, was valueSchema) {
	lacks := func(list []string) func(string) bool { return func(s string) bool { return !slices.Contains(list, s) } }
	if now.Type != was.Type || slices.ContainsFunc(now.Required, lacks(was.Required)) ||
		now.Enum != nil && (was.Enum == nil || slices.ContainsFunc(was.Enum, lacks(now.Enum))) {
		t.Errorf("%s was %+v, and is %+v", path, was, now)
		return
	}
	for name, property := range was.Properties {
		now.Properties[name].checkAccepts(t, path+"."+name, property)
	}
	if was.Items != nil {
		now.Items.checkAccepts(t, path+"[]", *was.Items)
	}
}

func checkToolsRemain(t *testing.T, old string) {
	w := releaseWorld(t, old)
	type tool struct {
		Name, Effect string
		InputSchema  valueSchema
	}
	for _, flags := range []string{"--strict", "--yolo", "--read-only", "--profile=lean"} {
		var was, now []tool
		w.Must(json.Unmarshal([]byte(w.Run(w.Host, flags, "tools", "--json")), &was))
		w.Must(json.Unmarshal([]byte(w.Run(rig.Bin("lds"), flags, "tools", "--json")), &now))
		equal(t, "the release has tools", len(was) > 10, true)
		for _, before := range was {
			if i := slices.IndexFunc(now, func(after tool) bool { return after.Name == before.Name }); i < 0 {
				t.Errorf("%s no longer offers %s", flags, before.Name)
			} else {
				now[i].InputSchema.checkAccepts(t, before.Name, before.InputSchema)
			}
		}
	}
}

func checkStoredData(t *testing.T, old string) {
	w := releaseWorld(t, old)
	w.Setenv("UAT_DIR", w.Home+"/queue")
	w.Config("allowed_commands = ['sh']\n[files]\nhide = ['*.pem']\n[sandbox]\nhistory_days = 7\n" +
		"[[route]]\nname = 'kept'\ncommand = 'true'\n[[route]]\nname = 'removed'\ncommand = 'true'\n")
	call := func(tool string, args ...string) string {
		return w.Run(w.Host, append([]string{"call", tool}, args...)...)
	}
	field := func(result, name string) string {
		var fields map[string]json.RawMessage
		w.Must(json.Unmarshal([]byte(result), &fields))
		return strings.Trim(string(fields[name]), `"`)
	}

	call("write_file", "path=a.txt", "content=two")
	call("move_file", "source=b.txt", "destination=moved.txt")
	run := field(call("recipe_run", "recipe=hello"), "id")
	call("git_worktree_add", "name=work", "branch=work")
	w.Write(map[string]string{".worktrees/work/a.txt": "discarded"})
	call("git_restore", "paths=a.txt", "working_dir=.worktrees/work")
	call("outline_init", "slug=trip", "title=Trip")
	call("outline_node_create", "book=trip", "title=Pack the bags", "node_type=section")
	call("journal_open_chapter", "name=first")
	call("journal_append_progress", "chapter_id=first", "line=a line")
	call("mcp_route_remove", "name=removed")
	w.Run(w.Host, "pack", "create", "-o", w.Home+"/project.pack")
	holder := w.Serve()
	test := queueTest(holder, "stored", "http://localhost/", "wait")
	holder.OK("git_worktree_add", rig.Args{"name": "held", "branch": "held"})
	server := w.ServeHTTP()
	token := w.Run(w.Host, "auth", "token", "--port", server.Port)
	w.Must(server.Stop())
	oldRoutes := call("mcp_route_list")

	w.Host = rig.Bin("lds")
	sdktest.Contains(t, w.Run(w.Host, "log"), "write_file  ok", "git_restore  ok")
	sdktest.Contains(t, call("recipe_logs", "task_id="+run), "hello from just")
	call("git_status", "working_dir=.worktrees/work")
	call("write_file", "path=.worktrees/work/mine.txt", "content=x")
	w.Serve().Fail("git_worktree_remove", rig.Args{"name": "held"}, "not_owned")
	saved := w.Git("for-each-ref", "--format=%(refname)", "refs/lds/saved/")
	call("git_restore", "paths=a.txt", "working_dir=.worktrees/work", "source="+saved)
	equal(t, "saved work", sdktest.ReadFile(t, w.Dir, ".worktrees/work/a.txt"), "discarded")
	sdktest.Contains(t, call("outline_toc", "book=trip"), "Pack the bags")
	sdktest.Contains(t, call("journal_progress_of", "chapter_id=first"), "a line")
	sdktest.Contains(t, call("uat_get_test", "test_id="+test), "stored")
	equal(t, "routes", call("mcp_route_list"), oldRoutes)
	w.Run(w.Host, "pack", "restore", w.Home+"/project.pack", "--into", w.Home+"/restored")
	equal(t, "a packed file", sdktest.ReadFile(t, w.Home, "restored/a.txt"), "two")
	again := w.ServeHTTP("--port", server.Port)
	equal(t, "the old token", again.Caller(token).Open().Status, http.StatusOK)

	call("sandbox_rollback", "path=moved.txt")
	call("sandbox_rollback", "path=a.txt")
	equal(t, "undone", sdktest.ReadFile(t, w.Dir, "a.txt")+sdktest.ReadFile(t, w.Dir, "b.txt"), "one\none\n")
}

// checkHistory makes each kind of step with a release, and lists and undoes them with today's lds.
func checkHistory(t *testing.T, old string) {
	w := releaseWorld(t, old)
	// A step that replaced this much of what is committed referred to git for it.
	w.Write(map[string]string{"large": strings.Repeat("line\n", 2<<20), "folder/in/c.txt": "c"})
	w.Git("add", ".")
	w.Git("commit", "-qm", "Add more")
	w.Write(map[string]string{"b.txt": "uncommitted\n"})
	before := gitState(w)
	a := w.Serve("--allow", "sh")
	a.OK("edit_file", rig.Args{"path": "a.txt", "old_text": "one", "new_text": "two"})
	a.OK("move_file", rig.Args{"source": "a.txt", "destination": "new/a.txt"})
	a.OK("delete_file", rig.Args{"path": "folder", "recursive": true})
	run := func(script string) string {
		return a.OK("run_command", rig.Args{"command": "sh", "args": []string{"-c", script}})
	}
	if recordsRuns := strings.Contains(run("echo > probe"), "snapshot_id"); recordsRuns {
		run("rm large; echo run > b.txt")
	} else {
		run("rm probe")
	}
	w.Must(a.Close())

	w.Host = rig.Bin("lds")
	w.Serve().OK("write_file", rig.Args{"path": "today.txt", "content": ""})
	sdktest.Contains(t, w.Run(w.Host, "undo"), "edit_file  modified a.txt", "-one\n+two", "moved a.txt", "deleted folder")
	w.Run(w.Host, "undo", "--since", "1h", ".")
	equal(t, "the checkout", gitState(w), before)
}
