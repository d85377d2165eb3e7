package soak

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

var (
	calls = flag.Int("calls", 800, "how many calls to make in all")
	seed  = flag.Uint64("seed", 1, "the seed of the calls and the kills")
)

const hosts = 8

func TestMain(m *testing.M) {
	rig.Build()
	m.Run()
}

func TestSoak(t *testing.T) {
	w := rig.New(t)
	w.InitRepo(map[string]string{
		".gitignore": sharedFile + "\n", ".safe-dev.toml": `test = ["sleep", "0.02"]`, sharedFile: "",
	})
	temp := w.SocketDir()
	w.Setenv("TMPDIR", temp)

	workers := make([]*worker, hosts)
	var working sync.WaitGroup
	for i := range workers {
		workers[i] = &worker{
			t:        t,
			world:    w,
			name:     fmt.Sprint("agent", i),
			random:   rand.New(rand.NewPCG(*seed, uint64(i))),
			outcomes: map[string]int{},
			hasShell: i%2 == 0,
		}
		workers[i].begin()
	}
	for _, a := range workers {
		working.Go(func() { a.work(*calls / hosts) })
	}
	saves := startSaving(t, w)
	working.Wait()
	saves.stopAndVerify()

	outcomes := map[string]int{}
	for _, a := range workers {
		a.finish()
		a.verify()
		for outcome, n := range a.outcomes {
			outcomes[outcome] += n
		}
	}
	t.Logf("outcomes: %v", outcomes)
	if out := w.Try(w.Command("git", "fsck", "--no-dangling", "--strict")); out != (rig.Output{}) {
		t.Errorf("git fsck: %+v", out)
	}
	if status := w.Git("status", "--short"); status != "" {
		t.Errorf("the main checkout is left with:\n%s", status)
	}
	sdktest.Eventually(t, "every process to end", func() bool { return processesOf(w) == nil })
	if left := leftovers(w, temp); left != nil {
		t.Errorf("left behind: %q", left)
	}
}

// processesOf returns the processes that have the World's home, where /proc tells.
func processesOf(w *rig.World) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); strings.Contains(string(env), "HOME="+w.Home+"\x00") {
			found = append(found, path)
		}
	}
	return found
}

// leftovers returns all that is in temp, git's lock files, and the hidden files
// that writing makes, in the project and the home.
func leftovers(w *rig.World, temp string) (found []string) {
	for _, dir := range []string{temp, w.Dir, w.Home} {
		w.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			name := entry.Name()
			known := entry.IsDir() || strings.HasPrefix(name, ".git") || name == ".safe-dev.toml" || name == ".lock" ||
				name == ".lead"
			if dir == temp && path != temp || name[0] == '.' && !known || dir == w.Dir && strings.HasSuffix(name, ".lock") {
				found = append(found, path)
			}
			return err
		}))
	}
	return found
}
