package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestInstallPinsAndAChangedPluginIsRefused(t *testing.T) {
	w := probeWorld(t)
	hello := fixture(t, "hello")
	sdktest.Contains(t, w.LDS("plugin", "install", hello, "--sha256", "00").Stderr, "has the SHA-256")
	sdktest.Contains(t, w.Run(w.Host, "plugin", "install", hello), "installed: "+pluginPath(w, "hello"))
	if list := w.Run(w.Host, "plugin", "list"); !regexp.MustCompile(`hello +dev +1 +1 +true +/`).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}

	w.Write(map[string]string{"lds-plugin-hello": "#!/bin/sh\necho '1|0|unix|/absent|grpc'; exec sleep 600"})
	sdktest.Contains(t, w.LDS("plugin", "install", "lds-plugin-hello").Stderr, "was not installed", "upgrade the plugin")
	equal(t, "the earlier one", w.Run(w.Host, "call", "hello_greet"), "Hello, world!")

	w.Run("sh", "-c", `echo >> "$0"`, pluginPath(w, "hello"))
	sdktest.Contains(t, w.LDS("call", "hello_greet").Stderr, "has changed since it was pinned", "unknown tool")
	doctor := w.LDS("doctor")
	equal(t, "doctor's exit status", doctor.Exit, 1)
	sdktest.Contains(t, doctor.Stdout, "lds plugin remove hello")

	w.Run(w.Host, "plugin", "remove", "hello")
	left, _ := filepath.Glob(filepath.Dir(pluginPath(w, "")) + "/*")
	equal(t, "what is left", strings.Join(left, " "), pluginPath(w, "probe"))
}

func TestDoctorHasOneRowForAProgramThatTwoPluginsLack(t *testing.T) {
	w := probeWorld(t)
	putPlugin(w, "git", rig.Bin("lds-plugin-git"))
	putPlugin(w, "gh", rig.Bin("lds-plugin-gh"))
	w.Setenv("PATH", "/absent")
	findings := w.LDS("doctor").Stdout
	equal(t, "the rows for gh", strings.Count(findings, "program gh"), 1)
	sdktest.Contains(t, findings, "warn    program gh", "`gh auth login` (for gh)", "https://cli.github.com (for git)")
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	w := probeWorld(t)
	w.Config("mdoe = 1")
	sdktest.Contains(t, w.LDS("doctor").Stdout, `the key "mdoe" (the nearest is mode)`, "lds does not start")
	w.Config("")
	sdktest.Contains(t, w.LDS("doctor").Stdout, "program absent-program", "nobody has it", "no plugin that confines")

	names := "session_list " + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyzABCDEF", ""), " ")
	w.Write(map[string]string{"probe-tools": names})
	w.Setenv("PATH", "/absent")
	sdktest.WriteFiles(t, w.Home, map[string]string{".cursor/mcp.json": "{}"})
	out := w.LDS("doctor")
	equal(t, "exit status", out.Exit, 1)
	sdktest.Contains(t, strings.Join(strings.Fields(out.Stdout), " "), "fail tools name clash: session_list",
		"fail program sh", " tools, and Cursor may take only 40", "--profile lean")

	w.Config("mode = 'loose'")
	sdktest.Contains(t, w.LDS("doctor").Stdout, "config.toml:1: mode must be one of")
}

func TestLogShowsWhatAgentsDid(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	owner := echo(a).Owner
	a.OK("probe_shell", rig.Args{"script": "true"})
	w.LDS("call", "probe_\x1b[2J")
	tools := func(flags ...string) string {
		return strings.Join(
			regexp.MustCompile(`probe_\S+`).FindAllString(w.Run(w.Host, append([]string{"log"}, flags...)...), -1), " ")
	}
	equal(t, "all", tools(), "probe_echo probe_shell probe_\\x1b[2J")
	equal(t, "by effect", tools("--effect", "write,exec"), "probe_shell")
	equal(t, "by tool", tools("--tool", "*_echo"), "probe_echo")
	equal(t, "the last of one agent", tools("--session", owner, "-n", "1"), "probe_shell")

	out, err := os.Create(filepath.Join(w.Home, "followed"))
	w.Must(err)
	follow := w.Command(w.Host, "log", "--follow", "--json")
	follow.Stdout = out
	w.Must(follow.Start())
	for _, text := range []string{`"tool":"probe_shell"`, `"status":"as_asked"`} {
		sdktest.Eventually(t, text, func() bool { return strings.Contains(sdktest.ReadFile(t, out.Name()), text) })
		a.Call("probe_fault", rig.Args{"kind": "error"})
	}
	w.Must(follow.Process.Signal(syscall.SIGINT))
	w.Must(follow.Wait())
}

