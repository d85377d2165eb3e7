package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// A shop is a small web app, a queue, and a Chromium that can reach nothing else.
type shop struct {
	*rig.World
	t        *testing.T
	agent    *rig.Agent
	url, dir string
	// temp is the worker's TMPDIR.
	temp string
	// outside counts the requests for outside.test, which is this server by another name.
	outside, waiting atomic.Int32
}

const outsidePage = `<img src="//%s/image"><iframe src="//%[1]s/frame"></iframe>
<a href="//%[1]s/">Leave</a> <a href="//%[1]s/" target="_blank">Window</a> <p id="p"></p><script>
const socket = new Promise(done => new WebSocket("ws://%[1]s/socket").onerror = done);
const worker = new Promise(done => new Worker(URL.createObjectURL(
  new Blob(['fetch("http://%[1]s/worker").finally(() => postMessage(1))']))).onmessage = done);
Promise.allSettled([socket, worker, fetch("//%[1]s/fetch")]).then(() => p.textContent = "Tried all")</script>`

func newShop(t *testing.T) *shop {
	s := &shop{t: t}
	s.World, s.dir = uatWorld(t)
	sdktest.WriteFiles(
		t,
		s.Home,
		map[string]string{"chromium": fmt.Sprintf("#!/bin/sh\necho $$ >\"$HOME/pid\"\nexec %q \"$@\" %q\n",
			sdktest.Need(t, "chromium"),
			"--host-resolver-rules=MAP outside.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")},
	)
	s.Setenv("UAT_CHROME_BIN", "~/chromium")
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		outside := strings.Replace(req.Host, "127.0.0.1", "outside.test", 1)
		out.Header().Set("Content-Type", "text/html")
		switch status, _ := strconv.Atoi(strings.TrimPrefix(req.URL.Path, "/status/")); {
		case req.Host == outside:
			s.outside.Add(1)
			fmt.Fprint(out, "Outside")
		case status != 0:
			http.Error(out, "Sorry", status)
		case req.URL.Path == "/slow":
			fmt.Fprint(out, `Half <img src="/never">`)
		case req.URL.Path == "/never":
			s.waiting.Add(1)
			<-req.Context().Done()
		case req.URL.Path == "/redirect":
			http.Redirect(out, req, "//"+outside, http.StatusFound)
		case req.URL.Path == "/links":
			fmt.Fprintf(out, outsidePage, outside)
		default:
			http.ServeFile(out, req, "testdata/uat/shop.html")
		}
	}))
	t.Cleanup(server.Close)
	s.url, s.agent = server.URL, s.Serve("--plugins", "uat")
	s.temp = s.SocketDir()
	s.Setenv("TMPDIR", s.temp)
	return s
}

// leftovers lists what workers and their browsers have left in the temp folder.
func (s *shop) leftovers() string { return s.Run("ls", "-A", s.temp) }

func (s *shop) queue(name, path string, steps ...string) string {
	return queueTest(s.agent, name, s.url+path, steps...)
}

func (s *shop) work(exit int, flags ...string) {
	s.t.Helper()
	if out := s.LDS(append([]string{"uat", "worker", "--once"}, flags...)...); out.Exit != exit {
		s.t.Errorf("exit status %d\n%s%s", out.Exit, out.Stdout, out.Stderr)
	}
	equal(s.t, "left in the temp folder", s.leftovers(), "")
}

func (s *shop) expect(id, verdict string, parts ...string) string {
	s.t.Helper()
	result := s.agent.OK("uat_get_results", rig.Args{"test_id": id})
	sdktest.Contains(s.t, result, append(parts, `"result": "`+verdict+`"`)...)
	return result
}

