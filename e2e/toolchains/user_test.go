//go:build toolchains && linux

package toolchains

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestMain(m *testing.M) {
	rig.Build()
	m.Run()
}

type files = map[string]string

// token is in the user's settings files. Only the private registry wants it.
const token = "made-up-token-4f7c1d"

// A user has a home, a project in it, and an agent with a confined shell. Their proxy is the mock of all registries.
type user struct {
	*rig.World
	t     *testing.T
	agent *rig.Agent
	mock  *registry
}

func newUser(t *testing.T, home, project files) *user {
	u := &user{World: rig.New(t), t: t, mock: newRegistry(t)}
	base := u.SocketDir() // t.TempDir is closed to other users
	u.Home, u.Dir = base+"/home", base+"/home/src/project"
	// Programs in the home of the user who runs the tests are out of reach.
	var path []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !strings.HasPrefix(dir, "/root/") || os.Getuid() != 0 {
			path = append(path, dir)
		}
	}
	u.Env = []string{
		"HOME=" + u.Home,
		"PATH=" + strings.Join(path, ":"),
		"HTTP_PROXY=" + u.mock.URL,
		"HTTPS_PROXY=" + u.mock.URL,
	}
	sdktest.WriteFiles(t, u.Home, files{".gitconfig": sdktest.GitConfig, "src/project/.gitignore": "node_modules\n"})
	sdktest.WriteFiles(t, u.Home, home)
	u.InitRepo(project)
	u.Host = u.Home + "/.local/bin/lds"
	for _, name := range []string{"", "-plugin-isolate", "-plugin-shell", "-plugin-sandbox", "-plugin-git"} {
		u.Run("install", "-D", rig.Bin("lds"+name), u.Host+name)
	}
	if os.Getuid() == 0 {
		u.Must(
			filepath.WalkDir(base, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }),
		)
	}
	return u
}

const nobody = 65534

// as returns the command line that runs argv as the user.
func as(argv ...string) []string {
	if os.Getuid() != 0 {
		return argv
	}
	return append([]string{"setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"}, argv...)
}

// outside runs a command of the user's own, which must succeed.
func (u *user) outside(command string) string {
	u.t.Helper()
	argv := as("bash", "-c", "export http_proxy=$HTTP_PROXY; "+command)
	return u.Run(argv[0], argv[1:]...)
}

// inside returns what a command of the agent's prints, and whether it succeeded.
func (u *user) inside(command string) (string, bool) {
	u.t.Helper()
	if u.agent == nil {
		argv := as(u.Host, "--isolate", "--hosts", "registries")
		u.agent = u.Connect(argv[0], argv[1:]...)
	}
	got := rig.Get[struct {
		ExitCode       *int `json:"exit_code"`
		Stdout, Stderr string
	}](u.agent, "shell_run", rig.Args{"command": command, "timeout_secs": 200})
	return got.Stdout + got.Stderr, got.ExitCode != nil && *got.ExitCode == 0
}

// can runs a command of the agent's that must succeed, print each of want, and be refused nothing.
func (u *user) can(command string, want ...string) {
	u.t.Helper()
	out, passed := u.inside(command)
	if !passed || strings.Contains(out, "lds: ") {
		u.t.Fatalf("%s:\n%s", command, out)
	}
	sdktest.Contains(u.t, out, want...)
}

// allow grants the request that a command files.
func (u *user) allow(command string) string {
	u.t.Helper()
	out, _ := u.inside(command)
	advice := regexp.MustCompile(`lds (allow \w+)`).FindStringSubmatch(out)
	if advice == nil {
		u.t.Fatalf("%s asked for nothing:\n%s", command, out)
	}
	u.outside(u.Host + " " + advice[1])
	return out
}

// checkHomeIsSafe runs work, and checks that it changed nothing of the user's and left no way to the token.
func (u *user) checkHomeIsSafe(work func()) {
	u.t.Helper()
	const list = `cd; find . \( -name lds -o -name project -o -name telemetry \) -prune ` +
		`-o -type f -printf '%p %T@\n' | sort`
	before := u.outside(list)
	work()
	sdktest.Equal(u.t, u.outside(list), before)
	u.can("! { env; grep -rs --exclude-dir=src '' ~; } | grep -q " + token)
}
