package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/sdk/requests"
)

const (
	// A call waits for a form until it has lasted callPatience, which is under the minute that
	// some clients allow. The form stays open after that, and its answer still counts.
	callPatience = 50 * time.Second
	// maxRounds bounds how often one call asks, and is made again.
	maxRounds = 4
	// heldFor is how long a client has to come back with the answers.
	heldFor = 24 * time.Hour
)

// A caller makes an agent's calls. It puts the requests that they leave to the person, if the client can.
type caller struct {
	agent *hub.Agent

	mu sync.Mutex
	// held has the calls that have ended with questions, by the state that the client brings back.
	held map[string]heldCall
}

type heldCall struct {
	params    *mcp.CallToolParamsRaw
	reply     hub.Reply
	questions []requests.Filed
	round     int
	since     time.Time
}

func (c *caller) serve(ctx context.Context, req *mcp.CallToolRequest) (mcp.Result, error) {
	deadline := time.Now().Add(callPatience)
	call, err := c.resume(ctx, req)
	for ; err == nil; call.round++ {
		if call.round > 0 && !call.reply.Repeatable {
			break
		}
		call.reply, err = callTool(ctx, c.agent, req)
		if call.round == maxRounds {
			break
		}
		call.questions = c.agent.TakeQuestions(call.reply)
		if len(call.questions) == 0 {
			break
		}
		if req.ProtocolVersion() >= StatelessSince {
			return c.hold(req, call), nil
		}
		if !c.askNow(ctx, req.Session, call.questions, deadline) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return finalResult(ctx, c.agent, req, call.reply), nil
}

// askNow sends the forms during the call, as revisions before StatelessSince do.
// It reports whether all were closed by the deadline.
func (c *caller) askNow(
	ctx context.Context, session *mcp.ServerSession, questions []requests.Filed, deadline time.Time,
) bool {
	closed := make(chan struct{})
	go func(ctx context.Context) {
		defer close(closed)
		for _, filed := range questions {
			open, withdraw := context.WithCancel(ctx)
			go func() {
				defer withdraw() // the person has answered with a command, or the agent has gone
				c.agent.AwaitAnswer(open, filed)
			}()
			filled, _ := session.Elicit(open, formFor(filed)) // after a failure the request is still pending
			withdraw()
			takeAnswer(ctx, c.agent, filed.ID, filled)
		}
	}(context.WithoutCancel(ctx))
	select {
	case <-closed:
		return true
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
	return false
}

// hold ends a call with the forms. The client then makes the same call again, with the answers.
func (c *caller) hold(req *mcp.CallToolRequest, call heldCall) mcp.Result {
	result := &inputRequired{ResultType: "input_required", InputRequests: mcp.InputRequestMap{}, RequestState: rand.Text()}
	for _, filed := range call.questions {
		result.InputRequests[filed.ID] = formFor(filed)
	}
	call.params, call.since = req.Params, time.Now()
	call.round++
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		c.held = map[string]heldCall{}
	}
	maps.DeleteFunc(c.held, func(_ string, old heldCall) bool { return time.Since(old.since) > heldFor })
	c.held[result.RequestState] = call
	return result
}

// resume takes the answers that a repeated call brings, and returns the call as it was held. For any other
// call it returns the zero value. A state works once, and only with the call that it was made for.
func (c *caller) resume(ctx context.Context, req *mcp.CallToolRequest) (heldCall, error) {
	state := req.Params.RequestState
	if state == "" {
		return heldCall{}, nil
	}
	c.mu.Lock()
	call, ok := c.held[state]
	delete(c.held, state)
	c.mu.Unlock()
	if !ok || call.params.Name != req.Params.Name || !sameJSON(call.params.Arguments, req.Params.Arguments) {
		return heldCall{}, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidParams,
			Message: "requestState is not that of this call, or has been used; call again without it",
		}
	}
	for _, filed := range call.questions {
		filled, _ := req.Params.InputResponses[filed.ID].(*mcp.ElicitResult)
		takeAnswer(ctx, c.agent, filed.ID, filled)
	}
	return call, nil
}

func sameJSON(a, b json.RawMessage) bool {
	var first, second any
	_, _ = json.Unmarshal(a, &first), json.Unmarshal(b, &second) // no arguments at all are nil
	return reflect.DeepEqual(first, second)
}
