package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

const (
	shell = "env PS1='(venv) kim@elm:~$ ' bash --norc --noprofile"
	// agent draws an input box, with a stand-in for long text. It ignores an Enter that
	// follows the text at once, as real ones do, and any Enter while ~/deaf exists.
	agent = `#!/usr/bin/env bash
rule=────────────────────
stty -echo -icanon
while :; do
	shown=$line; [ ${#line} -gt 100 ] && shown='[Pasted text #1]'
	read -t 0 || printf '\033[H\033[Jgot: %.20s\033[E%s\033[E❯ %s\033[E%s\033[E' \
		"$got" $rule "${shown:-$'\033[2mask me\033[0m'}" $rule
	IFS= read -rsn1 key || exit
	now=${EPOCHREALTIME//[.,]/}
	if [ -n "$key" ]; then line+=$key typed=$now
	elif [ ! -e ~/deaf ] && { [ -z "$now" ] || ((now - typed >= 300000)); }; then got=$line line=; fi
	[ "$line" = interrupt ] && line+=" and more"
done`
)

// A fakeHerdr is a tmux on a socket of its own, which the plugin takes for Herdr.
type fakeHerdr struct {
	*sdktest.Host
	t *testing.T
}

func newFakeHerdr(t *testing.T, version string) fakeHerdr {
	sdktest.Need(t, "tmux")
	d := fakeHerdr{sdktest.New(t, Plugin()), t}
	d.Wire.Root = ""
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	self, err2 := os.Executable()
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	t.Setenv("STANDIN_SOCKET", filepath.Join(dir, "socket"))
	t.Setenv("STANDIN_VERSION", version)
	t.Setenv("HERDR_BIN", self)
	t.Setenv("HISTFILE", os.DevNull)
	t.Cleanup(func() {
		_, _ = tmux("kill-server")
		_ = os.RemoveAll(dir)
	})
	sdktest.WriteFiles(t, os.Getenv("HOME"), map[string]string{"agent": agent})
	return d
}

func bothVersions(t *testing.T, test func(fakeHerdr)) {
	for _, version := range []string{"0.7.4-preview.1", "0.7.5"} {
		t.Run(version, func(t *testing.T) { test(newFakeHerdr(t, version)) })
	}
}

func (d fakeHerdr) tmux(args ...string) string {
	d.t.Helper()
	out, err := tmux(args...)
	if err != nil {
		d.t.Fatal(args, err)
	}
	return strings.TrimSpace(out)
}

// open starts a pane, with options given as names and values, and waits until it shows ready.
func (d fakeHerdr) open(command, ready string, options ...string) string {
	pane := "w1:p" + d.tmux("new-session", "-d", "-x", "60", "-y", "15", "-P", "-F", "#{pane_id}", command)[1:]
	for option := range slices.Chunk(options, 2) {
		d.tmux("set", "-p", "-t", tmuxID(pane), option[0], option[1])
	}
	d.await(pane, ready)
	return pane
}

func (d fakeHerdr) openAgent(name string) string {
	return d.open("~/agent", "ask me", "@agent", "claude", "@name", name, "@status", "done")
}

func (d fakeHerdr) await(pane, text string) {
	d.t.Helper()
	sdktest.Eventually(d.t, text,
		func() bool { return strings.Contains(d.tmux("capture-pane", "-p", "-J", "-t", tmuxID(pane)), text) })
}

// operate types as the operator.
func (d fakeHerdr) operate(pane, text string) {
	d.tmux("send-keys", "-t", tmuxID(pane), "-l", text)
	d.await(pane, text)
}

