package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

// allowPending allows the one request that is pending, which must be of that kind and subject, and returns its id.
func allowPending(t *testing.T, h *sdktest.Host, kind, subject string) string {
	t.Helper()
	desk := requests.Desk{StateDir: h.Session().StateDir}
	pending, err := desk.Pending("")
	sdktest.Must(t, err)
	equal(t, len(pending), 1)
	equal(t, pending[0].Kind+" "+pending[0].Subject, kind+" "+subject)
	_, err = desk.Allow(t.Context(), pending[0].ID, false)
	sdktest.Must(t, err)
	return pending[0].ID
}

func TestAChangeToAProtectedFileIsAskedFor(t *testing.T) {
	h := newRepo(t, fileSet{".mcp.json": "old", "justfile": "old"})
	edit := replacing(".mcp.json", "old", "new")
	sdktest.Contains(t, h.Fail("edit_file", edit, requests.CodeNeeded).Text, "lds allow")
	allowPending(t, h, requests.Protected, h.Root()+"/.mcp.json")
	h.OK("edit_file", edit)
	h.Another().Fail("edit_file", replacing(".mcp.json", "new", "x"), requests.CodeNeeded)
	h.Fail("edit_file", replacing("justfile", "old", "new"), requests.CodeNeeded)
	undoOK(t, h, "last")
	equal(t, sdktest.ReadFile(t, h.Root(), ".mcp.json"), "old")
}

func TestPathsOutsideAreAskedFor(t *testing.T) {
	h := newRepo(t, nil)
	outside := sdktest.TempDir(t)
	sdktest.WriteFiles(t, outside, fileSet{"docs/a.md": "text", "docs/.env": "text", "docs/.git/config": "", "b": "b"})
	backdate(h)
	sdktest.Must(t, os.Symlink(outside+"/docs", h.Root()+"/link"))
	h.Fail("list_files", args{"path": "link"}, requests.CodeNeeded)
	allowPending(t, h, requests.Read, outside+"/docs")
	equal(t, h.OK("read_file", args{"path": outside + "/docs/a.md"}).Text, "text")
	equal(t, found(h, args{"query": "text", "path": outside + "/docs"}), []string{outside + "/docs/a.md:1"})

	write := args{"path": outside + "/b", "content": "new"}
	h.Fail("write_file", write, requests.CodeNeeded)
	allowPending(t, h, requests.Write, outside+"/b")
	id := idOf(h, "write_file", write)
	equal(t, changes(h, ""), []string{"modified " + outside + "/b 1"})
	undoOK(t, h, id)
	equal(t, sdktest.ReadFile(t, outside, "b"), "b")

	// A grant of all that is above them opens neither credentials nor lds's own state.
	all := requests.Request{Kind: requests.Write, Subject: filepath.Dir(outside), Text: "change all"}
	equal(t, sdk.AsError(requests.Ask(t.Context(), h.Session(), all)).Code, requests.CodeNeeded)
	allowPending(t, h, all.Kind, all.Subject)
	h.OK("write_file", args{"path": outside + "/new/deep/file", "content": ""})
	for _, path := range []string{
		outside + "/docs/.env", outside + "/docs/.git/config", h.Session().StateDir + "/requests", h.Session().ConfigPath,
	} {
		h.Fail("read_file", args{"path": path}, sdk.CodePathNotAllowed)
		h.Fail("write_file", args{"path": path, "content": ""}, sdk.CodePathNotAllowed)
	}
	h.Fail("write_file", args{"path": outside + "/.claude/settings.json", "content": ""}, requests.CodeNeeded)
}

func TestTheOperatorUndoesInARunningAgentsWorktree(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a"})
	repo, _ := roots.FindCheckout(h.Root())
	agent, dir := h.Another(), sdktest.TempDir(t)+"/work"
	name := agent.Session().Owner
	sdktest.Must(t, agents.Register(h.Session().StateDir, agents.Record{Name: name, Project: h.Root()}))
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", dir)
	sdktest.Must(t, claims.Open(agent.Session(), repo).Take(t.Context(), claims.Worktree(dir)))
	first := idOf(agent, "write_file", args{"path": dir + "/a", "content": "1\n"})
	second := idOf(agent, "write_file", args{"path": dir + "/b", "content": "2\n"})
	h.OK("write_file", args{"path": "own", "content": ""})

	sdktest.Contains(t, undoOK(t, h, "--json", "--agent", name, "-n", "1"),
		`{"steps":[{"id":"`+second, `"agent":"`+name+`","tool":"write_file"`, `"action":"created"`, `"next":"`+second)
	sdktest.Contains(t, undoOK(t, h, "--json", "--before", second), `{"steps":[{"id":"`+first, `"next":""`)
	sdktest.Contains(t, undoOK(t, h, "show", second, "--json"), `+2\n"`)
	sdktest.Contains(t, undoOK(t, h, "--since", first, "--dry-run", "--json"),
		`"id":"","steps":["`+second+`","`+first+`"]`, `/a","action":"modified"`, `/b","action":"deleted"`)
	equal(t, sdktest.ReadFile(t, dir, "a"), "1\n")

	undoOK(t, h, "--since", "1h", "--agent", name)
	equal(t, sdktest.ReadFile(t, dir, "a")+sdktest.ReadFile(t, h.Root(), "own"), "a")
	sdktest.Contains(t, fmt.Sprint(agents.TakeMessages(h.Session().StateDir, name)), first, dir+"/b")
	stdout, _, exit := h.Command("undo", "snap-1", "--json")
	sdktest.Contains(t, fmt.Sprint(exit, stdout), `1{"error":{"code":"not_found"`)
}

func TestALongRollbackOutlastsItsCall(t *testing.T) {
	h := newHost(t, fileSet{"many/a": "a", "many/b": "b"})
	s, before := h.Session(), allFiles(t, h)
	sdktest.Must(t, agents.Register(s.StateDir, agents.Record{Name: s.Owner, Project: h.Root()}))
	id := idOf(h, "delete_file", args{"path": "many", "recursive": true})
	// While the history is locked, the rollback cannot end.
	unlock, err := history.For(s, h.Root()).Lock(t.Context())
	sdktest.Must(t, err)
	h.Wire.TimeoutMs = 2000
	equal(t, h.OK("sandbox_rollback", args{"snapshot_id": id}).Text, `{"running":true}`)
	unlock()
	sdktest.Eventually(t, "the message", func() bool { return len(agents.Unread(s.StateDir, s.Owner)) > 0 })
	sdktest.Contains(t, agents.Unread(s.StateDir, s.Owner)[0], "has ended, with 0 warnings; snapshot_id: snap-")
	equal(t, allFiles(t, h), before)
}
