package hub

import (
	"context"
	"errors"

	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// ErrUnknownResource means that nobody serves a URI.
var ErrUnknownResource = errors.New("unknown resource")

// Resources returns the host's resources and the plugins'.
func (a *Agent) Resources() []*pluginv1.Resource {
	all := a.manager().Resources()
	for _, e := range a.hub.Catalog().Entries {
		all = append(all, e.Manifest.GetResources()...)
	}
	return all
}

// ReadResource returns the text of the resource at uri.
func (a *Agent) ReadResource(ctx context.Context, uri string) (text, mimeType string, err error) {
	if text, mimeType, ok := a.manager().ReadResource(ctx, uri); ok {
		return text, mimeType, nil
	}
	for _, e := range a.hub.Catalog().Entries {
		for _, r := range e.Manifest.GetResources() {
			if r.GetUri() == uri {
				req := &pluginv1.ReadResourceRequest{Session: a.Session(), Uri: uri}
				reply, err := supervisor.Ask(ctx, e.Plugin,
					func(c pluginv1.PluginServiceClient) (*pluginv1.ReadResourceResponse, error) {
						return c.ReadResource(ctx, req)
					})
				return secrets.Of(req.GetSession().GetRoot(), nil).Text(reply.GetText()), r.GetMimeType(), err
			}
		}
	}
	return "", "", ErrUnknownResource
}
