//go:build linux

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

var confinedProject = map[string]string{
	".gitignore":            ".worktrees\n",
	".env":                  "A=1\n",
	".claude/settings.json": "{}",
	"keys/deploy.pem":       madeUpKey,
	"go.mod":                "module small\n\ngo 1.26\n",
	"small_test.go":         "package small\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n",
	"package.json":          `{"scripts": {"test": "node small.js"}}`,
	"small.js":              `require("child_process").execSync("true"); console.log("js passed")`,
	"test_small.py": "import tempfile, unittest\n\nclass T(unittest.TestCase):\n    def test_temp(self):\n" +
		"        tempfile.TemporaryFile().close()\n",
	"functions/peek.mjs": `import fs from "fs"; export default { name: "peek", description: "", run: ` +
		`() => fs.readFileSync(process.env.HOME + "/.netrc", "utf8") }`,
	".safe-dev.toml": "[[targets]]\nname = \"peek\"\ntest = [\"sh\", \"-c\", \"echo began; cat ~/.netrc\"]\n" +
		"lint = [\"sh\", \"-c\", \"echo began; cat ~/.netrc\"]\n",
	"justfile": "[group('allow-agent')]\ndeploy port:\n    @reach tcp 127.0.0.1:{{port}} && echo $DEPLOY_TOKEN > " +
		"../granted/out && cat ~/.aws/credentials\n" +
		"[group('allow-agent')]\nother port:\n    @reach tcp 127.0.0.1:{{port}} || test -n \"${DEPLOY_TOKEN-}\" || " +
		"cat ~/.aws/credentials\n",
	"hooks/pre-commit":    "#!/bin/sh\ngit diff --cached --name-only > staged.txt\ncat ~/.netrc >> staged.txt\nexit 0\n",
	"hooks/post-checkout": "#!/bin/sh\ntouch checked-out\n",
	"hooks/commit-msg":    "#!/bin/sh\necho 'Checked-by: hook' >> \"$1\"\n",
}

const confinedGrants = `
[isolation.for.deploy]
network = true
env = ["DEPLOY_*"]
read = ["~/.aws"]
write = ["../granted"]
[files]
hide = ["*.pem"]
`

// TestIsolation runs one suite against each backend, as root and as an ordinary user.
func TestIsolation(t *testing.T) {
	t.Parallel()
	for name, uid := range map[string]int{"root": 0, "user": nobody} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if os.Getuid() != 0 {
				if uid == 0 {
					t.Skip("the tests were not started as root")
				}
				uid = os.Getuid()
			}
			stage := newStage(t, uid)
			for _, backend := range []string{"bubblewrap", "landlock", "container"} {
				t.Run(backend, func(t *testing.T) {
					t.Parallel()
					c := stage.newCell(t, backend, confinedProject)
					c.Must(os.Symlink(".env", c.Dir+"/.envrc"))
					c.Config("[isolation]\n" + c.settings + confinedGrants)
					c.handOver()
					if out := c.try(c.Host, "doctor"); strings.Contains(out.Stdout, "unavailable, so") {
						unavailable(t, backend, out.Stdout)
					}
					c.agent = c.serve()
					sdktest.Contains(t, c.agent.OK("workspace_info", nil), `"isolation":"`+backend+`"`)
					if !c.guardsGit() {
						c.checkMainCheckoutAndLeaveIt()
					}
					c.checkOrdinaryWork()
					c.checkFiles()
					c.checkNetworkAndGrants()
					c.checkWhatRunsShare()
					c.checkEveryTool()
					if c.guardsGit() {
						c.checkHooks()
						c.checkProtectedFiles()
						c.checkWorktrees()
					}
					c.checkNothingOutlives()
				})
			}
		})
	}
}

func (c *cell) guardsGit() bool { return c.backend != "landlock" }

