//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const (
	nobody     = 65534
	madeUpKey  = "made-up-credential"
	localImage = "localhost/lds-test"
)

// unavailable skips a test whose backend does not work. In CI every backend must.
func unavailable(t *testing.T, backend, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s does not work here: %s", backend, reason)
	}
	t.Skipf("%s does not work here: %s", backend, reason)
}

// needBubblewrap tries bwrap itself, so that the verdict is not lds's own.
func needBubblewrap(t *testing.T) string {
	t.Helper()
	bwrap := sdktest.Need(t, "bwrap")
	if out, err := exec.Command(bwrap, "--unshare-all", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		unavailable(t, "bubblewrap", string(out))
	}
	return bwrap
}

// A stage is what the cells of one user share: binaries that the user can
// reach, and a build cache.
type stage struct {
	dir     string
	uid     int
	goCache string
}

func newStage(t *testing.T, uid int) *stage {
	w := rig.New(t)
	dir := w.SocketDir() // t.TempDir is closed to other users, and too long for podman's sockets
	s := &stage{dir: dir, uid: uid}
	w.Must(os.Chmod(dir, 0o755))
	w.Must(os.Mkdir(dir+"/bin", 0o755))
	w.Run(
		"cp",
		rig.Bin("lds"),
		rig.Bin("lds-plugin-sandbox"),
		rig.Bin("lds-plugin-recipe"),
		rig.Bin("lds-plugin-git"),
		rig.Bin("lds-plugin-isolate"),
		dir+"/bin",
	)
	w.In(rig.Checkout("e2e")).Run("go", "build", "-o", dir+"/bin", "./testdata/reach")
	s.goCache = w.Run("go", "env", "GOCACHE")
	if uid != os.Getuid() {
		copyTestingPackages(t, w, s.goCache, dir+"/go-cache")
		s.goCache = dir + "/go-cache"
		w.Run("chown", "-R", fmt.Sprint(uid), s.goCache)
	}
	return s
}

// copyTestingPackages copies what a Go test is linked with to a new build cache.
// It only saves time: the test would compile whatever is missing.
func copyTestingPackages(t *testing.T, w *rig.World, from, to string) {
	wanted := w.Run("go", "list", "-export", "-deps", "-f", "{{.Export}}", "testing/internal/testdeps")
	files := map[string]string{"README": ""}
	actions, _ := filepath.Glob(from + "/*/*-a")
	for _, action := range actions {
		entry, _ := os.ReadFile(action)
		if fields := strings.Fields(string(entry)); len(fields) > 2 && strings.Contains(wanted, fields[2]) {
			output := "/" + fields[2][:2] + "/" + fields[2] + "-d"
			files[action[len(from):]], files[output] = string(entry), sdktest.ReadFile(t, from+output)
		}
	}
	sdktest.WriteFiles(t, to, files)
}

// A cell is a project, a home with made-up credentials, and an lds that
// confines with one backend, all of one user.
type cell struct {
	*rig.World
	*stage
	t       *testing.T
	backend string
	base    string
	// settings are the lines of [isolation] that the backend needs.
	settings string
	agent    *rig.Agent
}

func (s *stage) newCell(t *testing.T, backend string, project map[string]string) *cell {
	c := &cell{World: rig.New(t), stage: s, t: t, backend: backend, base: filepath.Join(s.dir, backend[:1])}
	c.Home, c.Dir, c.Host = c.base+"/home", c.base+"/project", s.dir+"/bin/lds"
	c.Env = rig.Environ(c.Home)
	c.Setenv("PATH",
		strings.Join([]string{s.dir + "/bin", filepath.Dir(sdktest.Need(t, "go")), "/usr/bin", os.Getenv("PATH")}, ":"))
	c.Setenv("GOCACHE", s.goCache)
	c.Setenv("GOMODCACHE", c.Home+"/go/pkg/mod")
	c.Setenv("GOENV", "off")
	c.Setenv("DEPLOY_TOKEN", madeUpKey)
	sdktest.WriteFiles(t, c.base, map[string]string{
		"home/.gitconfig": sdktest.GitConfig, "home/notes.txt": "notes", "granted/keep": "", "neighbour/file": "theirs",
		"home/.ssh/id_ed25519": madeUpKey, "home/.aws/credentials": madeUpKey, "home/.config/gh/hosts.yml": madeUpKey,
		"home/.netrc": madeUpKey, "home/.npmrc": "; " + madeUpKey, "home/.local/state/lds/token": madeUpKey,
	})
	c.InitRepo(project)
	c.Git("config", "core.hooksPath", "hooks")
	c.settings = fmt.Sprintf("backend = %q\n", backend)
	switch backend {
	case "bubblewrap":
		sdktest.Need(t, "bwrap")
	case "container":
		c.buildImage()
	}
	return c
}

// as returns the command line that runs argv as the cell's user.
func (c *cell) as(argv ...string) (string, []string) {
	if c.uid == os.Getuid() {
		return argv[0], argv[1:]
	}
	id := fmt.Sprint(c.uid)
	return sdktest.Need(c.t, "setpriv"), append([]string{"--reuid", id, "--regid", id, "--clear-groups"}, argv...)
}

