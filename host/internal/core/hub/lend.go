package hub

import (
	"context"
	"errors"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// answerWithGit lends or collects a git folder, and begins or ends the run if the request asks for that too.
func (h *Hub) answerWithGit(ctx context.Context, req *pluginv1.HostRequest) *pluginv1.AnswerRequest {
	lent := make(chan *pluginv1.LendGitResponse, 1)
	if req.GetLendGit().GetCollect() {
		// The run's step must have what it did to git, even if the asking plugin dies now.
		ctx = context.WithoutCancel(ctx)
		lent <- h.collectGit(ctx, req.GetLendGit())
	} else {
		go func() { lent <- h.lendGit(ctx, req.GetLendGit()) }()
	}
	answer := new(pluginv1.AnswerRequest)
	if req.GetRequest() != nil {
		answer = h.answerAlone(ctx, req)
	}
	answer.LendGit = <-lent
	return answer
}

// collectGit tries twice. What was lent is on disk, so a new process of a lender that has died can collect it.
func (h *Hub) collectGit(ctx context.Context, req *pluginv1.LendGitRequest) *pluginv1.LendGitResponse {
	if reply := h.lendGit(ctx, req); reply.GetFault() == "" {
		return reply
	}
	return h.lendGit(ctx, req)
}

// lendGit passes a request on to the plugin that lends git folders. With none, nothing is lent.
func (h *Hub) lendGit(ctx context.Context, req *pluginv1.LendGitRequest) (reply *pluginv1.LendGitResponse) {
	lender, err := h.Catalog().Provider((*pluginv1.Manifest).GetLendsGit)
	if errors.Is(err, catalog.ErrNoProvider) {
		return &pluginv1.LendGitResponse{}
	}
	if err == nil {
		reply, err = supervisor.Tell(ctx, lender.Plugin,
			func(c pluginv1.CoordinationServiceClient) (*pluginv1.LendGitResponse, error) {
				return c.LendGit(ctx, req)
			})
	}
	if err != nil {
		return &pluginv1.LendGitResponse{Fault: err.Error()}
	}
	return reply
}