func TestUATWorkerDoesEveryAction(t *testing.T) {
	s := newShop(t)
	sdktest.WriteFiles(t, s.Home, map[string]string{"claude": `#!/bin/sh
echo "$@" >"$HOME/flags"; cat >"$HOME/asked"; echo '{"result":"{\"status\":\"passed\",\"actual\":\"Looks right\"}"}'`})
	s.Setenv("UAT_AGENT", "claude")
	s.Setenv("UAT_CLAUDE_BIN", "~/claude")
	s.Setenv("UAT_STUCK_MINUTES", "0.001")
	all := s.queue("Sign in", "/", "type|name|Ёж & Co", "type|#k|sesame 42!", "select|Size|Large",
		"type|day|2026-04-06", "type|#note|new", "click|sign in",
		"assert_text|#result|Hello Ёж & Co, l, 2026-04-06, new, sesame 42!", "assert_url||#welcome", "screenshot",
		"scroll|#foot", "scroll||-100", "wait|h1", "wait||100", "assert_visible|orchard", "custom", "navigate||/again",
		"assert_text|Back again")
	fresh := s.queue("A new visitor", "/", "assert_text|Stranger")
	s.work(0)
	s.expect(fresh, "passed")
	result := s.expect(all, "passed", "Looks right", `"viewport": "1280x900"`, s.url+"/again")
	if strings.Contains(result, "sesame") {
		t.Errorf("the password is in %s", result)
	}
	sdktest.Contains(t, sdktest.ReadFile(t, s.Home, "asked"), s.url+"/#welcome")
	flags := sdktest.ReadFile(t, s.Home, "flags")
	sdktest.Contains(t, flags, "chrome-devtools-mcp@1.", "--strict-mcp-config")
	equal(t, "the step is in the arguments, which other users can read", strings.Contains(flags, "Try to"), false)
	equal(t, "the image",
		s.agent.Call("uat_get_results", rig.Args{"test_id": all, "screenshot": 8}).Content[1].MIMEType, "image/png")
}

func TestUATKeepsAPasswordInANameOutOfLogsAndCommits(t *testing.T) {
	s := newShop(t)
	s.InitRepo(nil)
	s.dir = filepath.Join(s.Dir, "queue")
	s.Setenv("UAT_DIR", s.dir)
	s.Setenv("UAT_STEP_TIMEOUT_MS", "1")
	const steps = `[{"action":"click","target":"hunter22","description":"Miss"},` +
		`{"action":"type","target":"#k","value":"hunter22","description":"Fill"}]`
	printed := s.Run(s.Host, "call", "uat_queue_test", "name=As hunter22", "tags=hunter22", "url="+s.url, "steps="+steps)
	// Earlier releases and the bridge put the whole name in the id.
	sdktest.WriteFiles(t, s.dir, map[string]string{
		"pending/as-hunter22-0a1b2c3d.json": `{"name":"As hunter22","url":"` + s.url + `","steps":` + steps + `}`,
	})
	worker := s.LDS("uat", "worker", "--once", "--loopback-only")
	log := worker.Stdout + worker.Stderr
	sdktest.Contains(t, log, "failed as-hidden-0a1b2c3d", "2 test(s) failed")
	audit := s.Run(s.Host, "log", "--all", "--json")
	sdktest.Contains(t, audit, "uat_queue_test", s.url)
	s.Run("git", "add", "--all")
	if all := printed + log + audit + s.Run("git", "diff", "--cached"); strings.Contains(all, "hunter22") {
		t.Errorf("the password is in\n%s", all)
	}
}

func TestUATWorkerHasNoFalsePasses(t *testing.T) {
	s := newShop(t)
	evidence := s.queue("evidence", "/", "type|#k|sesame 42!", "click|Sign in", "assert_url||#welcome", "click|Broken",
		"screenshot")
	passed, custom := s.queue("evident pass", "/", "assert_text|Stranger", "screenshot"), s.queue("evident gap", "/",
		"custom", "assert_visible|h1")
	s.work(1, "--only", "eviden")
	s.expect(passed, "passed")
	s.expect(custom, "blocked")
	result := s.expect(evidence, "failed", "Step 4", "/status/500: HTTP 500", "step-3.png", "bad key [hidden]",
		"401?key=[hidden]: HTTP 401", `"status": "skipped"`)
	if strings.Contains(result, "sesame") {
		t.Errorf("the password is in %s", result)
	}

	s.Setenv("UAT_STEP_TIMEOUT_MS", "1")
	failures := map[string]string{s.queue("gone", "/status/404", "assert_text|Sorry"): "HTTP 404"}
	for step, reason := range map[string]string{
		"assert_visible| ": "no target", "assert_text": "no value", "assert_url": "no value",
		"assert_text|Unseen": "lacks", "assert_text|h1|Stranger": "lacks",
		"click|Locked": "is disabled", "click|Under": "covered by <span#veil>", "type|h1|a": "takes no text",
		"select|Size|Huge":                           "no option",
		"navigate||file://" + s.Home + "/.gitconfig": "not an http",
	} {
		failures[s.queue(step[:min(len(step), 30)], "/", step)] = reason
	}
	s.work(1)
	s.Setenv("UAT_LOAD_TIMEOUT_MS", "500")
	failures[s.queue("slow", "/slow", "assert_text|Half")] = "did not finish loading"
	s.work(1)
	for id, reason := range failures {
		s.expect(id, "failed", reason)
	}
	report := filepath.Join(t.ArtifactDir(), "report.html")
	s.Run(s.Host, "uat", "report", "--out", report, "--junit", "junit.xml")
	sdktest.Contains(t, sdktest.ReadFile(t, report), "1 of 15 passed", "data:image/png", "bad key [hidden]")
	sdktest.Contains(t, sdktest.ReadFile(t, s.Dir, "junit.xml"), `tests="15" failures="13" errors="0" skipped="1"`)
}

