//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func deskOf(w *rig.World) requests.Desk { return requests.Desk{StateDir: w.Home + "/.local/state/lds"} }

// requestIn returns the id of the first request that a result names.
func requestIn(t *testing.T, text string) string {
	t.Helper()
	match := regexp.MustCompile("`lds allow (\\w+)`").FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no request is named in:\n%s", text)
	}
	return match[1]
}

// allowRequest grants the request that a result names, and returns its kind and its subject.
func allowRequest(t *testing.T, w *rig.World, text string) string {
	t.Helper()
	allowed, err := deskOf(w).Allow(t.Context(), requestIn(t, text), false)
	w.Must(err)
	return allowed[0].Kind + " " + allowed[0].Subject
}

// grantToProject files a request as some agent of the project would, and allows it for all.
func grantToProject(t *testing.T, w *rig.World, kind, subject string) {
	t.Helper()
	s := &sdk.Session{Settings: sdk.Settings{StateDir: deskOf(w).StateDir}, Owner: "earlier", Project: w.Dir}
	filed, _ := requests.From(requests.Ask(t.Context(), s, requests.Request{Kind: kind, Subject: subject, Text: "go on"}))
	_, err := deskOf(w).Allow(t.Context(), filed.ID, true)
	w.Must(err)
}

func TestASiblingFolderIsAskedForAndThenOpen(t *testing.T) {
	w := confinedWorld(t, nil)
	w = w.In(w.Home + "/src/app")
	sdktest.WriteFiles(
		t,
		w.Home,
		map[string]string{"src/app/a": "", "src/lib/file": "theirs", "src/third/file": "private"},
	)
	w.InitRepo(nil)
	a := w.Serve("--isolate")

	equal(t, "to read", allowRequest(t, w, shell(a, "ls ../lib").Stderr), "read "+w.Home+"/src/lib")
	equal(t, "what is read", mustRun(t, a, "cat ../lib/file"), "theirs")
	equal(t, "to write", allowRequest(t, w, shell(a, "touch ../lib/new").Stderr), "write "+w.Home+"/src/lib")
	mustRun(t, a, "echo mine > ../lib/new")
	equal(t, "what is written", sdktest.ReadFile(t, w.Home, "src/lib/new"), "mine\n")

	_, err := deskOf(w).Deny(t.Context(), requestIn(t, shell(a, "cat ../third/file").Stderr), "That is a client's code")
	w.Must(err)
	sdktest.Contains(t, shell(a, "cat ../third/file").Stderr, "That is a client's code")
}

func TestAGrantedVariableAddsToThoseOfTheConfig(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Config("[isolation]\nenv = ['LISTED']")
	w.Setenv("LISTED", "one")
	w.Setenv("ASKED", "two")
	a := w.Serve("--isolate")
	equal(t, "before", mustRun(t, a, "echo $LISTED $ASKED"), "one\n")
	grantToProject(t, w, requests.Env, "ASKED")
	equal(t, "after", mustRun(t, a, "echo $LISTED $ASKED"), "one two\n")
}

func TestConfinedCodeCannotAnswerARequest(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Setenv("WITHHELD", madeUpKey)
	grantToProject(t, w, requests.Write, w.Home)
	a := w.Serve("--isolate")
	id := requestIn(t, shell(a, "curl -sS http://other.test").Stderr)

	asUser := "export HOME=" + w.Home + "; "
	mustRun(t, a, asUser+"touch ~/granted")
	shell(a, asUser+w.Host+" allow "+id+"; sed -i s/pending/allowed/ ~/.local/state/lds/requests/*; mv ~/.local ~/moved")
	sdktest.Contains(t, shell(a, asUser+"ls ~/.local/state/lds/requests").Stderr, "belongs to lds itself")
	pending, err := deskOf(w).Pending("")
	if err != nil || len(pending) == 0 || pending[0].ID != id {
		t.Errorf("pending: %+v, %v", pending, err)
	}
}

func TestAGrantDoesNotLetCodeMakeTheConfig(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Must(os.RemoveAll(w.Home + "/.config/lds"))
	grantToProject(t, w, requests.Write, w.Home+"/.config")
	a := w.Serve("--isolate")
	mustRun(t, a, "touch "+w.Home+"/.config/granted")
	refused := shell(a, "mkdir -p "+w.Home+"/.config/lds; touch "+w.Home+"/.config/lds/config.toml")
	sdktest.Contains(t, refused.Stderr, "belongs to lds itself")
	if _, err := os.Stat(w.Home + "/.config/lds/config.toml"); err == nil {
		t.Error("the command has made lds's config")
	}
}

func TestNoValueOfAVariableIsInACommandLine(t *testing.T) {
	w := confinedWorld(t, nil)
	value := string(rig.NewSleeper())[len("sleep "):]
	w.Config("[isolation]\nenv = ['LISTED']")
	w.Setenv("LISTED", value)
	sleeper := rig.NewSleeper()
	w.Serve("--isolate").OK("shell_run",
		rig.Args{"command": string(sleeper), "background": true, "env": map[string]string{"GIVEN": value}})
	sleeper.AwaitStart(t)
	lines, _ := filepath.Glob("/proc/*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), value) {
			t.Errorf("%s holds the value: %q", path, line)
		}
	}
}

func TestNobodyIsAskedAboutAToolsOwnTelemetry(t *testing.T) {
	w := confinedWorld(t, nil)
	got := shell(w.Serve("--isolate"), "curl -s http://telemetry.nextjs.org; sleep 1.1; false")
	sdktest.Contains(t, got.Stdout, "is not among the hosts")
	equal(t, "what lds says", got.Stderr, "")
	equal(t, "a request is filed", strings.Contains(w.Run(w.Host, "requests"), "telemetry"), false)
}