func TestAShell(t *testing.T) {
	bothVersions(t, func(d fakeHerdr) {
		pane := d.open(shell, "$")
		target := args{"target": pane}
		d.Fail("herdr_pane_submit", target, "nothing_to_submit")
		sdktest.Contains(d.t, d.OK("herdr_pane_run", args{"target": pane, "command": "echo $((6*7))"}).Text,
			"▶️ Ran in "+pane)
		d.await(pane, "42\n(venv)")
		sdktest.Contains(d.t, d.OK("herdr_agent_read", target).Text, "42")

		long := "echo $((7*7)) " + strings.Repeat("wraps ", 20) + "end"
		sdktest.Contains(d.t, d.OK("herdr_agent_send", args{"target": pane, "text": long}).Text, "✉️ Sent 137 chars")
		sdktest.Contains(d.t,
			d.Fail("herdr_pane_run", args{"target": pane, "command": "ls"}, "unsent_operator_text").Text,
			"herdr_pane_submit")
		d.OK("herdr_pane_submit", target)
		d.await(pane, "end\n(venv)")
		d.await(pane, "49 wraps")

		d.OK("herdr_agent_send", args{"target": pane, "text": "--session"})
		d.operate(pane, " mine")
		sdktest.Contains(d.t, d.Fail("herdr_pane_submit", target, "unsent_operator_text").Details,
			`"unsent_text":"--session mine","pane_kind":"shell"`)
		d.Fail("herdr_agent_send", args{"target": pane, "text": "x"}, "unsent_operator_text")
		d.Fail("herdr_wait", args{"target": pane, "status": "idle"}, "herdr_failed")
	})
}

func TestAnAgent(t *testing.T) {
	bothVersions(t, func(d fakeHerdr) {
		pane := d.openAgent("ada")
		sdktest.Contains(d.t, d.OK("herdr_agent_list", nil).Text,
			"Herdr agents (1):\n\n"+pane+"    done     claude Title (/work)")
		sdktest.Contains(d.t, d.OK("herdr_agent_send", args{"target": "claude", "text": strings.Repeat("x", 101)}).Text,
			`"ask me"`)
		d.OK("herdr_pane_submit", args{"target": "ada"})
		d.await(pane, "got: xxx")
		d.operate(pane, "not yet")
		sdktest.Contains(d.t,
			d.Fail("herdr_pane_run", args{"target": "ada", "command": "go"}, "unsent_operator_text").Details,
			`"pane_kind":"claude"`)

		sdktest.Contains(d.t, d.OK("herdr_wait", args{"target": "ada", "status": "idle"}).Text,
			`⏱️ ada reached status "idle".`)
		d.OK("herdr_wait", args{"target": "ada", "status": "done"})
		expired := d.Fail("herdr_wait", args{"target": "ada", "status": "working", "timeout_ms": 2500}, "herdr_timeout")
		if len(expired.Progress) == 0 {
			d.t.Error("the wait sent no progress")
		}
		d.openAgent("bo")
		sdktest.Contains(d.t, d.Fail("herdr_agent_read", args{"target": "claude"}, "herdr_failed").Text, "ambiguous")
		sdktest.Contains(d.t, d.Fail("herdr_agent_read", args{"target": "cy"}, "herdr_failed").Text, pane)
	})
}

func TestPanesThatAreNotReady(t *testing.T) {
	d := newFakeHerdr(t, "0.8.2")
	busy := d.open(shell, "$")
	silent := d.OK("herdr_pane_run", args{"target": busy, "command": "sleep 600"}).Text
	sdktest.Equal(t, strings.Contains(silent, "Ran"), false)
	sdktest.Contains(t, silent, "Pressed Enter", "may be running silently")
	for _, pane := range []string{
		busy,
		d.open(`printf 'Allow?\n ❯ 1. Yes\n   2. No\n'; cat`, "No", "@agent", "claude"),
		d.open(`echo Something new; cat`, "new", "@agent", "other", "@status", "blocked"),
		d.open("~/agent", "ask me", "@agent", "claude", "@status", "blocked"),
	} {
		d.Fail("herdr_agent_send", args{"target": pane, "text": "1"}, "pane_not_ready")
		d.Fail("herdr_pane_run", args{"target": pane, "command": "1"}, "pane_not_ready")
		d.Fail("herdr_pane_submit", args{"target": pane}, "pane_not_ready")
	}
}

