package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	homes "github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

var samplePlan = &plan{
	argv: []string{
		"go",
		"test",
	},
	dir: "/p",
	env: []string{"PATH=/host/bin", "TOKEN=granted"},
	set: []string{"LD_PRELOAD=x.so"},
	rules: []rule{
		{path: "/home/.ssh", access: hidden, dir: true},
		{path: "/p", access: write, dir: true},
		{path: `/p/a,"b`, access: pinned, dir: true},
		{path: `/p/a,"b/.env`, access: read},
		{path: "/p/key.pem", access: hidden, source: "/stub"},
		{path: "/p/keys", access: hidden, dir: true},
		{path: "/tmp", access: private, dir: true, ambient: true},
	},
}

// inOrder fails the test unless text holds each of parts, one after another.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("want %q, in its place, in:\n%s", part, text)
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	args := seatbeltCommand(samplePlan, "/p")
	inOrder(t, strings.Join(args, " "),
		"-DP0=/home/.ssh", `-DP3=/p/a,"b/.env`, "-p (version 1)\n(deny default)", `(remote ip "localhost:*")`,
		`(deny file-read* file-write* (subpath (param "P0")))`, `(allow file-read* file-write* (subpath (param "P1")))`,
		`(deny file-write-unlink (literal (param "P2")))`, `(deny file-write* (subpath (param "P3")))`,
		`(remote unix-socket (subpath (param "P7")))`, "(deny system-fcntl (fcntl-command 80 110))\n --", "confine supervise")
	if profile := args[slices.Index(args, "-p")+1]; strings.Contains(profile, `"*:*"`) ||
		strings.Contains(profile, "/p/") || strings.Contains(profile, "trustd") ||
		strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile opens the network, holds a path, or is unbalanced:\n%s", profile)
	}
	inOrder(t, strings.Join(seatbeltArgs(&plan{network: true}), " "), `(remote ip "*:*")`)
	inOrder(t, strings.Join(seatbeltArgs(&plan{hasHosts: true}), " "), `(deny sysctl-read (sysctl-name-regex #"procargs"`,
		"xpc-service-name-prefix", "com.apple.FSEvents", "com.apple.sandbox.pty", "com.apple.trustd.agent")
}

func TestDockerCommandLine(t *testing.T) {
	iso := &Isolation{Program: "/usr/bin/docker", Config: Config{Image: "golang"}}
	line := strings.Join(containerArgs(iso, "n", "/variables", samplePlan), " ")
	inOrder(t, line, "run --rm", "--pull=never", "--read-only --cap-drop=ALL", "--workdir=/p",
		fmt.Sprintf("--user=%d:", os.Getuid()), "--network=none", "--mount=type=bind,src=/p,dst=/p ",
		`--mount=type=bind,"src=/p/a,""b/.env","dst=/p/a,""b/.env",readonly`, "src=/stub,dst=/p/key.pem",
		"--mount=type=tmpfs,dst=/p/keys ", "--env=TOKEN --env-file=/variables golang go test")
	for _, unwanted := range []string{".ssh", "PATH", "granted", "x.so", "--http-proxy", "dst=/tmp"} {
		if strings.Contains(line, unwanted) {
			t.Errorf("%q is in: %s", unwanted, line)
		}
	}
}

func TestWrapperLeavesOutTheRestOfTheConfig(t *testing.T) {
	h := sdktest.New(t, sdk.Plugin{Name: "test"})
	h.SetConfig("[files]\nhide = ['*.pem']\n[[route]]\nenv = { TOKEN = 'made-up' }")
	w, err := parseSpec(spec{}.wrapper(h.Session())[2])
	if err != nil {
		t.Fatal(err)
	}
	type route struct {
		Env map[string]string `json:"env"`
	}
	type files struct {
		Hide []string `json:"hide"`
	}
	session := w.session
	routes := sdk.NewTable[[]route]("route").Get(session.Settings)
	table := sdk.NewTable[files]("files").Get(session.Settings)
	if len(routes) != 0 || len(table.Hide) != 1 || session.Root != h.Root() {
		t.Errorf("got %v, %v and %+v", routes, table, session)
	}
}

func TestRules(t *testing.T) {
	h := sdktest.New(t, sdk.Plugin{Name: "test"})
	home, top := os.Getenv("HOME"), h.Root()
	sdktest.WriteFiles(t, home,
		map[string]string{".ssh/bin/key": "", ".aws/config": "", ".local/state/lds/x": "", ".config/lds/config.toml": ""})
	sdktest.WriteFiles(t, top, map[string]string{"bin/lds": "", "a/b/.env": "", "src/x": ""})
	// Confined code could have made these.
	for _, name := range []string{"out", "cache", "tools"} {
		if err := os.Symlink(home+"/.ssh/bin", filepath.Join(top, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOCACHE", top+"/cache")
	t.Setenv("PATH", top+"/tools")
	s := h.Session()
	s.HostPath = top + "/bin/lds"
	found, err := survey.NewTree(top).Take(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	set := (&wrapper{session: s, user: homes.CurrentUser(top)}).systemRules(top)
	grant := Grant{Read: []string{"~/.aws", "src"}, Write: []string{"out", "~", "~/.local/state/lds", "~/.config/lds"}}
	set.addProject(found.Found, grant)
	set.guardOwnFiles(s)
	set.sorted()
	for path, want := range map[string]access{
		home + "/notes": write, home + "/.aws/config": read, home + "/.ssh/bin/key": hidden,
		home + "/.local/state/lds/x": hidden, home + "/.config/lds/new": read,
		home + "/.config/lds/config.toml": hidden, home + "/.config": pinned,
		top + "/src/x": write, top + "/bin/lds": read, top + "/a": pinned, top + "/a/b": pinned, top + "/a/b/.env": read,
	} {
		if got := set.at(path).access; got != want {
			t.Errorf("%s has the access %d, want %d", path, got, want)
		}
	}
}
