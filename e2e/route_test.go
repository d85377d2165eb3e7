package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// routeTo declares the filesystem server as a route, and exports tools of it.
func routeTo(t *testing.T, name, export string) string {
	return fmt.Sprintf(
		"[[route]]\nname = %q\ncommand = 'node'\nargs = [%q, '${LDS_SESSION_ROOT}']\n[[export]]\nroute = %[1]q\n%[3]s\n",
		name, rig.NPM(t, ".bin/mcp-server-filesystem"), export)
}

func TestTheFilesystemServerBehindARoute(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"a.txt": "routed\n", "dot.png": "\x89PNG"})
	w.Config(routeTo(t, "fs", `tools = ["read_text_file", "read_media_file"]`) +
		routeTo(t, "bare", "tools = ['read_file']\nprefix = ''"))
	a := w.Serve()
	awaitTool(t, a, "fs_read_text_file", true)
	result := a.Call("fs_read_text_file", rig.Args{"path": w.Dir + "/a.txt"})
	equal(t, "text and structure", result.Text()+string(result.Structured), "routed\n"+`{"content":"routed\n"}`)
	image := a.Call("fs_read_media_file", rig.Args{"path": w.Dir + "/dot.png"}).Content[0]
	equal(t, "image", image.MIMEType+string(image.Data), "image/png\x89PNG")
	sdktest.Contains(t,
		a.Fail("mcp_call", rig.Args{"uri": "fs://read_text_file", "args": rig.Args{"path": w.Home}}, "error"),
		"outside allowed directories")

	awaitLog(t, a, "name clash: read_file from route is left out, as sandbox serves that name")
	a.Fail("read_file", rig.Args{"path": ".git/HEAD"}, "path_not_allowed")

	a.KillPlugin("route")
	equal(t, "after a crash of the plugin", a.OK("fs_read_text_file", rig.Args{"path": w.Dir + "/a.txt"}), "routed\n")
	family, err := client.Family(a.PID())
	w.Must(err)
	equal(t, "a server runs", slices.ContainsFunc(family, func(p client.Process) bool { return p.Name == "node" }), true)
	a.Kill()
	for _, p := range family {
		rig.AwaitExit(t, p.PID)
	}
}

func TestTheOldOutlineExportIsReportedAndIgnored(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	// The old program is not installed, so a second lds shows what a clash with it would do.
	w.Config(
		fmt.Sprintf(
			"[[route]]\nname = 'outline'\ncommand = 'outline-mcp'\n[[export]]\nroute = 'outline'\ntools = ['snapshot_list']\n"+
				"[[route]]\nname = 'inner'\ncommand = %q\n"+
				"[[export]]\nroute = 'inner'\nprefix = ''\ntools = ['outline_snapshot_list']\n",
			w.Host,
		),
	)
	a := w.Serve()
	a.Tools()
	awaitLog(t, a, "an export of the route outline is left out")
	awaitLog(t, a, "name clash: outline_snapshot_list from route is left out, as outline serves that name")
	a.OK("outline_init", rig.Args{"slug": "notes", "title": "Notes"})
	a.OK("outline_snapshot_list", nil)
	equal(t, "the inner lds's routes", a.OK("mcp_call", rig.Args{"uri": "inner://mcp_route_list"})[:12], `{"routes":[]`)
}

func TestEachClientHasItsOwnServersAndRunsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"a.txt": "routed\n"})
	w.Config(routeTo(t, "fs", `tools = ["read_text_file"]`))
	r := w.ServeHTTP("--plugins", "route,shell", "--yolo")
	first, second := connect(t, w, r, "--name", "first"), connect(t, w, r, "--name", "second")
	reads := func(c *rig.Caller) bool {
		result, err := c.CallTool("fs_read_text_file", rig.Args{"path": w.Dir + "/a.txt"})
		return err == nil && result.Text() == "routed\n"
	}
	running := func(name string) (count int) {
		family, err := client.Family(r.Cmd.Process.Pid)
		w.Must(err)
		for _, p := range family {
			if p.Name == name {
				count++
			}
		}
		return count
	}
	sdktest.Eventually(t, "both to have the export", func() bool { return reads(first) && reads(second) })
	servers := running("node")

	_, err := first.CallTool("mcp_route_remove", rig.Args{"name": "fs"})
	w.Must(err)
	sdktest.Eventually(t, "its server to end", func() bool { return running("node") == servers-1 })
	equal(t, "the first and the second can read", fmt.Sprint(reads(first), reads(second)), "false true")

	_, err = second.CallTool("shell_run", rig.Args{"command": "sleep 300", "background": true})
	w.Must(err)
	sdktest.Eventually(t, "the run to begin", func() bool { return running("sleep") == 1 })
	w.Run(w.Host, "auth", "revoke", "local-second")
	sdktest.Eventually(t, "the revoked client's programs to end", func() bool {
		return running("node") == servers-2 && running("sleep") == 0
	})
}
