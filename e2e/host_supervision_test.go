package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAWarmLaunchStartsNoPlugin(t *testing.T) {
	w := probeWorld(t)
	putScript(t, w, "hello", `echo >> "$HOME/starts"; exec `+fixture(t, "hello"))
	w.Run(w.Host, "tools")
	a := w.Serve()
	if !slices.Contains(a.Tools(), "hello_greet") {
		t.Fatal("the cached manifest lacks the tool")
	}
	equal(t, "starts before a call", sdktest.ReadFile(t, w.Home, "starts"), "\n")
	equal(t, "greeting", a.OK("hello_greet", nil), "Hello, world!")
	a.OK("hello_greet", nil)
	equal(t, "starts after two calls", sdktest.ReadFile(t, w.Home, "starts"), "\n\n")
}

func TestNeitherTheProjectNorPATHIsSearched(t *testing.T) {
	w := probeWorld(t)
	w.Run("cp", fixture(t, "hello"), "lds-plugin-hello")
	w.Setenv("PATH", w.Dir+":"+os.Getenv("PATH"))
	equal(t, "found on PATH", strings.Contains(w.Run(w.Host, "tools"), "hello_greet"), false)
	w.Setenv("LDS_PLUGIN_PATH", "/absent:"+w.Dir)
	sdktest.Contains(t, w.Run(w.Host, "tools"), "hello_greet")
}

func TestAPanicCostsOneCall(t *testing.T) {
	a := probeWorld(t).Serve()
	before := echo(a)
	sdktest.Contains(t, a.Fail("probe_fault", rig.Args{"kind": "panic"}, "internal_error"), "as asked", "tell its author")
	equal(t, "process", echo(a).PID, before.PID)
}

func TestAPluginSeesNothingOfTheMCPStream(t *testing.T) {
	a := probeWorld(t).Serve()
	equal(t, "its input", a.OK("probe_fault", rig.Args{"kind": "stdio"}), "read 0 bytes")
	equal(t, "a program's input", a.OK("probe_shell", rig.Args{"script": "cat; echo end"}), "end\n")
}

func TestACrashCostsOnlyTheCallsInFlight(t *testing.T) {
	w := probeWorld(t)
	putPlugin(w, "hello", fixture(t, "hello"))
	a := w.Serve()
	before := echo(a)
	a.OK("hello_greet", nil)
	bystander := a.Plugin("hello")

	inFlight := startScript(t, a, "echo >> runs; "+sleeper)
	grandchild := awaitSleeper(t, w)
	a.KillPlugin("probe")
	result := <-inFlight
	equal(t, "code", result.Code(), "plugin_crashed")
	sdktest.Contains(t, result.Text(), "may have taken effect")
	rig.AwaitExit(t, grandchild)

	equal(t, "owner after the restart", echo(a).Owner, before.Owner)
	equal(t, "runs of the call", sdktest.ReadFile(t, w.Dir, "runs"), "\n")
	equal(t, "the other plugin", a.Plugin("hello"), bystander)

	a.KillPlugin("probe") // while idle, which costs nothing
	equal(t, "a write after that", a.OK("probe_shell", rig.Args{"script": "echo ok"}), "ok\n")
}

func TestAPluginThatKeepsDyingIsBackedOff(t *testing.T) {
	a := probeWorld(t).Serve()
	var result client.Result
	for tries := 0; result.Code() != "plugin_unavailable"; tries++ {
		result = a.Call("probe_fault", rig.Args{"kind": "exit"})
		if tries < 3 {
			equal(t, "code", result.Code(), "plugin_crashed")
		} else if tries > 20 {
			t.Fatal("no back-off")
		}
	}
	sdktest.Contains(t, result.Text(), "times in a row; try again in", "last words")
	sdktest.Eventually(t, "the plugin's return", func() bool { return !a.Call("probe_echo", nil).IsError })
}

func TestAStoppedPluginIsReplaced(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	stopped := echo(a).PID
	inFlight := startScript(t, a, sleeper)
	awaitSleeper(t, w)
	w.Must(syscall.Kill(stopped, syscall.SIGSTOP))
	a.OK("session_list", nil)
	sdktest.Contains(t, (<-inFlight).Text(), "plugin_crashed", "stopped answering")
	if echo(a).PID == stopped {
		t.Error("the stopped process answered")
	}
	rig.AwaitExit(t, stopped)
}

func TestTheListOfToolsWaitsForASlowPlugin(t *testing.T) {
	w := probeWorld(t)
	putScript(t, w, "hello", "sleep 3; exec "+fixture(t, "hello"))
	sdktest.Contains(t, w.LDS("tools").Stdout, "hello")
}

func TestPluginsThatCannotStartCostNothingElse(t *testing.T) {
	w := probeWorld(t)
	putScript(t, w, "silent", "exec sleep 600")
	putScript(t, w, "chatty", "echo hello; exec sleep 600")
	putScript(t, w, "failing", "echo no luck >&2; exit 1")
	putScript(t, w, "newer", "echo '1|2|unix|/absent|grpc'; exec sleep 600")
	a := w.Serve()
	sdktest.Eventually(t, "the sound plugin's tools", func() bool { return slices.Contains(a.Tools(), "probe_echo") })
	for _, cause := range []string{
		"has not described itself", `printed "hello" in place of the handshake`, "no luck",
		"speaks protocol 2 and this lds speaks protocol 1; upgrade lds",
	} {
		awaitLog(t, a, cause)
	}
	family, err := client.Family(a.PID())
	w.Must(err)
	w.Must(a.Close())
	for _, p := range family {
		rig.AwaitExit(t, p.PID)
	}
}

func TestNothingOutlivesTheHost(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := probeWorld(t)
			temp := w.SocketDir()
			w.Setenv("TMPDIR", temp)
			a := w.Serve()
			plugin := echo(a).PID
			startScript(t, a, "trap '' TERM; "+sleeper)
			grandchild := awaitSleeper(t, w)
			w.Must(syscall.Kill(a.PID(), signal))
			rig.AwaitExit(t, plugin)
			rig.AwaitExit(t, grandchild)
			w.Must(os.Remove(temp)) // which only an empty folder allows
		})
	}
}

func TestASocketFolderOfAKilledHostIsSwept(t *testing.T) {
	w := probeWorld(t)
	temp := w.SocketDir()
	w.Setenv("TMPDIR", temp)
	w.Must(os.Mkdir(temp+"/lds-socket1", 0o700))
	w.Run("touch", "-t", "200001010000", temp+"/lds-socket1")
	echo(w.Serve())
	sdktest.Eventually(t, "an empty folder", func() bool { return os.Remove(temp) == nil })
}
