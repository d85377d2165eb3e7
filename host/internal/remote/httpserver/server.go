// Package httpserver serves MCP over streamable HTTP. Each OAuth client is one
// agent, however many MCP sessions it opens.
//
// A client keeps at most 64 MCP sessions, and each for four idle hours. SIGTERM lets calls in
// flight finish, and gives clients 3 s to read their replies. A second signal stops at once.
//
// A foreign Host or Origin is refused, and so is a message of over 16 MiB. Port 0 stands for any free one.
package httpserver

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/remote/oauth"
)

const (
	// sweepInterval is how often revoked clients are looked for. Their tokens
	// stop working at once; this ends their calls and frees their claims.
	sweepInterval = 400 * time.Millisecond
	readTimeout   = time.Minute
	// lastReplies is how long a server that is stopping waits for its replies to be read.
	lastReplies = 3 * time.Second
)

// A Server is `lds serve`.
type Server struct {
	hub     *hub.Hub
	auth    *oauth.Server
	origins []string
	log     hclog.Logger
	// stopping ends when the server is told to stop.
	stopping context.Context

	mu      sync.Mutex
	clients map[string]*client
}

// New returns a Server that web pages of the given origins may call.
func New(h *hub.Hub, auth *oauth.Server, origins []string, log hclog.Logger) *Server {
	return &Server{hub: h, auth: auth, origins: origins, log: log, clients: map[string]*client{}}
}

// Serve serves until ctx ends, and returns when the calls in flight have finished.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.stopping = ctx
	mux := http.NewServeMux()
	s.auth.Routes(mux)
	mux.Handle(oauth.Endpoint, s.checkOrigin(s.auth.Protect(s.serveMCP)))
	server := &http.Server{
		Handler:        s.checkHost(mux),
		ReadTimeout:    readTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       s.log.StandardLogger(nil),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-ticks:
			s.dropRevoked()
		case err := <-failed:
			return err
		case <-ctx.Done():
			s.log.Info("stopping once the calls in flight have finished; a second signal stops at once")
			return s.stop(server)
		}
	}
}

// stop lets the calls in flight finish, and then gives clients a moment to read their replies.
func (s *Server) stop(server *http.Server) error {
	stopped := make(chan error, 1)
	go func() { stopped <- server.Shutdown(context.Background()) }()
	lastBusy := time.Now()
	for ticks := time.Tick(sweepInterval); time.Since(lastBusy) < lastReplies; {
		select {
		case err := <-stopped:
			return err
		case <-ticks:
		}
		if s.hub.Busy() {
			lastBusy = time.Now()
		}
	}
	return server.Close()
}

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, bearer oauth.Bearer) {
	// A stream of notices has no end of its own.
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		listening, stop := context.WithCancel(r.Context())
		defer stop()
		defer context.AfterFunc(s.stopping, stop)()
		r = r.WithContext(listening)
	}
	s.endpoint(r.Context(), bearer).ServeHTTP(w, r)
}

func (s *Server) endpoint(ctx context.Context, bearer oauth.Bearer) http.Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.clients[bearer.ClientID]
	if c == nil {
		agent := s.hub.NewAgent(ctx, s.auth.Store.Owner(bearer.ClientID))
		c = &client{agent: agent, full: s.newEndpoint(agent), readOnly: s.newEndpoint(agent.ReadOnly())}
		s.clients[bearer.ClientID] = c
	}
	if bearer.ReadOnly {
		return c.readOnly
	}
	return c.full
}

// A client has an endpoint for each kind of grant, as it may hold both.
type client struct {
	agent          *hub.Agent
	full, readOnly *endpoint
}

func (s *Server) dropRevoked() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range s.clients {
		if !s.auth.Store.HasAccess(id) {
			delete(s.clients, id)
			c.agent.Close()
			c.full.keepSessions(0)
			c.readOnly.keepSessions(0)
			s.log.Info("a client has lost its access, and its claims are free", "client", id)
		}
	}
}
