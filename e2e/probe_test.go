package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// buildFixtures builds the plugins that only tests use, and puts a host beside none.
var buildFixtures = sync.OnceValues(func() ([]byte, error) {
	if rig.Prebuilt != "" {
		return nil, nil
	}
	cmd := exec.Command("sh", "-ec", `
		go build -ldflags=-s -o bin/fixtures/ ./e2e/probe ./sdk/examples/hello
		ln -f bin/lds bin/fixtures/lds`)
	cmd.Dir = rig.Checkout()
	return cmd.CombinedOutput()
})

// fixture returns the path of the bare host ("lds"), "probe" or "hello".
func fixture(t *testing.T, name string) string {
	if out, err := buildFixtures(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return rig.Bin("fixtures/" + name)
}

// probeWorld makes t parallel, and returns a World in a repository whose lds
// has the probe plugin and no other.
func probeWorld(t *testing.T) *rig.World {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	w.Host = fixture(t, "lds")
	putPlugin(w, "probe", fixture(t, "probe"))
	return w
}

func pluginPath(w *rig.World, name string) string {
	return filepath.Join(w.Home, ".local/share/lds/plugins/lds-plugin-"+name)
}

// putPlugin installs a copy of binary, as an upgrade would: by renaming.
// cp writes it, so that no child of this process inherits it open.
func putPlugin(w *rig.World, name, binary string) {
	path := pluginPath(w, name)
	w.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.Run("cp", binary, path+".new")
	w.Must(os.Rename(path+".new", path))
}

// putScript installs a shell script as a plugin.
func putScript(t *testing.T, w *rig.World, name, script string) {
	sdktest.WriteFiles(t, w.Home, map[string]string{"script": "#!/bin/sh\n" + script + "\n"})
	putPlugin(w, name, filepath.Join(w.Home, "script"))
}

// echoed is the result of probe_echo.
type echoed struct {
	Text, Root, Owner, Mode string
	Count, Size, PID        int
	Flag                    bool
	List                    []string
}

func echo(a *rig.Agent) echoed { return rig.Get[echoed](a, "probe_echo", nil) }

// sleeper is a script that starts a long sleep, whose id awaitSleeper returns.
const sleeper = "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"

func awaitSleeper(t *testing.T, w *rig.World) int {
	awaitFile(t, w, "pid")
	pid, err := strconv.Atoi(strings.TrimSpace(sdktest.ReadFile(t, w.Dir, "pid")))
	w.Must(err)
	return pid
}

func awaitFile(t *testing.T, w *rig.World, name string) {
	sdktest.Eventually(t, "the file "+name, func() bool {
		_, err := os.Stat(filepath.Join(w.Dir, name))
		return err == nil
	})
}

// startScript begins a call of probe_shell. Its channel gives the result, which is zero if there was none.
func startScript(t *testing.T, a *rig.Agent, script string) <-chan client.Result {
	done := make(chan client.Result, 1)
	go func() {
		result, _ := a.CallTool(t.Context(), "probe_shell", rig.Args{"script": script})
		done <- result
	}()
	return done
}

func awaitLog(t *testing.T, a *rig.Agent, text string) {
	t.Helper()
	sdktest.Eventually(t, text+" in the log", func() bool { return strings.Contains(a.Log(), text) })
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
