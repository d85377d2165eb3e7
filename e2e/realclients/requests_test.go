//go:build realclients

package realclients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const greeting = "hello from outside"

// fetchOutside returns a call that fetches a page from a host which is not allowed.
func fetchOutside(t *testing.T) call {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, greeting)
	}))
	t.Cleanup(server.Close)
	return call{
		"shell_run",
		rig.Args{"command": "curl -fsS " + strings.Replace(server.URL, "127.0.0.1", "greeting.test", 1)},
	}
}

// expectGrantedInTheForm checks the results of a fetch that was made twice.
func expectGrantedInTheForm(t *testing.T, results []string) {
	t.Helper()
	if len(results) != 2 || strings.Contains(results[0], greeting) {
		t.Fatalf("the results are %q", results)
	}
	sdktest.Contains(t, results[0], "greeting.test", "is allowed")
	sdktest.Contains(t, results[1], greeting)
}

// With nobody at the terminal, Claude Code cancels a form and Codex declines it. Gemini CLI shows none.
func TestARequestThatNobodyWasShownStaysPendingForLdsAllow(t *testing.T) {
	eachClient(t, func(t *testing.T, c client, w *rig.World) {
		w.Run(w.Host, "setup", c.name, "--yes")
		fetch := fetchOutside(t)
		heard := c.run(t, w, func(results []string) *call {
			if len(results) == 1 {
				if id := regexp.MustCompile(`lds allow (\w+)`).FindStringSubmatch(results[0]); id != nil {
					w.LDS("allow", id[1])
				}
			}
			return calls(fetch, fetch)(results)
		}, c.approveAll...)
		if strings.Contains(heard.results[0], greeting) || strings.Contains(heard.results[0], "denied") {
			t.Errorf("before the answer: %s", heard.results[0])
		}
		sdktest.Contains(t, heard.results[1], greeting, "is allowed")
	})
}

func TestClaudeCodesFormGrantsAHost(t *testing.T) {
	t.Parallel()
	c := clients[0]
	w := c.newWorld(t)
	// This hook fills in the form as a person would.
	shown := filepath.Join(w.Home, "form.json")
	answer := encode(object{"hookSpecificOutput": object{
		"hookEventName": "Elicitation", "action": "accept", "content": object{"answer": "allow"},
	}})
	hook := object{"type": "command", "command": fmt.Sprintf("cat > %s; echo '%s'", shown, answer)}
	sdktest.WriteFiles(t, w.Home, map[string]string{
		".claude/settings.json": encode(object{"hooks": object{"Elicitation": []object{{"hooks": []object{hook}}}}}),
	})
	w.Run(w.Host, "setup", c.name, "--yes")
	fetch := fetchOutside(t)
	expectGrantedInTheForm(t, c.run(t, w, calls(fetch, fetch)).results)
	sdktest.Contains(t, sdktest.ReadFile(t, shown), "host: greeting.test:")
}

// Codex's own interfaces show the form that its app-server sends them. This test takes their place.
func TestCodexsFormGrantsAHost(t *testing.T) {
	t.Parallel()
	c := clients[1]
	w := c.newWorld(t)
	w.Run(w.Host, "setup", c.name, "--yes")
	fetch := fetchOutside(t)
	m := startModel(t, c.vendor, calls(fetch, fetch))
	argv, env := c.command(m.url)
	cmd := w.Command(argv[0], "app-server", "-c", argv[3])
	cmd.Env = append(env, w.Env...)
	stdin, err := cmd.StdinPipe()
	w.Must(err)
	stdout, err := cmd.StdoutPipe()
	w.Must(err)
	w.Must(cmd.Start())
	defer func() { _, _ = stdin.Close(), cmd.Wait() }()

	say := func(message object) { fmt.Fprintln(stdin, encode(message)) }
	say(
		object{"id": "begin", "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}},
	)
	var shown string
	for messages := json.NewDecoder(stdout); ; {
		var message struct {
			ID, Error json.RawMessage
			Method    string
			Params    struct{ Message json.RawMessage }
			Result    struct{ Thread struct{ ID string } }
		}
		w.Must(messages.Decode(&message))
		switch {
		case message.Error != nil:
			t.Fatalf("%s failed: %s", message.ID, message.Error)
		case string(message.ID) == `"begin"`:
			say(object{"method": "initialized"})
			say(object{"id": "thread", "method": "thread/start", "params": object{"cwd": w.Dir}})
		case string(message.ID) == `"thread"`:
			say(object{"id": "turn", "method": "turn/start", "params": object{
				"threadId": message.Result.Thread.ID, "input": []object{{"type": "text", "text": "go"}},
			}})
		case message.Method == "mcpServer/elicitation/request":
			shown = string(message.Params.Message)
			say(object{"id": message.ID, "result": object{"action": "accept", "content": object{"answer": "allow"}}})
		case message.Method == "turn/completed":
			expectGrantedInTheForm(t, m.heard().results)
			sdktest.Contains(t, shown, "host: greeting.test:")
			return
		}
	}
}