func TestANewPluginBuildsPassesAndShowsUp(t *testing.T) {
	w := probeWorld(t)
	sdktest.Contains(t, w.Run(w.Host, "plugin", "new", "my-own", "--sdk", rig.Checkout("sdk")), "cd lds-plugin-my-own")
	sdktest.Contains(t, w.LDS("plugin", "new", "my-own").Stderr, "file exists")
	w = w.In(filepath.Join(w.Dir, "lds-plugin-my-own"))
	w.Run("go", "test")
	w.Run("go", "build")
	w.Run(w.Host, "plugin", "check", "lds-plugin-my-own")
	w.Run(w.Host, "plugin", "install", "lds-plugin-my-own")
	equal(t, "result", w.Run(w.Host, "call", "my_own_greet", "name=you"), `{"text":"Hello, you!","project":"project"}`)
}

func TestAllOurPluginsPassTheCheck(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	binaries, _ := filepath.Glob(rig.Bin("lds-plugin-*"))
	for _, binary := range append(binaries, fixture(t, "hello")) {
		equal(t, "checks passed by "+binary, strings.Count(w.Run(w.Host, "plugin", "check", binary), "\nok "), 6)
	}
}

func TestTheJavaScriptPlugin(t *testing.T) {
	w := probeWorld(t)
	source := rig.Checkout("sdk/examples/javascript/words.mjs")
	w.Must(os.Symlink(filepath.Dir(rig.NPM(t, "@grpc")), filepath.Join(w.Dir, "node_modules")))
	w.Must(os.Symlink(source, pluginPath(w, "words")))
	w.Run(w.Host, "plugin", "check", pluginPath(w, "words"))
	equal(t, "result", w.Run(w.Host, "call", "words_count", "text=one two"), `{"words":2}`)

	spoiled := strings.NewReplacer(
		`new URL("../../proto`,
		`new URL("`+rig.Checkout("sdk/proto"),
		`{ type: "string" }`,
		`{ type: ["string", "null"] }`,
		"invalid_argument",
		"Bad Argument",
		"128 << 20",
		"4 << 20",
		"process.exit())",
		"{})",
	).Replace(sdktest.ReadFile(t, source))
	w.Write(map[string]string{"spoiled.mjs": spoiled})
	out := w.LDS("plugin", "check", "spoiled.mjs")
	equal(t, "exit status", out.Exit, 1)
	sdktest.Contains(t, strings.Join(strings.Fields(out.Stdout), " "), "ok manifest", "fail schemas words_count.text",
		"fail errors", "fail large request", "fail exit")
}

func TestTheHostAttachesToAPluginUnderADebugger(t *testing.T) {
	w := probeWorld(t)
	socket := filepath.Join(w.SocketDir(), "probe")
	a := w.Serve("--attach", "probe="+socket)
	equal(t, "the process, until the socket is there", echo(a).PID, a.Plugin("probe"))
	for range 2 { // as an author edits and runs it again
		debuggee := w.Command(fixture(t, "probe"), "debug", socket)
		w.Must(debuggee.Start())
		sdktest.Eventually(t, "the host to attach", func() bool {
			return strings.Contains(a.Call("probe_echo", nil).Text(), `"pid":`+strconv.Itoa(debuggee.Process.Pid))
		})
		w.Must(debuggee.Process.Kill())
		_ = debuggee.Wait()
	}
}