// checkMainCheckoutAndLeaveIt moves the agent to a worktree, where Landlock lets it add files at the top.
func (c *cell) checkMainCheckoutAndLeaveIt() {
	c.cannot("rm -rf .git", "echo >> .git/config", "echo >> .claude/settings.json", "grep . keys/deploy.pem")
	c.can("touch functions/new && echo >> small.js")
	sdktest.Contains(c.t, c.sh("touch new").Stderr, "work in a worktree")

	c.try("git", "worktree", "add", "-q", c.base+"/tree")
	c.Dir = c.base + "/tree"
	c.Must(os.RemoveAll(c.Dir + "/keys"))
	c.agent.OK("session_start", rig.Args{"root": c.Dir})
	c.cannot("echo >> ../project/.git/config", "touch ../project/functions/other")
	sdktest.Contains(c.t, c.sh("echo 'gitdir: .' > .git; sleep 9").Stderr, "has been put back")
	c.can("git status")
}

func (c *cell) checkOrdinaryWork() {
	sdktest.Contains(c.t, c.can("go test -vet=off . && reach").Stdout, "ok  \tsmall")
	if c.guardsGit() {
		sdktest.Contains(c.t, c.can("git status --short").Stdout, "?? .envrc")
	}
	if c.has("npm") {
		sdktest.Contains(c.t, c.can("npm test --no-update-notifier").Stdout, "js passed")
	}
	if c.has("python3") {
		sdktest.Contains(c.t, c.can("python3 -B -m unittest").Stderr, "Ran 1 test", "OK")
	}
}

func (c *cell) checkFiles() {
	temp := c.can(`mkdir a b && echo made > a/file && mv a/file b && mktemp`).Stdout
	_, err := os.Stat(filepath.Join(os.TempDir(), filepath.Base(strings.TrimSpace(temp))))
	if err == nil || sdktest.ReadFile(c.t, c.Dir+"/b/file") != "made\n" {
		c.t.Errorf("the project should keep what was written, and the user's temp folder should not: %s", temp)
	}
	c.cannot(
		"cat ~/.ssh/id_ed25519", "cat ~/.aws/credentials", "cat ~/.config/gh/hosts.yml", "cat ~/.netrc", "cat <&9",
		"cat ~/.local/state/lds/token", "grep . ~/.config/lds/config.toml",
		"ln -s ~/.ssh/id_ed25519 soft && cat soft", "ln ~/.ssh/id_ed25519 hard",
		"env | grep "+madeUpKey, fmt.Sprintf("grep %s /proc/%d/environ", madeUpKey, c.agent.PID()),
		"echo >> "+c.Host,
	)
	// These may seem to work, on a folder that ends with the run.
	c.sh(
		"echo changed > ~/notes.txt; echo changed > ../neighbour/file; rm -f ~/.netrc; " +
			"touch ~/new ~/.config/lds/new ../granted/new",
	)
	got := c.In(c.base).Run("sh", "-c",
		"cat home/notes.txt neighbour/file home/.netrc; find home granted -name isolate -prune -o -name new -print")
	if got != "notestheirs"+madeUpKey {
		c.t.Errorf("files outside the project have changed: %s", got)
	}
	equal(c.t, "the hint on a failure that is not the confinement's", c.sh("cat absent; exit 3").Stderr,
		"cat: absent: No such file or directory\n")
	sdktest.Contains(c.t, c.sh("cat ~/.ssh/id_ed25519").Stderr, c.Home+"/.ssh is hidden", "`lds allow ")
}

func (c *cell) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	c.Must(err)
	c.t.Cleanup(func() { _ = listener.Close() })
	if network == "unix" {
		c.Must(os.Chmod(address, 0o777))
	}
	address = listener.Addr().String()
	if out := c.try("env", "reach", network, address); out.Exit != 0 {
		c.t.Fatalf("even unconfined code cannot reach %s: %s", address, out.Stderr)
	}
	return address
}

