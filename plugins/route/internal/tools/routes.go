package tools

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
)

type listArgs struct {
	Route string `json:"route,omitempty" desc:"Also list this route's tools"`
}

type routeList struct {
	Routes []string    `json:"routes"`
	Tools  []*mcp.Tool `json:"tools,omitzero"`
}

func (r *router) listRoutes(ctx context.Context, s *sdk.Session, args listArgs) (list routeList, err error) {
	v, err := r.open(ctx, s)
	if err != nil {
		return list, err
	}
	list.Routes = v.Names()
	if args.Route == "" {
		return list, nil
	}
	c, err := v.find(ctx, s, args.Route)
	if err != nil {
		return list, err
	}
	if err := await(ctx, c.Refresh()); err != nil {
		return list, err
	}
	list.Tools, err = c.Tools(ctx)
	return list, err
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err()
}

type registered struct {
	Name string `json:"registered"`
}

func (r *router) register(ctx context.Context, s *sdk.Session, route table.Route) (registered, error) {
	if route.Name == "lds" {
		return registered{}, sdk.Errorf(sdk.CodeInvalidArgument, "the name lds is reserved; choose another")
	}
	return registered{route.Name}, r.change(ctx, s, route.Name, &route)
}

type removeArgs struct {
	Name string `json:"name" max:"64" desc:"The route"`
}

type removed struct {
	Name string `json:"removed"`
}

func (r *router) remove(ctx context.Context, s *sdk.Session, args removeArgs) (removed, error) {
	if v, err := r.open(ctx, s); v.children[args.Name] == nil {
		return removed(args), err
	}
	return removed(args), r.change(ctx, s, args.Name, nil)
}

func (r *router) change(ctx context.Context, s *sdk.Session, name string, route *table.Route) error {
	if err := table.Set(ctx, s, name, route); err != nil {
		return err
	}
	sdk.ToolsChanged(ctx)
	_, err := r.open(ctx, s) // which stops the old server
	return err
}
