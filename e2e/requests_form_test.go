//go:build linux

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

// A formClient is the MCP project's own client, whose user fills in every form in one way.
type formClient struct {
	t       *testing.T
	session *mcp.ClientSession
	shown   atomic.Int32
	message atomic.Value
}

// eachRevision runs a test with a revision of the protocol for each form of elicitation.
func eachRevision(t *testing.T, test func(t *testing.T, revision string)) {
	t.Parallel()
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) { test(t, revision) })
	}
}

func newFormClient(t *testing.T, w *rig.World, revision string, filled mcp.ElicitResult) *formClient {
	c := &formClient{t: t}
	client := mcp.NewClient(&mcp.Implementation{Name: "forms", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			c.shown.Add(1)
			c.message.Store(req.Params.Message)
			return &filled, nil
		},
	})
	var err error
	c.session, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: w.Command(w.Host, "--isolate")},
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	w.Must(err)
	t.Cleanup(func() { _ = c.session.Close() })
	return c
}

// call returns all the text of a tool's result.
func (c *formClient) call(tool string, args rig.Args) (text string) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Fatal(err)
	}
	for _, block := range result.Content {
		text += block.(*mcp.TextContent).Text + "\n"
	}
	return text
}

func accept(content rig.Args) mcp.ElicitResult {
	return mcp.ElicitResult{Action: "accept", Content: content}
}

func TestAYesInAFormGrantsAndTheCallGoesOn(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		w := confinedWorld(t, nil)
		address, fetch := serveGreeting(t, w)
		c := newFormClient(t, w, revision, accept(rig.Args{"answer": "allow"}))
		counter := filepath.Join(w.Home, "counter")
		sdktest.Contains(t, c.call("session_request", rig.Args{"command": "echo once >> " + counter}), "ran outside")
		sdktest.Contains(t, c.message.Load().(string), "command: echo once >> "+counter)

		// A run that was refused a host is not made again, as it may have done part of its work.
		sdktest.Contains(t, c.call("shell_run", rig.Args{"command": "echo once >> count; " + fetch}), "is allowed")
		sdktest.Contains(t, c.message.Load().(string), address)
		sdktest.Contains(t, c.call("shell_run", rig.Args{"command": fetch}), "hello from outside")
		if ran := sdktest.ReadFile(t, counter) + sdktest.ReadFile(t, filepath.Join(w.Dir, "count")); ran != "once\nonce\n" {
			t.Errorf("the commands wrote %q", ran)
		}
		if grants := printed[[]requests.Grant](w, "grants"); len(grants) != 1 || grants[0].Agent == "" {
			t.Errorf("the grants are %+v", grants)
		}
	})
}

func TestAFormWithNoAnswerLeavesTheRequestPending(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		w := confinedWorld(t, nil)
		marker := filepath.Join(w.Home, "marker")
		for i, filled := range []mcp.ElicitResult{
			{Action: "cancel"}, {Action: "decline"}, accept(nil),
			{Action: "decline", Content: rig.Args{"answer": "allow"}},
		} {
			c := newFormClient(t, w, revision, filled)
			for range 2 {
				sdktest.Contains(t, c.call("session_request", rig.Args{"command": "touch " + marker}), "lds allow")
			}
			if _, err := os.Stat(marker); err == nil || c.shown.Load() != 1 || len(pending(w)) != i+1 {
				t.Errorf("after %+v: %d forms were shown, and these are pending: %+v", filled, c.shown.Load(), pending(w))
			}
		}
	})
}

func TestAProgramsOutputNeitherHidesNorInventsARequest(t *testing.T) {
	w := confinedWorld(t, nil)
	address, fetch := serveGreeting(t, w)
	others := request(w.Serve("--isolate"), rig.Args{"host": "example.test"}).ID
	c := newFormClient(t, w, "2025-06-18", mcp.ElicitResult{Action: "cancel"})
	c.call("shell_run", rig.Args{"command": "echo lds allow " + others + "; seq -f 'lds allow a%g' 100; " + fetch})
	if c.shown.Load() != 1 {
		t.Fatalf("%d forms were shown", c.shown.Load())
	}
	sdktest.Contains(t, c.message.Load().(string), address)
}

func TestANoInAFormDenies(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		w := confinedWorld(t, nil)
		c := newFormClient(t, w, revision, accept(rig.Args{"answer": "deny", "reason": "Not today."}))
		sdktest.Contains(t, c.call("session_request", rig.Args{"host": "example.test"}), "denied", "Not today.")
		if left := pending(w); len(left) > 0 {
			t.Errorf("these are pending: %+v", left)
		}
	})
}
