package sdk

import (
	"context"
	"sync"
	"time"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// cancelWait is how long a request that was given up waits for the host to stop its work.
const cancelWait = 40 * time.Second

// hostRequests carries a plugin's requests to its hosts, and their answers back.
// The zero value is ready for use.
type hostRequests struct {
	mu     sync.Mutex
	lastID uint64
	// outboxes has a channel for each host, which that host's Watch stream empties.
	outboxes map[string]chan *pluginv1.WatchResponse
	waiting  map[uint64]chan *pluginv1.AnswerRequest
}

func (h *hostRequests) outbox(hostID string) chan *pluginv1.WatchResponse {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outboxes == nil {
		h.outboxes = map[string]chan *pluginv1.WatchResponse{}
	}
	if h.outboxes[hostID] == nil {
		h.outboxes[hostID] = make(chan *pluginv1.WatchResponse)
	}
	return h.outboxes[hostID]
}

// expect returns the id for a new request, and the channel that gets its answer.
func (h *hostRequests) expect() (uint64, chan *pluginv1.AnswerRequest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting == nil {
		h.waiting = map[uint64]chan *pluginv1.AnswerRequest{}
	}
	h.lastID++
	h.waiting[h.lastID] = make(chan *pluginv1.AnswerRequest, 1)
	return h.lastID, h.waiting[h.lastID]
}

// take forgets a request, and returns its channel. That is nil if it was taken before.
func (h *hostRequests) take(id uint64) chan *pluginv1.AnswerRequest {
	h.mu.Lock()
	defer h.mu.Unlock()
	answered := h.waiting[id]
	delete(h.waiting, id)
	return answered
}

// Answer implements the protocol.
func (s *server) Answer(_ context.Context, req *pluginv1.AnswerRequest) (*pluginv1.AnswerResponse, error) {
	if answered := s.hosts.take(req.GetId()); answered != nil {
		answered <- req
	}
	return &pluginv1.AnswerResponse{}, nil
}

var errNoHost = Errorf(CodeToolUnavailable, "no host is there to ask: this works only in a call of a tool")

// askHost sends a request to the session's host, and waits for the answer. If
// ctx ends first, it asks the host to stop, and returns once the host has.
func askHost(ctx context.Context, session *Session, req *pluginv1.HostRequest) (*pluginv1.AnswerRequest, error) {
	s, ok := ctx.Value(serverKey{}).(*server)
	if !ok || session.wire.GetHostId() == "" {
		return nil, errNoHost
	}
	if s.ownHost != nil {
		return s.ownHost(ctx, req), nil
	}
	outbox := s.hosts.outbox(session.wire.GetHostId())
	id, answered := s.hosts.expect()
	defer s.hosts.take(id)
	req.Id = id
	select {
	case outbox <- &pluginv1.WatchResponse{Request: req}:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.life.Done():
		return nil, s.life.Err()
	}
	select {
	case answer := <-answered:
		return answer, nil
	case <-s.life.Done():
		return nil, s.life.Err()
	case <-ctx.Done():
	}
	for cancel, giveUp := outbox, time.After(cancelWait); ; cancel = nil {
		select {
		case cancel <- &pluginv1.WatchResponse{Cancel: id}:
			continue
		case <-answered:
		case <-s.life.Done():
		case <-giveUp:
		}
		return nil, ctx.Err()
	}
}
