//nolint:staticcheck // MCP has deprecated roots, but the clients that launch lds in no project still offer them.
package mcpserver

import (
	"context"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/hub"
)

const (
	// rootsTimeout is how long a client has to list its roots.
	rootsTimeout = 2 * time.Second
	// rootsQuestion is the id of the request for roots inside a call's result.
	rootsQuestion = "roots"
)

// clientRoots finds the project of an agent whose host was launched in none.
type clientRoots struct {
	agent *hub.Agent

	mu sync.Mutex
	// silent means that the client has failed to answer, and is not asked again.
	silent bool
}

func (r *clientRoots) wanted(offers *mcp.ClientCapabilities) bool {
	return offers != nil && offers.RootsV2 != nil && r.agent.NeedsRoot()
}

// ask sends the client a request for its roots, in the revisions of MCP that allow one.
func (r *clientRoots) ask(ctx context.Context, session *mcp.ServerSession, offers *mcp.ClientCapabilities) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.silent || !r.wanted(offers) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	listed, err := session.ListRoots(ctx, nil)
	r.silent = err != nil
	if err == nil {
		r.useFirst(ctx, listed)
	}
}

// beforeCall gets the roots for a call. In later revisions the request for them
// is the call's result, which it then returns, and the client calls again.
func (r *clientRoots) beforeCall(ctx context.Context, req *mcp.CallToolRequest) mcp.Result {
	if req.ProtocolVersion() < StatelessSince {
		r.ask(ctx, req.Session, req.ClientCapabilities())
		return nil
	}
	if !r.wanted(req.ClientCapabilities()) {
		return nil
	}
	if req.Params.InputResponses == nil {
		return &inputRequired{
			ResultType: "input_required", InputRequests: mcp.InputRequestMap{rootsQuestion: &mcp.ListRootsParams{}},
		}
	}
	if listed, ok := req.Params.InputResponses[rootsQuestion].(*mcp.ListRootsResult); ok {
		r.useFirst(ctx, listed)
	}
	return nil
}

type inputRequired struct {
	mcp.ResultBase
	ResultType    string              `json:"resultType"`
	InputRequests mcp.InputRequestMap `json:"inputRequests"`
	RequestState  string              `json:"requestState,omitempty"`
}

func (r *clientRoots) useFirst(ctx context.Context, listed *mcp.ListRootsResult) {
	if len(listed.Roots) == 0 || listed.Roots[0] == nil {
		return
	}
	if uri, err := url.Parse(listed.Roots[0].URI); err == nil && uri.Scheme == "file" && uri.Path != "" {
		r.agent.UseClientRoot(ctx, uri.Path)
	}
}