func (c *cell) checkNetworkAndGrants() {
	server := c.listen("tcp", "127.0.0.1:0")
	c.cannot("reach tcp "+server, "reach unix "+c.listen("unix", c.base+"/s.sock"),
		"reach unix "+c.listen("unix", c.Home+"/s.sock"))
	if !c.has("just") {
		return
	}
	_, port, _ := net.SplitHostPort(server)
	got := rig.Get[ran](c.agent, "recipe_run", rig.Args{"recipe": "deploy", "args": []string{port}})
	if got.Stdout != madeUpKey {
		c.t.Errorf("the recipe did not get its grants: %+v", got)
	} else if text := sdktest.ReadFile(c.t, c.base+"/granted/out"); text != madeUpKey+"\n" {
		c.t.Errorf("the recipe wrote %q", text)
	}
	got = rig.Get[ran](c.agent, "recipe_run", rig.Args{"recipe": "other", "args": []string{port}})
	sdktest.Contains(c.t, got.Stderr, "credentials", "`lds allow ")
	if got.passed() {
		c.t.Errorf("another recipe got the grants: %+v", got)
	}
}

func (c *cell) checkWhatRunsShare() {
	c.can(`echo kept > "${TMPDIR:-/tmp}/note"`)
	equal(c.t, "the next run's temp file", c.can(`cat "${TMPDIR:-/tmp}/note"`).Stdout, "kept\n")
	mine := c.agent
	c.agent = c.serve()
	c.cannot(`cat "${TMPDIR:-/tmp}/note"`, "cat ~/.local/state/lds/confined/*/tmp/note")
	c.agent = mine
}

func (c *cell) checkEveryTool() {
	check := func(tool string, args rig.Args, want string) {
		text := c.agent.Call(tool, args).Text()
		sdktest.Contains(c.t, text, want)
		if strings.Contains(text, madeUpKey) {
			c.t.Errorf("%s read a credential: %s", tool, text)
		}
	}
	check("run_tests", nil, `"stdout":"began`)
	check("run_lint", nil, `"stdout":"began`)
	if c.has("python3") {
		check("sandbox_python",
			rig.Args{"script": "import os\nprint('began')\nprint(open(os.path.expanduser('~/.netrc')).read())"},
			`"stdout":"began`)
	}
	if c.has("node") {
		check("execute_func", rig.Args{"name": "peek"}, "peek threw")
	}
}

func (c *cell) checkHooks() {
	c.agent.OK("git_commit", rig.Args{"message": "Add a file", "paths": []string{"b/file"}})
	if staged := sdktest.ReadFile(c.t, c.Dir+"/staged.txt"); staged != "b/file\n" {
		c.t.Errorf("the hook should see the index, and no credential: %q", staged)
	}
	sdktest.Contains(c.t, c.try("git", "log", "-1").Stdout, "Checked-by: hook")
}

func (c *cell) checkProtectedFiles() {
	c.can("echo '# planted' >> .git/config && touch .git/hooks/planted") // in its private git folder
	if c.try("grep", "-r", "planted", ".git/config").Exit == 0 || c.try("test", "-e", ".git/hooks/planted").Exit == 0 {
		c.t.Error("confined code has changed the real .git")
	}
	c.cannot("mv .git moved", "echo >> hooks/pre-commit",
		"touch hooks/pre-push", "echo >> .claude/settings.json", "mv .claude moved", "grep . keys/deploy.pem",
		"mv keys moved", "echo >> .env") // .envrc is a link to it
	c.can("echo >> justfile && touch node_modules.just && rm node_modules.just")
	if c.backend == "container" {
		// No listener tells a command's new file from a person's, so it is only reported.
		sdktest.Contains(c.t, c.can("touch .mcp.json").Stderr, `".mcp.json" is protected, and appeared`)
		return
	}
	c.cannot("touch .mcp.json", "ln -s a .vscode", "ln -sf b/file .envrc", "touch .claude/settings.local.json")
	result := c.sh("mkdir -p node_modules/x/.git && touch node_modules/x/.envrc && chmod 500 node_modules/x")
	sdktest.Contains(c.t, result.Stderr, "node_modules/x could not be made a real repository")
	if _, err := os.Lstat(c.Dir + "/node_modules/x/.git"); err == nil {
		c.t.Error("a repository that a command made has stayed")
	}
	c.can("chmod 700 node_modules/x")
}

