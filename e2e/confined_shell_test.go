//go:build linux

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// A shellRun is the result of shell_run.
type shellRun struct {
	ran
	ID, URL string
}

// confinedWorld makes t parallel, and returns a World in a repository where bubblewrap works.
func confinedWorld(t *testing.T, files map[string]string) *rig.World {
	t.Parallel()
	needBubblewrap(t)
	w := rig.New(t)
	w.InitRepo(files)
	return w
}

func shell(a *rig.Agent, command string) shellRun {
	return rig.Get[shellRun](a, "shell_run", rig.Args{"command": command, "timeout_secs": 300})
}

// mustRun returns what a command prints, and ends the test if it fails.
func mustRun(t *testing.T, a *rig.Agent, command string) string {
	t.Helper()
	result := shell(a, command)
	if !result.passed() {
		t.Fatalf("%s failed:\n%s%s", command, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func tarball(files map[string]string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))})
		_, _ = io.WriteString(archive, text)
	}
	_, _ = archive.Close(), compressed.Close()
	return out.Bytes()
}

func zipped(files map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range files {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, text)
	}
	_ = archive.Close()
	return out.Bytes()
}

// serveRegistries serves one package for each of npm, Go and pip, on loopback.
func serveRegistries(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	base := "http://" + server.Listener.Addr().String()
	const wheel, goMod = "greeting-1.0-py3-none-any.whl", "module example.test/greeting\n"
	files := map[string][]byte{
		"/npm/greeting": fmt.Appendf(nil, `{"name":"greeting","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"greeting","version":"1.0.0","dist":{"tarball":"%s/npm/greeting.tgz"}}}}`, base),
		"/npm/greeting.tgz": tarball(map[string]string{
			"package/package.json": `{"name":"greeting","version":"1.0.0"}`,
			"package/index.js":     `module.exports = "hello from npm"`,
		}),
		"/go/example.test/greeting/@v/v1.0.0.info": []byte(`{"Version":"v1.0.0"}`),
		"/go/example.test/greeting/@v/v1.0.0.mod":  []byte(goMod),
		"/go/example.test/greeting/@v/v1.0.0.zip": zipped(map[string]string{
			"example.test/greeting@v1.0.0/go.mod": goMod, "example.test/greeting@v1.0.0/a.go": "package greeting\n",
		}),
		"/pip/greeting/": []byte(`<!DOCTYPE html><a href="/pip/` + wheel + `">` + wheel + `</a>`),
		"/pip/" + wheel: zipped(map[string]string{
			"greeting.py":                     "text = 'hello from pip'\n",
			"greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
			"greeting-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greeting-1.0.dist-info/RECORD":   "",
		}),
	}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, ok := files[r.URL.Path]; ok {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func fetch(url string) (string, error) {
	reply, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

func TestAConfinedAgentInstallsServesQueriesAndStops(t *testing.T) {
	sdktest.Need(t, "npm")
	sdktest.Need(t, "curl")
	w := confinedWorld(t, map[string]string{
		".gitignore": "node_modules\n", "package.json": "{}", "go.mod": "module app\n",
		"server.js": `require("http").createServer((_, reply) => reply.end(require("greeting")))
			.listen(3000, () => console.log("listening"))`,
	})
	registry := serveRegistries(t)
	sdktest.WriteFiles(t, w.Home, map[string]string{
		".npmrc":               "registry=" + registry.URL + "/npm/\n",
		".config/pip/pip.conf": "[global]\nindex-url = " + registry.URL + "/pip\n",
		"go-env":               "GOPROXY=" + registry.URL + "/go\nGOSUMDB=off\nGOFLAGS=-modcacherw\n",
	})
	w.Env = without(w.Env, "GOPROXY", "GOSUMDB", "GOFLAGS", "PIP_INDEX_URL", "npm_config_registry", "NPM_CONFIG_REGISTRY")
	w.Setenv("GOENV", w.Home+"/go-env")
	w.Setenv("GOMODCACHE", w.Home+"/go/pkg/mod")
	a := w.Serve("--isolate", "--hosts", "registries")

	mustRun(t, a, "npm install --no-audit --no-fund greeting")
	mustRun(t, a, "go get example.test/greeting@v1.0.0")
	sdktest.Contains(t, sdktest.ReadFile(t, w.Dir, "go.mod"), "example.test/greeting v1.0.0")
	sdktest.Need(t, "python3")
	sdktest.Contains(t, mustRun(t, a, `python=$(python3 -c 'import sys; print(sys.executable)') &&
		$python -m pip install -q --disable-pip-version-check --target /tmp/lib greeting &&
		cd /tmp/lib && python3 -c 'import greeting; print(greeting.text)'`), "hello from pip")

	server := rig.Get[shellRun](a, "shell_run",
		rig.Args{"command": "node server.js", "wait_for": "listening", "publish": 3000})
	const query = "curl -sS localhost:3000"
	equal(t, "the agent's query", mustRun(t, a, query), "hello from npm")
	page, err := fetch(server.URL)
	w.Must(err)
	equal(t, "a person's query", page, "hello from npm")
	equal(t, "another agent's query", shell(w.Serve("--isolate"), query).passed(), false)

	a.OK("shell_stop", rig.Args{"task_id": server.ID})
	equal(t, "a query after the stop", shell(a, query).passed(), false)
	sdktest.Eventually(t, "the published port to close", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
		return err != nil || conn.Close() != nil
	})
	_, port, _ := net.SplitHostPort(registry.Listener.Addr().String())
	sdktest.Contains(t, w.LDS("log").Stdout, `(network)  ok  0ms  {"host":"localhost","port":`+port)
}

func without(env []string, names ...string) (kept []string) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !strings.Contains(" "+strings.Join(names, " ")+" ", " "+name+" ") {
			kept = append(kept, entry)
		}
	}
	return kept
}

