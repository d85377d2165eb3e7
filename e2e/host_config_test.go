package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestThePolicyNarrowsTheListAndTheCalls(t *testing.T) {
	w := probeWorld(t)
	for flags, want := range map[string]string{
		"--tools probe_*":                           "probe_echo probe_fault probe_rootless probe_shell",
		"--tools probe_* --read-only":               "probe_echo probe_rootless",
		"--exclude-tools session_*,*_fault,*_shell": "probe_echo probe_rootless",
		"--plugins other --tools *_echo,*_start":    "session_start",
		"--profile lean":                            "probe_echo session_request session_start",
	} {
		a := w.Serve(strings.Fields(flags)...)
		equal(t, flags, strings.Join(a.Tools(), " "), want)
		if !strings.Contains(want, "probe_shell") {
			equal(t, flags+": a call of an unlisted tool", rpcCode(t, a, "probe_shell"), -32602)
		}
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	w := probeWorld(t)
	w.Write(map[string]string{"config.toml": `mode = "yolo"`})
	equal(t, "default", echo(w.Serve()).Mode, "strict")
	w.Config("\uFEFFmode = \"Yolo \"\r\n")
	equal(t, "file", echo(w.Serve()).Mode, "yolo")
	w.Setenv("LOCALMCP_MODE", "Strict")
	equal(t, "environment", echo(w.Serve()).Mode, "strict")
	equal(t, "flag", echo(w.Serve("--yolo")).Mode, "yolo")
}

func TestConfigFaultsNameTheirLine(t *testing.T) {
	w := probeWorld(t)
	for text, want := range map[string]rig.Output{
		"\nmode = yolo\n":                {Exit: 1, Stderr: "config.toml:2: "},
		"\n\nmode = 'loose'\n":           {Exit: 1, Stderr: "config.toml:3: mode must be one of strict, yolo"},
		"[probe]\n\nextra = 'x'\n":       {Stderr: "config.toml:3: probe.extra must be true or false"},
		"[probe]\nextar = true\n":        {Exit: 1, Stderr: "config.toml:2: probe.extar is not known; did you mean extra?"},
		"\nalowed_commands = ['a']\n":    {Exit: 1, Stderr: `config.toml:2: neither lds nor an installed plugin reads`},
		"readonly = true\n":              {Exit: 1, Stderr: "(the nearest is read_only)"},
		"[security]\nread_only = true\n": {Exit: 1, Stderr: `"security"; remove it, or install the plugin`},
	} {
		w.Config(text)
		got := w.LDS("tools")
		equal(t, text, got.Exit, want.Exit)
		sdktest.Contains(t, got.Stderr, want.Stderr)
	}
}

func TestAnUnknownKeyStopsARunningHostsCalls(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	w.Config("readonly = true")
	sdktest.Eventually(t, "a refusal", func() bool { return a.Call("probe_echo", nil).Code() == "invalid_config" })
	w.Config("read_only = true\n[probe]\nextra = true")
	awaitTool(t, a, "probe_extra", true)
	a.OK("probe_echo", nil)
	equal(t, "the table of a plugin that is left out", w.LDS("--plugins", "other", "tools").Exit, 0)
}

func TestNoCodeRunsWithoutAPluginThatConfines(t *testing.T) {
	w := probeWorld(t)
	script := rig.Args{"script": "touch ran; touch ../outside", "confined": true}
	sdktest.Contains(t, w.Serve().Fail("probe_shell", script, "isolation_unavailable"), "lds plugin install")
	equal(t, "the project", filesIn(w.Dir), ".git")

	sdktest.Need(t, "bwrap")
	putPlugin(w, "any-name", rig.Bin("lds-plugin-isolate"))
	w.Serve("--plugins", "probe").OK("probe_shell", script)
	equal(t, "the project", filesIn(w.Dir), ".git ran")
	equal(t, "a file was made outside", strings.Contains(filesIn(w.Dir+"/.."), "outside"), false)
}

func awaitTool(t *testing.T, a *rig.Agent, name string, listed bool) {
	t.Helper()
	sdktest.Eventually(t, "a change of "+name, func() bool { return slices.Contains(a.Tools(), name) == listed })
}

func TestProjectToolsFollowTheirFileAndShadowNothing(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	a.Tools()
	w.Write(map[string]string{"probe-tools": "made_here session_list not.a.name"})
	awaitListChanged(t, a)
	equal(t, "root", rig.Get[echoed](a, "made_here", nil).Root, w.Dir)
	sdktest.Contains(t, a.OK("session_list", nil), `"sessions":`)
	awaitLog(t, a, "name clash: session_list from probe")
	awaitLog(t, a, "not.a.name")
}

func TestAnEditedConfigTakesEffect(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	a.Tools()
	w.Config("[probe]\nextra = true")
	awaitListChanged(t, a)
	a.OK("probe_extra", nil)

	w.Config("timeout_secs = 'broken'\n[probe]\nextra = true")
	awaitLog(t, a, "the old one stays")
	a.OK("probe_extra", nil)

	w.Config("read_only = true")
	w.Must(syscall.Kill(a.PID(), syscall.SIGHUP))
	awaitTool(t, a, "probe_shell", false)
}

func TestPluginsComeAndGoWhileTheHostRuns(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	a.Tools()
	putPlugin(w, "hello", fixture(t, "hello"))
	awaitListChanged(t, a)
	a.OK("hello_greet", nil)

	putScript(t, w, "hello", "exit 1")
	awaitLog(t, a, "the earlier version goes on serving")
	a.KillPlugin("hello") // it must start again, though its file has gone
	a.OK("hello_greet", nil)

	w.Must(os.Remove(pluginPath(w, "hello")))
	awaitTool(t, a, "hello_greet", false)
}

// The call comes before the host has looked at the file again.
func TestAPluginThatChangesInPlaceIsNeverUnavailable(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"touched, as go build does": `touch "$0"`,
		"rewritten, as cp does":     `printf '#!/bin/sh\n# longer than before\nexec %s\n' "$1" > "$0"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := probeWorld(t)
			putScript(t, w, "hello", "exec "+fixture(t, "hello"))
			w.Run(w.Host, "tools")
			a := w.Serve()
			a.Tools()
			w.Run("sh", "-ec", change, pluginPath(w, "hello"), fixture(t, "hello"))
			equal(t, "greeting", a.OK("hello_greet", nil), "Hello, world!")
		})
	}
}

func TestAPinIsCheckedAtEachStart(t *testing.T) {
	w := probeWorld(t)
	w.Run("cp", fixture(t, "hello"), "lds-plugin-hello")
	w.Run(w.Host, "plugin", "install", "lds-plugin-hello")
	w.Run(w.Host, "tools")
	a := w.Serve()
	a.Tools()
	w.Run("sh", "-c", `echo >> "$0"`, pluginPath(w, "hello"))
	sdktest.Contains(t, a.Fail("hello_greet", nil, "plugin_unavailable"), "has changed since it was pinned")
}

func TestWorkFinishesOnAReplacedPlugin(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	old := echo(a).PID
	const waiting = "until [ -e go ]; do sleep 0.05; done; "
	a.OK("probe_shell", rig.Args{"script": waiting + "sleep 0.3; touch background-done", "background": true})
	inFlight := startScript(t, a, "touch begun; "+waiting+"echo finished")
	awaitFile(t, w, "begun")

	putPlugin(w, "probe", fixture(t, "probe"))
	sdktest.Eventually(t, "the new process", func() bool { return echo(a).PID != old })
	w.Write(map[string]string{"go": ""})
	equal(t, "the call in flight", (<-inFlight).Text(), "finished\n")
	rig.AwaitExit(t, old)
	awaitFile(t, w, "background-done")
}
