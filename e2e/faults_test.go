package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// mounted makes t parallel, and returns a World in a repository, and a function
// that starts lds with some of bubblewrap's mounts in place.
func mounted(t *testing.T) (*rig.World, func(mounts ...string) *rig.Agent) {
	if runtime.GOOS != "linux" {
		t.Skip("mounts are made with bubblewrap")
	}
	t.Parallel()
	bwrap := sdktest.Need(t, "bwrap")
	w := rig.New(t)
	w.InitRepo(map[string]string{"a.txt": "old\n", ".safe-dev.toml": `test = ["true"]`})
	return w, func(mounts ...string) *rig.Agent {
		return w.Connect(bwrap, append(append([]string{"--dev-bind", "/", "/", "--die-with-parent"}, mounts...), w.Host)...)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	for _, full := range []string{"the project", "the state folder"} {
		t.Run(full, func(t *testing.T) {
			w, serve := mounted(t)
			small := map[string]string{"the project": w.Dir + "/small", "the state folder": w.Home + "/.local/state"}[full]
			a := serve("--size", "262144", "--tmpfs", small)
			a.OK("write_file", rig.Args{"path": "small/file", "content": "old"})
			sdktest.Contains(t,
				a.Fail("write_file", rig.Args{"path": "small/file", "content": strings.Repeat("x", 300_000)}, "io_error"),
				"no space left")
			equal(t, "the file", a.OK("read_file", rig.Args{"path": "small/file"}), "old")
			equal(t, "a temporary file is left", strings.Contains(a.OK("list_files", rig.Args{"path": "small"}), ".tmp"), false)
			a.OK("edit_file", rig.Args{"path": "small/file", "old_text": "old", "new_text": "new"})
			a.OK("sandbox_rollback", rig.Args{"path": "small/file"})
			equal(t, "the file after an edit and its undo", a.OK("read_file", rig.Args{"path": "small/file"}), "old")
		})
	}
}

func TestWhatIsReadOnlyCanStillBeRead(t *testing.T) {
	for _, locked := range []string{"the project", "the home"} {
		t.Run(locked, func(t *testing.T) {
			w, serve := mounted(t)
			w.Write(map[string]string{"new.txt": "new\n"})
			dir := map[string]string{"the project": w.Dir, "the home": w.Home}[locked]
			a := serve("--ro-bind", dir, dir)
			for tool, args := range map[string]rig.Args{
				"write_file":       {"path": "a.txt", "content": "new"},
				"git_commit":       {"message": "New"},
				"git_worktree_add": {"name": "w", "branch": "w"},
			} {
				result := a.Call(tool, args)
				sdktest.Contains(t, strings.ToLower(result.Text()), "read-only file system")
				if code := result.Code(); code != "io_error" && code != "git_failed" {
					t.Errorf("%s gave %s", tool, result.Text())
				}
			}
			sdktest.Contains(t, a.OK("git_status", nil), "new.txt")
			sdktest.Contains(t, a.OK("search_files", rig.Args{"query": "old"}), "a.txt")
			equal(t, "the file", a.OK("read_file", rig.Args{"path": "a.txt"}), "old\n")
		})
	}
}

func TestAClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"big.txt": strings.Repeat("0123456789\n", 8000)})
	deaf, heard, err := os.Pipe()
	w.Must(err)
	defer func() { _, _ = deaf.Close(), heard.Close() }()
	host := w.Command(w.Host)
	host.Stdout, host.Stderr = heard, heard
	in, err := host.StdinPipe()
	w.Must(err)
	w.Must(host.Start())
	requests := []string{initialize}
	for id := 2; id < 50; id++ {
		requests = append(
			requests,
			fmt.Sprintf(
				`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"big.txt"}}}`+"\n",
				id,
			),
		)
	}
	requests = append(
		requests,
		`{"jsonrpc":"2.0","id":50,"method":"tools/call","params":{"name":"write_file","arguments":{"path":"mine",`+
			`"content":""}}}`+"\n",
	)
	_, err = io.WriteString(in, strings.Join(requests, ""))
	w.Must(err)
	awaitFile(t, w, "mine")

	w.Serve().OK("write_file", rig.Args{"path": "theirs", "content": "through"})
	equal(t, "another agent's write", sdktest.ReadFile(t, filepath.Join(w.Dir, "theirs")), "through")
	w.Must(host.Process.Signal(syscall.SIGTERM))
	w.Must(host.Wait())
}
