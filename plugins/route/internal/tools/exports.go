package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/child"
	"github.com/lds/lds/sdk"
)

// An export is a server's tool under the name that lds offers it by.
type export struct {
	mcp.Tool
	server   *child.Child
	upstream string
}

type exportList struct {
	Exports  []export `json:"exports"`
	Problems []string `json:"problems,omitempty"`
}

// exports starts the servers that have any, all at once.
func (v view) exports(ctx context.Context) exportList {
	for _, e := range v.Exports {
		if c := v.children[e.Route]; c != nil {
			c.Prepare()
		}
	}
	list := exportList{Problems: v.Problems}
	for _, e := range v.Exports {
		leaveOut := func(why any) {
			list.Problems = append(list.Problems, fmt.Sprintf("an export of the route %s is left out: %v", e.Route, why))
		}
		c := v.children[e.Route]
		if c == nil {
			leaveOut("there is no such [[route]]")
			continue
		}
		tools, err := c.Tools(ctx)
		if err != nil {
			leaveOut(err)
			continue
		}
		for _, name := range e.Tools {
			i := slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t.Name == name })
			if i < 0 {
				leaveOut("its server has no tool " + name)
				continue
			}
			found := export{Tool: *tools[i], server: c, upstream: name}
			found.Name = e.NameOf(name)
			list.Exports = append(list.Exports, found)
		}
	}
	return list
}

func (r *router) listExports(ctx context.Context, s *sdk.Session, _ struct{}) (exportList, error) {
	v, err := r.open(ctx, s)
	if err != nil {
		return exportList{}, err
	}
	return v.exports(ctx), nil
}

func (r *router) refreshExports(ctx context.Context, s *sdk.Session, _ struct{}) (exportList, error) {
	v, err := r.open(ctx, s)
	if err != nil {
		return exportList{}, err
	}
	answers := map[string]<-chan struct{}{}
	for _, e := range v.Exports {
		if c := v.children[e.Route]; c != nil && answers[e.Route] == nil {
			answers[e.Route] = c.Refresh()
		}
	}
	for _, answer := range answers {
		if err := await(ctx, answer); err != nil {
			return exportList{}, err
		}
	}
	return v.exports(ctx), nil
}

// projectTools offers the exports. The host leaves out, and reports, any whose name is taken.
func (r *router) projectTools(ctx context.Context, s *sdk.Session) (sdk.ProjectTools, error) {
	v, err := r.open(ctx, s)
	if err != nil {
		return sdk.ProjectTools{}, err
	}
	list := v.exports(ctx)
	offer := sdk.ProjectTools{Files: v.Files, Volatile: len(v.Exports) > 0 || v.Changed, Problems: list.Problems}
	for _, e := range list.Exports {
		schema, _ := sdk.Marshal(e.InputSchema) // it came from JSON
		tool := sdk.Tool{
			Name:        e.Name,
			Description: cmp.Or(e.Description, e.Title),
			Effect:      sdk.Exec,
			Network:     true,
			OwnTimeout:  true,
		}
		if e.Annotations != nil && e.Annotations.ReadOnlyHint {
			tool.Effect = sdk.Read
		}
		tool.Handler = sdk.HandleRaw(
			schema,
			func(ctx context.Context, s *sdk.Session, args json.RawMessage) (sdk.Content, error) {
				return forward(ctx, s, e.server, e.upstream, args)
			},
		)
		offer.Tools = append(offer.Tools, tool)
	}
	return offer, nil
}
