package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func BenchmarkShell(b *testing.B) {
	sdktest.Need(b, "socat") // for sandbox-runtime
	source := corpus(b)
	clone := func() *rig.World {
		w := rig.New(b)
		w.Git("clone", "-q", source.Dir, ".")
		w.Write(map[string]string{".git/info/exclude": "node_modules\n.worktrees\n"})
		return w
	}
	changeOneFile := func(w *rig.World) func() {
		agent := w.Serve("--isolate")
		return func() {
			result := agent.OK("shell_run", rig.Args{"command": "echo hi >> README.vendor"})
			sdktest.Contains(b, result, `"changed":[{"path":"README.vendor"`, `"snapshot_id"`)
		}
	}

	plain, crowded := clone(), clone()
	for i := range 8 {
		crowded.Git("worktree", "add", "-q", fmt.Sprint(".worktrees/agent", i))
	}
	for i := range 100_000 {
		path := filepath.Join(crowded.Dir, fmt.Sprintf("node_modules/package%d/lib%d/%d.js", i/100, i/10%10, i))
		crowded.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		crowded.Must(os.WriteFile(path, nil, 0o644))
	}

	settings := filepath.Join(plain.Home, "srt.json")
	sdktest.WriteFiles(b, plain.Home, map[string]string{"srt.json": `{
		"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh"], "allowWrite": ["."], "denyWrite": []}}`})
	peer := func() {
		sdktest.Equal(b, plain.Run("node", rig.NPM(b, ".bin/srt"), "--settings", settings, "-c", "echo hi"), "hi")
	}

	ours := changeOneFile(plain)
	compare("`shell_run` that changes one file, confined and recorded", "sandbox-runtime, `echo hi`", 0.05, 15, ours, peer)
	// A file left in a folder of the sandbox's own makes the next run start a new one.
	anew := plain.Serve("--isolate")
	compare("The same, where it cannot reuse the last run's sandbox", "sandbox-runtime, `echo hi`", noLimit, 15, func() {
		sdktest.Contains(b, runInShell(anew, "echo hi >> README.vendor; : > /var/tmp/left"), `"snapshot_id"`)
	}, peer)
	compare("`shell_run` with 8 worktrees and 100,000 files in node_modules", "without them", 1.5, 41,
		changeOneFile(crowded), ours)
}
