package hub

import (
	"context"
	"errors"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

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
