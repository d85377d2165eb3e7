package httpserver

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/backpressure"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/core/mcpserver"
)

const (
	maxBody = 16 << 20
	// A client's MCP sessions hold nothing but a channel for notices and
	// cancellations. Past maxSessions, the one unused for longest goes.
	maxSessions    = 64
	sessionTimeout = 4 * time.Hour
)

// An endpoint serves one agent, in any revision of the protocol.
type endpoint struct {
	server              *mcp.Server
	stateful, stateless http.Handler
	gate                backpressure.Gate
	stopping            context.Context

	mu       sync.Mutex
	lastUsed map[string]time.Time // by session id
}

func (s *Server) newEndpoint(agent *hub.Agent) *endpoint {
	server := mcpserver.New(agent, false, s.log) // a remote client cannot answer for the person
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			SessionTimeout:               sessionTimeout,
			MaxRequestBodyBytes:          maxBody,
			PropagateRequestCancellation: true,
			DisableLocalhostProtection:   true, // checkHost does that, and knows of tunnels
		})
	}
	return &endpoint{
		stopping:  s.stopping,
		server:    server,
		stateful:  handler(false),
		stateless: handler(true),
		lastUsed:  map[string]time.Time{},
	}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	done, err := e.gate.Admit(r.Context())
	if err != nil {
		return // the client has gone
	}
	defer done()
	if e.stopping.Err() != nil {
		http.Error(w, "lds is stopping", http.StatusServiceUnavailable)
		return
	}
	controller := http.NewResponseController(w)
	w = countedWriter{w, controller, &e.gate}
	// The server writes the end of the reply after this function has returned.
	defer func() { _ = controller.SetWriteDeadline(time.Now().Add(writeTimeout)) }()

	if r.Header.Get("Mcp-Protocol-Version") >= mcpserver.StatelessSince {
		e.stateless.ServeHTTP(w, r)
		return
	}
	if id := r.Header.Get("Mcp-Session-Id"); id == "" {
		e.keepSessions(maxSessions - 1)
	} else {
		e.touch(id)
	}
	e.stateful.ServeHTTP(w, r)
}

func (e *endpoint) touch(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.lastUsed) < 2*maxSessions { // the id may be made up
		e.lastUsed[id] = time.Now()
	}
}

// keepSessions closes all but the most recently used sessions.
func (e *endpoint) keepSessions(limit int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var sessions []*mcp.ServerSession
	used := map[string]time.Time{}
	for session := range e.server.Sessions() {
		if id := session.ID(); id != "" {
			sessions = append(sessions, session)
			used[id] = e.lastUsed[id]
			if used[id].IsZero() {
				used[id] = time.Now()
			}
		}
	}
	e.lastUsed = used
	slices.SortStableFunc(sessions, func(a, b *mcp.ServerSession) int { return used[a.ID()].Compare(used[b.ID()]) })
	for _, session := range sessions[:max(len(sessions)-limit, 0)] {
		go func() { _ = session.Close() }() // it waits for the session's calls
	}
}
