package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// published makes t parallel, and returns a World in a clone of a repository
// that holds this checkout's files as they are now.
func published(t *testing.T) *rig.World {
	t.Parallel()
	w := rig.New(t)
	w.In(rig.Checkout()).
		Run("sh", "-c", `git ls-files -coz --exclude-standard | tar -c --null --ignore-failed-read -T - | tar `+
			`-x -C "$0"`, w.Dir)
	w.InitRepo(nil)
	w.Git("clone", "-q", "file://"+w.Dir, "../clone")
	return w.In(filepath.Join(w.Dir, "../clone"))
}

func filesIn(dir string) string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestMakeInstall(t *testing.T) {
	w := published(t)
	prefix := filepath.Join(w.Home, "my tools")
	w.Run("make", "install", "PLUGINS=git", "PREFIX="+prefix)
	equal(t, "installed", filesIn(prefix+"/bin"), "lds lds-plugin-git lds-plugin-isolate")
	sdktest.Contains(t, w.Run(prefix+"/bin/lds", "call", "git_log"), "First commit")
	sdktest.Contains(t, w.Try(w.Command("make", "install", "PLUGINS=gti")).Stderr, "there is no plugin named gti")
	w.Run("make", "uninstall", "PREFIX="+prefix)
	equal(t, "left", filesIn(prefix+"/bin"), "")
}

func TestMakeReleaseAndDist(t *testing.T) {
	w := published(t)
	sdktest.Contains(t, w.Try(w.Command("make", "release", "VERSION=v0.1.0", "MODULE=host")).Stderr, "release it first")
	w.Run("make", "release", "VERSION=v0.1.0")
	w.Run("make", "release", "VERSION=v0.1.1", "MODULE=plugins/git")
	equal(t, "commits on main", w.Git("rev-list", "--count", "main"), "1")

	t.Run("go install", func(t *testing.T) {
		const module = "github.com/lds/lds"
		user := rig.New(t)
		user.InitRepo(nil)
		user.Git("config", "--global", "url.file://"+w.Dir+".insteadOf", "https://"+module)
		// Other modules come from this machine's cache, and ours must not enter it.
		user.Setenv("GOPROXY", "file://"+w.Run("go", "env", "GOMODCACHE")+"/cache/download,"+w.Run("go", "env", "GOPROXY"))
		user.Env = append(user.Env, "GOMODCACHE="+user.Home+"/modules", "GOBIN="+user.Home,
			"GOFLAGS=-modcacherw -trimpath", "GONOPROXY="+module, "GOSUMDB=off")
		user.Run("go", "install", module+"/host/cmd/lds@v0.1.0")
		user.Run("go", "install", module+"/plugins/git/cmd/lds-plugin-git@v0.1.1")
		sdktest.Contains(t, user.Run(user.Home+"/lds", "version"), "lds v0.1.0")
		sdktest.Contains(t, user.Run(user.Home+"/lds", "call", "git_log"), "First commit")
	})

	t.Run("archives", func(t *testing.T) {
		w.Run("make", "dist", "PLUGINS=git", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		w.In(w.Dir+"/dist").Run("shasum", "-c", "SHA256SUMS")
		suffix := "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
		user := rig.New(t)
		user.InitRepo(nil)
		user.Run("tar", "-xzf", w.Dir+"/dist/lds_v0.1.0"+suffix, "-C", user.Home)
		user.Run(user.Home+"/lds", "plugin", "install", w.Dir+"/dist/lds-plugin-git_v0.1.1"+suffix)
		sdktest.Contains(t, user.Run(user.Home+"/lds", "plugin", "list"), "v0.1.1", "lds-plugin-isolate")
		sdktest.Contains(t, user.Run(user.Home+"/lds", "call", "git_log"), "First commit")
	})
}