func TestAnAgentHasRunALineOnlyWhenItHasGone(t *testing.T) {
	d := newFakeHerdr(t, "0.8.2")
	pane, deaf := d.openAgent("ada"), filepath.Join(os.Getenv("HOME"), "deaf")
	sdktest.Contains(t, d.OK("herdr_pane_run", args{"target": "ada", "command": "first"}).Text, "▶️ Ran")
	d.await(pane, "got: first")

	sdktest.Must(t, os.WriteFile(deaf, nil, 0o600))
	d.Fail("herdr_pane_run", args{"target": "ada", "command": "second"}, "not_submitted")
	sdktest.Must(t, os.Remove(deaf))
	sdktest.Contains(t, d.OK("herdr_pane_submit", args{"target": "ada"}).Text, "⏎ Submitted in ada: second")
	d.await(pane, "got: second")

	// The agent adds to this text, as an operator might before the Enter.
	refused := d.Fail("herdr_pane_run", args{"target": "ada", "command": "interrupt"}, "unsent_operator_text")
	sdktest.Contains(t, refused.Text+refused.Details, "Enter was not pressed", "interrupt and more")
}

func TestOneOfManySendersWins(t *testing.T) {
	d := newFakeHerdr(t, "0.8.2")
	pane := d.open(shell, "$")
	codes := make([]string, 6)
	var group sync.WaitGroup
	for i := range codes {
		other := d.Another()
		group.Go(func() {
			codes[i] = other.Call("herdr_agent_send", args{"target": pane, "text": fmt.Sprint("sender", i)}).Code
		})
	}
	group.Wait()
	slices.Sort(codes)
	if codes[0] != "" || codes[1] != "unsent_operator_text" || codes[5] != codes[1] {
		t.Errorf("got %q", codes)
	}
}

func TestAllowShell(t *testing.T) {
	d := newFakeHerdr(t, "0.8.2")
	plain, exited, ada := d.open(shell, "$"), d.open(shell, "$", "@agent", "claude"), d.openAgent("ada")
	d.Wire.Settings.Isolation, d.Wire.Settings.AnyCommand = "auto", true
	for _, config := range []string{"", "[herdr]\nallow_shell = false"} {
		d.SetConfig(config)
		for pane, text := range map[string]string{plain: "ls", exited: "ls", ada: " \u200b!ls"} {
			d.Fail("herdr_pane_run", args{"target": pane, "command": text}, "shell_not_allowed")
			d.Fail("herdr_agent_send", args{"target": pane, "text": text}, "shell_not_allowed")
		}
		d.OK("herdr_pane_run", args{"target": ada, "command": "hello!" + fmt.Sprint(len(config))})
		d.await(ada, "got: hello!"+fmt.Sprint(len(config)))
		d.Wire.Settings.Isolation = ""
	}
	d.Wire.Settings.Isolation, d.Wire.Settings.AnyCommand = "auto", true
	d.SetConfig("[herdr]\nallow_shell = true")
	d.OK("herdr_agent_send", args{"target": ada, "text": "!ls"})
	d.SetConfig("")
	d.Fail("herdr_pane_submit", args{"target": ada}, "shell_not_allowed")
}

func TestBadCalls(t *testing.T) {
	d := newFakeHerdr(t, "0.8.2")
	for _, target := range []any{nil, "", "-h", "a b", "a\x00", "a\n", strings.Repeat("a", 129)} {
		d.Fail("herdr_agent_read", args{"target": target}, "invalid_target")
	}
	for _, text := range []string{
		"", " ", "a\n", "a\rb", "a\tb", "\x1b[A", "\x00", "\x7f", "\u009b", "a\u2028", strings.Repeat("a", 20001),
	} {
		d.Fail("herdr_agent_send", args{"target": "a", "text": text}, "invalid_argument")
		d.Fail("herdr_pane_run", args{"target": "a", "command": text}, "invalid_argument")
	}
	sdktest.Contains(d.t, d.Fail("herdr_agent_list", nil, "herdr_failed").Text, "start Herdr")
	t.Setenv("HERDR_BIN", filepath.Join(t.TempDir(), "absent"))
	d.Fail("herdr_agent_list", nil, "herdr_unavailable")
}