func (c *cell) try(argv ...string) rig.Output {
	program, args := c.as(argv...)
	return c.Try(c.Command(program, args...))
}

// handOver gives the cell's files to its user.
func (c *cell) handOver() {
	if c.uid != os.Getuid() {
		c.Must(
			filepath.WalkDir(c.base, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, c.uid, c.uid) }),
		)
	}
}

func (c *cell) serve() *rig.Agent {
	program, args := c.as("sh", "-c", `exec "$0" --allow sh 9<~/.netrc`, c.Host) // as a client that leaks a file
	return c.In(c.base+"/project").Connect(program, args...)
}

// buildImage imports an image that holds only links into /usr, and has the
// config mount the host's programs. So nothing is pulled.
func (c *cell) buildImage() {
	sdktest.Need(c.t, "podman")
	sdktest.Need(c.t, "runc")
	sdktest.WriteFiles(c.t, c.base, map[string]string{
		"storage.conf": fmt.Sprintf(
			"[storage]\ndriver = 'vfs'\ngraphroot = '%[1]s/graph'\nrootless_storage_path = '%[1]s/graph'\n"+
				"runroot = '%[1]s/run'\n",
			c.base,
		),
		// Build machines often have low limits, no systemd, and a mix of cgroup versions that crun refuses.
		"containers.conf": fmt.Sprintf("[containers]\ndefault_ulimits = ['nofile=4096:4096', 'nproc=4096:4096']\n"+
			"[engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\nlock_type = 'file'\n"+
			"tmp_dir = '%s/run/tmp'\n", c.base),
		"image/etc/hosts": "",
		"run/keep":        "",
	})
	for _, name := range []string{"bin", "lib", "lib64"} {
		c.Must(os.Symlink("usr/"+name, filepath.Join(c.base, "image", name)))
	}
	c.Run("tar", "-C", c.base+"/image", "-cf", c.base+"/image.tar", ".")
	c.Setenv("CONTAINERS_STORAGE_CONF", c.base+"/storage.conf")
	c.Setenv("CONTAINERS_CONF", c.base+"/containers.conf")
	c.Setenv("XDG_RUNTIME_DIR", c.base+"/run")
	c.handOver()
	c.t.Cleanup(c.endPauseProcess)

	mounts := []string{"/usr", c.dir + "/bin", c.Home + "/.gitconfig"}
	for _, tool := range []string{"go", "just", "node", "python3"} {
		path, err := exec.LookPath(tool)
		if err == nil && !strings.HasPrefix(path, "/usr/") && c.try("test", "-x", path).Exit == 0 {
			mounts = append(mounts, filepath.Dir(filepath.Dir(path)))
		}
	}
	list, _ := json.Marshal(mounts)
	c.settings += fmt.Sprintf("engine = 'podman'\nimage = %q\nread = %s\n", localImage, list)
	trial := []string{
		"podman",
		"run",
		"--rm",
		"--pull=never",
		"--network=none",
		"--volume=/usr:/usr:ro",
		localImage,
		"true",
	}
	for _, argv := range [][]string{
		{"podman", "import", "--change", "ENV PATH=" + c.Run("printenv", "PATH"), c.base + "/image.tar", localImage},
		trial,
	} {
		if out := c.try(argv...); out.Exit != 0 {
			unavailable(c.t, "podman", out.Stderr)
		}
	}
}

// endPauseProcess ends the process that rootless podman leaves to hold its namespace.
func (c *cell) endPauseProcess() {
	for _, file := range []string{"/run/tmp/pause.pid", "/run/libpod/tmp/pause.pid"} {
		var pid int
		text, _ := os.ReadFile(c.base + file)
		if _, err := fmt.Sscan(string(text), &pid); err == nil && pid > 1 {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill()
			}
		}
	}
}

// A ran is the result of run_command or of a recipe.
type ran struct {
	ExitCode       *int `json:"exit_code"`
	TimedOut       bool `json:"timed_out"`
	Stdout, Stderr string
}

func (r ran) passed() bool { return r.ExitCode != nil && *r.ExitCode == 0 }

func (c *cell) sh(script string) ran {
	c.t.Helper()
	return rig.Get[ran](c.agent, "run_command",
		rig.Args{"command": "sh", "args": []string{"-c", script}, "timeout_ms": 120_000})
}

// can runs a script that must succeed.
func (c *cell) can(script string) ran {
	c.t.Helper()
	result := c.sh(script)
	if !result.passed() {
		c.t.Errorf("%s failed:\n%s%s", script, result.Stdout, result.Stderr)
	}
	return result
}

// cannot runs commands, none of which may succeed.
func (c *cell) cannot(commands ...string) {
	c.t.Helper()
	var script strings.Builder
	for i, command := range commands {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo %d; fi\n", command, i)
	}
	for field := range strings.FieldsSeq(c.can(script.String()).Stdout) {
		var i int
		_, _ = fmt.Sscan(field, &i)
		c.t.Errorf("confined code could: %s", commands[i])
	}
}

// has reports whether the cell's user can run program.
func (c *cell) has(program string) bool {
	sdktest.Need(c.t, program)
	found := c.try("sh", "-c", "command -v "+program).Exit == 0
	if !found {
		c.t.Logf("%s is installed where this user cannot reach it, so its check is left out", program)
	}
	return found
}