// The user's own proxy stands for the internet here, so that no name is looked up.
func TestOnlyListedHostsAreReached(t *testing.T) {
	sdktest.Need(t, "curl")
	w := confinedWorld(t, nil)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) }))
	defer upstream.Close()
	w.Env = without(w.Env, "HTTP_PROXY", "http_proxy")
	w.Setenv("HTTP_PROXY", upstream.URL)
	w.Config("[isolation]\nbackend = 'auto'\nhosts = ['listed.test']")
	a := w.Serve("--isolate")
	equal(t, "a listed host", mustRun(t, a, "curl -sSf http://listed.test/x"), "http://listed.test/x")
	refusal := shell(a, "curl -sSf http://other.test/x").Stderr
	sdktest.Contains(t, refusal, "other.test is not an allowed host")
	equal(
		t,
		"the same request again",
		requestIn(t, shell(a, "curl -sSf http://other.test/y").Stderr),
		requestIn(t, refusal),
	)
	equal(t, "what is asked for", allowRequest(t, w, refusal), "host other.test:80")
	equal(t, "the granted host", mustRun(t, a, "curl -sSf http://other.test/x"), "http://other.test/x")
	equal(t, "the listed host still", mustRun(t, a, "curl -sSf http://listed.test/x"), "http://listed.test/x")
	equal(t, "another agent's query", shell(w.Serve("--isolate"), "curl -sSf http://other.test/x").passed(), false)
	equal(t, "a port of the host that is not listed", shell(a, "curl -sS "+upstream.URL).passed(), false)
	sdktest.Contains(t, w.LDS("log").Stdout,
		`ok  0ms  {"host":"listed.test","port":80}`, `host_not_allowed  0ms  {"host":"other.test","port":80}`)

	upstream.Close()
	sdktest.Contains(t, shell(a, "curl -sSf http://listed.test/x").Stderr, "this machine could not reach it")

	w.Config("[isolation]\nhosts = ['https://listed.test']")
	sdktest.Contains(t, w.LDS("tools").Stderr, `config.toml:1: isolation: hosts: "https://listed.test"`, "is no host")
}

func TestAPortOfTheUsersMachineIsAskedFor(t *testing.T) {
	sdktest.Need(t, "curl")
	sdktest.Need(t, "node")
	w := confinedWorld(t, nil)
	database := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "up") }))
	defer database.Close()
	_, port, _ := net.SplitHostPort(database.Listener.Addr().String())
	query, setting := "curl -sS localhost:"+port, `hosts = ["localhost:`+port+`"]`
	w.Write(map[string]string{"query.js": `require("net").connect(` + port + `, "127.0.0.1")`})
	a := w.Serve("--isolate")
	for _, command := range []string{query, "node query.js", "exec 3<>/dev/tcp/localhost/" + port} {
		sdktest.Contains(t, shell(a, command).Stderr, "localhost:"+port+" is served on the user's machine")
	}
	equal(t, "what is asked for", allowRequest(t, w, shell(a, query).Stderr), "host localhost:"+port)
	equal(t, "with the grant", mustRun(t, a, query), "up")

	w.Config("[isolation]\n" + setting)
	equal(t, "with a setting", mustRun(t, w.Serve("--isolate"), query), "up")
	w.Config("")
	database.Close()
	equal(t, "a hint where nothing listens", strings.Contains(shell(w.Serve("--isolate"), query).Stderr, "lds: "), false)
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	w := confinedWorld(t, map[string]string{"app/.envrc": "", "key.pem": "", "notes": ""})
	w.Config("[files]\nhide = ['secrets']")
	w.Write(map[string]string{"notes": "changed", "secrets/key": ""})
	sdktest.WriteFiles(t, w.Home, map[string]string{"cache/keep": "", "library/file": ""})
	a := w.Serve("--isolate", "--plugins", "sandbox,shell") // so that no plugin lends it a git folder
	for command, want := range map[string]string{
		"git commit -am x":            "git_commit",
		"git commit -am x 2>&1 | cat": "git_commit",
		"git stash":                   "git_commit",
		"echo >> app/.envrc":          ".envrc is protected",
		"mv app moved":                `"moved/.envrc" is protected`,
		"cat secrets/key":             "[files] hide",
		"touch ~/cache/new":           "a home of their own",
		"git clone ~/library copy":    "library is hidden",
		"echo 'curl: (6) Could not resolve host: a.test'; exit 6": "only programs that use HTTPS_PROXY",
		"echo ModuleNotFoundError: a; exit 1":                     "",
		"cat absent":                                              "",
		"chmod 0 notes; cat notes":                                "",
		"echo 'Read-only file system'":                            "",
		"git log --no-such-flag":                                  "",
	} {
		got := shell(a, command).Stderr
		if hinted := strings.Contains(got, "lds: "); hinted != (want != "") || !strings.Contains(got, want) {
			t.Errorf("%s: want the hint %q, got:\n%s", command, want, got)
		}
		w.Must(os.Chmod(w.Dir+"/notes", 0o644))
	}
}