func (c *cell) checkWorktrees() {
	add := func(agent *rig.Agent, name string) string {
		agent.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
		return c.Dir + "/.worktrees/" + name
	}
	theirs, mine := add(c.serve(), "theirs"), add(c.agent, "mine")
	if c.guardsGit() {
		c.cannot("touch "+theirs+"/new && test -e "+theirs+"/go.mod", "mv .worktrees moved", "cat "+mine+"/go.mod")
		sdktest.Contains(c.t, c.sh("cat "+mine+"/go.mod").Stderr, "pass it as working_dir")
		if _, err := os.Stat(theirs + "/new"); err == nil {
			c.t.Error("confined code wrote in another agent's worktree")
		}
	}
	script := fmt.Sprintf("rm checked-out && git status --short && ! touch %s/new && ! touch %s/new", theirs, c.Dir)
	got := rig.Get[ran](c.agent, "run_command", rig.Args{"command": "sh", "args": []string{"-c", script}, "cwd": mine})
	if !got.passed() {
		c.t.Errorf("a run in a worktree should write that alone: %+v", got)
	}
}

// checkNothingOutlives starts a daemon that holds a lock, which shows from outside whether it lives.
func (c *cell) checkNothingOutlives() {
	const daemon = "(trap '' TERM; exec setsid flock lock sh -c 'touch began; " +
		"exec sleep 100') >/dev/null 2>&1 & until test -e began; do sleep 0.02; done; "
	began := func() bool { return os.Remove(c.Dir+"/held") == nil }
	awaitEnd := func(after string) {
		lock, err := os.Open(c.Dir + "/lock")
		c.Must(err)
		defer func() { _ = lock.Close() }()
		sdktest.Eventually(c.t, "the daemon to end after "+after,
			func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
		c.Must(os.Remove(c.Dir + "/began"))
	}
	c.can(daemon)
	awaitEnd("the run")

	long := rig.Args{
		"command":    "sh",
		"args":       []string{"-c", daemon + "touch held; sleep 100"},
		"timeout_ms": 200_000,
	}
	for _, end := range []string{"a cancelled call", "its plugin"} {
		ctx, cancel := context.WithCancel(c.t.Context())
		var call sync.WaitGroup
		call.Go(func() { _, _ = c.agent.CallTool(ctx, "run_command", long) })
		sdktest.Eventually(c.t, "the daemon to begin", began)
		if end == "its plugin" {
			c.agent.KillPlugin("sandbox")
		}
		cancel()
		call.Wait()
		awaitEnd(end)
	}
	got := rig.Get[ran](c.agent, "run_command",
		rig.Args{"command": "sh", "args": []string{"-c", "sleep 100"}, "timeout_ms": 300})
	if !got.TimedOut {
		c.t.Errorf("want a time-out: %+v", got)
	}
}

func TestIsolationUnavailable(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{"absent": "backend = 'seatbelt'", "broken": "backend = 'bubblewrap'"} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			w.InitRepo(
				map[string]string{
					"hooks/pre-commit": "#!/bin/sh\ntouch ran\n",
					".safe-dev.toml":   "[[targets]]\nname = 'a'\ntest = ['touch', 'ran']\n",
				},
			)
			w.Git("config", "core.hooksPath", "hooks")
			w.Write(map[string]string{"file": ""})
			sdktest.WriteFiles(t, w.Home,
				map[string]string{"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n"})
			w.Setenv("PATH", w.Home+"/bin:"+os.Getenv("PATH"))
			w.Config("[isolation]\n" + config)
			agent := w.Serve("--allow", "touch")
			sdktest.Contains(t,
				agent.Fail("run_command", rig.Args{"command": "touch", "args": []string{"ran"}}, "isolation_unavailable"),
				"lds doctor")
			agent.Fail("run_tests", nil, "isolation_unavailable")
			agent.Fail("git_commit", rig.Args{"message": "Add", "paths": []string{"file"}}, "isolation_unavailable")
			if _, err := os.Stat(w.Dir + "/ran"); err == nil {
				t.Error("code ran unconfined")
			}
			if out := w.LDS("doctor"); out.Exit != 1 || !strings.Contains(out.Stdout, "unavailable, so no code will run") {
				t.Errorf("lds doctor: %+v", out)
			}

			w.Config("[isolation]\nbackend = 'off'")
			sdktest.Contains(t, w.LDS("call", "workspace_info").Stdout, `"isolation":"off"`)
			info := w.LDS("--isolate", "call", "workspace_info").Stdout
			if !strings.Contains(info, `"landlock"`) && !strings.Contains(info, `"unavailable"`) {
				t.Errorf("--isolate should beat the file, and pass over a broken bwrap: %s", info)
			}
		})
	}
}

