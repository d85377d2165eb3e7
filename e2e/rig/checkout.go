package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
	"github.com/lds/lds/sdk/store"
)

// Checkout returns a path in this repository.
func Checkout(path ...string) string { return filepath.Join(append([]string{top()}, path...)...) }

var top = sync.OnceValue(func() string {
	out, err := exec.Command("go", "env", "GOWORK").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Bin returns the path of a built binary: lds, or lds-plugin-NAME.
func Bin(name string) string { return filepath.Join(cmp.Or(Prebuilt, Checkout("bin")), name) }

// Prebuilt is empty, or a folder of binaries to test in place of bin/. Nothing is then built.
var Prebuilt = os.Getenv("E2E_PREBUILT")

// Build brings the binaries up to date, or exits. TestMain calls it.
func Build() {
	if Prebuilt != "" {
		return
	}
	if out, err := build(); err != nil {
		fmt.Fprintf(os.Stderr, "make build: %v\n%s", err, out)
		os.Exit(1)
	}
}

// build takes turns with the other test packages, so that none replaces a
// binary that another's tests have begun to use.
func build() ([]byte, error) {
	unlock, err := store.Lock(context.Background(), Bin(".lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	return exec.Command("make", "-C", Checkout(), "build").CombinedOutput()
}

// NPM returns a path in node_modules. Without it or node, the test is skipped,
// or fails if the variable CI is set.
func NPM(t testing.TB, path string) string {
	t.Helper()
	sdktest.Need(t, "node")
	path = Checkout("node_modules", path)
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%v; `make test` fetches it", err)
	}
	return path
}

// Environ returns the environment of a user whose home is home, and who has
// no settings but those that let go find its caches and its proxy.
func Environ(home string) []string {
	var env []string
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !sdktest.IsUserVariable(name) && !strings.HasPrefix(name, "MAKE") {
			env = append(env, entry)
		}
	}
	return append(append(env, goSettings()...), "HOME="+home, "GIT_CONFIG_NOSYSTEM=1")
}

var goSettings = sync.OnceValue(func() []string {
	names := []string{"GOENV", "GOCACHE", "GOMODCACHE"}
	out, _ := exec.Command("go", append([]string{"env"}, names...)...).Output()
	var env []string
	for i, value := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		env = append(env, names[i]+"="+value)
	}
	return env
})