func TestUATLoopbackOnly(t *testing.T) {
	s := newShop(t)
	links := s.queue("links", "/links", "assert_text|Tried all", "click|Window", "click|Leave")
	redirect := s.queue("redirect", "/redirect", "assert_text|Outside")
	far := queueTest(s.agent, "far", strings.Replace(s.url, "127.0.0.1", "outside.test", 1), "assert_text|Outside")
	s.work(1, "--loopback-only")
	equal(t, "requests that got out", s.outside.Load(), 0)
	s.expect(links, "failed", "Step 3", "/image: blocked by --loopback-only")
	s.expect(redirect, "failed", "blocked by --loopback-only")
	sdktest.Contains(t, s.agent.OK("uat_get_test", rig.Args{"test_id": far}), "pending/")

	// Without the flag, the same page does get out.
	s.agent.OK("uat_reset_test", rig.Args{"test_id": links})
	s.work(0, "--only", "links")
	equal(t, "each kind of request arrives", s.outside.Load() >= 7, true)
}

func TestUATATestIsGivenBack(t *testing.T) {
	s := newShop(t)
	id := s.queue("endless", "/", "navigate||/slow")
	// interrupt starts a worker, and stops something while the step runs.
	interrupt := func(stop func(worker *os.Process), flags ...string) int {
		before := s.waiting.Load()
		worker := s.Command(s.Host, append([]string{"uat", "worker"}, flags...)...)
		s.Must(worker.Start())
		sdktest.Eventually(t, "the step", func() bool { return s.waiting.Load() > before })
		stop(worker.Process)
		_ = worker.Wait()
		return worker.ProcessState.ExitCode()
	}
	chromium := func() int {
		pid, err := strconv.Atoi(strings.TrimSpace(sdktest.ReadFile(t, s.Home, "pid")))
		s.Must(err)
		return pid
	}
	killChromium := func(*os.Process) { s.Must(syscall.Kill(chromium(), syscall.SIGKILL)) }
	pending := func() { sdktest.Contains(t, s.agent.OK("uat_get_test", rig.Args{"test_id": id}), "found in pending/") }

	equal(t, "exit after SIGTERM", interrupt(func(worker *os.Process) {
		sdktest.Contains(t, s.Run(s.Host, "uat", "worker", "--once"), "another worker")
		sdktest.Contains(t, sdktest.ReadFile(t, s.dir, ".status.json"), `"alive": true`, `"executor": "cdp"`)
		s.Must(worker.Signal(syscall.SIGTERM))
	}), 0)
	pending()
	rig.AwaitExit(t, chromium())
	equal(t, "left by a stopped worker", s.leftovers(), "")

	// The next worker reaps what a killed one leaves.
	interrupt(func(worker *os.Process) { s.Must(worker.Kill()) })
	rig.AwaitExit(t, chromium())
	s.Setenv("UAT_STUCK_MINUTES", "0.0001")
	before := s.leftovers()
	for range 2 {
		equal(t, "exit after a crash", interrupt(killChromium, "--once"), 1)
		pending()
	}
	interrupt(killChromium, "--once")
	s.expect(id, "blocked", "browser failed in 3 runs")
	equal(t, "left by killed browsers", s.leftovers(), before)
}