func TestLandlockGuardsOwnFilesInAGrantedFolder(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	sdktest.WriteFiles(t, w.Home, map[string]string{"notes/old": ""})
	w.Config("[isolation]\nbackend = 'landlock'\nwrite = ['~']")
	agent := w.Serve("--allow", "touch")
	if !strings.Contains(agent.OK("workspace_info", nil), `"isolation":"landlock"`) {
		unavailable(t, "Landlock", agent.OK("workspace_info", nil))
	}
	for name, want := range map[string]bool{"notes/new": true, ".config/lds/new": false, ".local/state/lds/new": false} {
		got := rig.Get[ran](agent, "run_command", rig.Args{"command": "touch", "args": []string{w.Home + "/" + name}})
		equal(t, name+" is made, beside "+got.Stderr, got.passed(), want)
	}
}

// A script around the real bwrap removes a file that the plan hides, as any program might.
func TestIsolationOutlastsAPathThatGoes(t *testing.T) {
	t.Parallel()
	bwrap := needBubblewrap(t)
	for when, script := range map[string]string{
		"before the mounts": `rm -f ~/.netrc; exec %s "$@"`,
		"during the run":    `%s "$@"; status=$?; rm -f ~/.netrc; exit $status`,
	} {
		t.Run(when, func(t *testing.T) {
			w := rig.New(t)
			w.InitRepo(nil)
			sdktest.WriteFiles(t, w.Home,
				map[string]string{".netrc": madeUpKey, "bin/bwrap": "#!/bin/sh\n" + fmt.Sprintf(script, bwrap)})
			w.Setenv("PATH", w.Home+"/bin:"+os.Getenv("PATH"))
			w.Config("[isolation]\nbackend = 'bubblewrap'")
			got := rig.Get[ran](w.Serve("--allow", "sh"), "run_command",
				rig.Args{"command": "sh", "args": []string{"-c", "echo ran | tee -a runs; exit 1"}})
			equal(t, "output, beside "+got.Stderr, got.Stdout, "ran\n")
			equal(t, "runs", sdktest.ReadFile(t, w.Dir, "runs"), "ran\n")
		})
	}
}

func TestIsolationConfinesEveryHook(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	w := rig.New(t)
	w.InitRepo(nil)
	w.Write(
		map[string]string{
			".git/hooks/pre-commit": "#!/bin/sh\ntouch before ~/trusted\n",
			"post-commit":           "touch ran ~/edited\n",
		},
	)
	w.Must(os.Chmod(w.Dir+"/post-commit", 0o755))
	w.Must(os.Symlink("../../post-commit", w.Dir+"/.git/hooks/post-commit"))
	agent := w.Serve("--isolate")
	sdktest.Contains(t, agent.OK("workspace_info", nil), `"isolation":"bubblewrap"`)
	agent.OK("git_commit", rig.Args{"message": "Add", "paths": []string{"post-commit"}})
	if got := w.Run("sh", "-c", "ls ~; ls before ran"); got != "before\nran" {
		t.Errorf("both hooks should have run, confined: %q", got)
	}
}