func TestAProgramThatNeedsAHiddenFileSaysWhich(t *testing.T) {
	w := confinedWorld(t, map[string]string{".safe-dev.toml": `test = ["venv/pytest"]`})
	installed, err := os.MkdirTemp("/tmp", "python")
	w.Must(err)
	t.Cleanup(func() { _ = os.RemoveAll(installed) })
	w.Must(errors.Join(
		os.Mkdir(installed+"/bin", 0o755),
		os.Symlink("/bin/sh", installed+"/bin/python"),
		os.Mkdir(w.Dir+"/venv", 0o755),
		os.Symlink(installed+"/bin/python", w.Dir+"/venv/python"),
		os.Symlink(installed+"/bin/absent", w.Dir+"/venv/broken"),
		os.WriteFile(w.Dir+"/venv/pytest", []byte("#!"+w.Dir+"/venv/python\necho ran"), 0o755),
	))
	const grant = "`lds allow "
	a := w.Serve("--isolate")
	for _, command := range []string{"venv/python", "venv/pytest", "sh -c venv/pytest", "env venv/pytest"} {
		sdktest.Contains(t, shell(a, command).Stderr, "needs "+installed+"/bin/python", grant)
	}
	sdktest.Contains(t, shell(a, "ls "+installed+"/bin/python").Stderr, "Commands have a /tmp of their own", grant)
	sdktest.Contains(t, w.LDS("--isolate", "call", "run_tests").Stdout, "needs "+installed+"/bin/python")
	listener, err := net.Listen("unix", installed+"/socket")
	w.Must(err)
	defer func() { _ = listener.Close() }()
	sdktest.Contains(t, shell(a, "ls "+installed+"/socket").Stderr, "no socket of another program")
	for _, command := range []string{"venv/broken", "cat /tmp/absent/file", "no-such-program"} {
		equal(t, "a hint after "+command, strings.Contains(shell(a, command).Stderr, "lds: "), false)
	}

	equal(t, "what is asked for", allowRequest(t, w, shell(a, "venv/pytest").Stderr), "read "+installed)
	equal(t, "with the grant", mustRun(t, a, "venv/pytest"), "ran\n")
}

func TestTheTempFolderGoesWithAKilledHost(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	mustRun(t, a, "mkdir /tmp/closed && touch /tmp/closed/file && chmod 0 /tmp/closed")
	folders := func() int {
		found, _ := filepath.Glob(w.Home + "/.local/state/lds/confined/*")
		return len(found)
	}
	equal(t, "temp folders", folders(), 1)
	a.Kill()
	sdktest.Eventually(t, "the temp folder to go", func() bool { return folders() == 0 })
}

func TestGoWorksInMemoryUnlessToldOtherwise(t *testing.T) {
	const command = `stat --file-system --format=%T "$GOTMPDIR" && echo "$GOTMPDIR"`
	a := confinedWorld(t, nil).Serve("--isolate")
	sdktest.Contains(t, a.OK("shell_run", rig.Args{"command": command}), `tmpfs\n/var/tmp\n`)
	chosen := rig.Args{"command": command, "env": map[string]string{"GOTMPDIR": "/tmp"}}
	sdktest.Contains(t, a.OK("shell_run", chosen), `\n/tmp\n`)
}

func TestAFaultyListOfHiddenFilesRunsNothing(t *testing.T) {
	w := confinedWorld(t, map[string]string{"key.pem": madeUpKey})
	w.Config("[files]\nhide = ['*.pem', '[']")
	sdktest.Contains(t,
		w.Serve("--isolate").Fail("shell_run", rig.Args{"command": "cat key.pem"}, "isolation_unavailable"),
		"is not a glob")
}

func TestAnAgentsHookGoesWithItToANewWorktree(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	mustRun(
		t,
		a,
		`printf '#!/bin/sh\necho the hook says no; exit 1\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
	)
	a.OK("git_worktree_add", rig.Args{"name": "w"})
	a.OK("write_file", rig.Args{"working_dir": "w", "path": "a", "content": "a"})
	sdktest.Contains(t, a.Call("git_commit", rig.Args{"working_dir": "w", "message": "m"}).Text(), "the hook says no")
	sdktest.Contains(
		t,
		a.OK("shell_run", rig.Args{"working_dir": "w", "command": "git add a; git commit -m m"}),
		"the hook says no",
	)
	w.Git("commit", "--allow-empty", "-m", "The person has no such hook")
}
