// Package table says which routes and exports a session has.
//
// A route can lead to another lds, which then has no routes.
package table

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// NestedEnv is set for every child. An lds that finds it has no routes, or a
// route to lds itself would start copies without end.
const NestedEnv = "LDS_ROUTED"

// A Route is an MCP server on stdio.
type Route struct {
	Name        string            `json:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9_.-]*$" max:"64" desc:"The ROUTE of ROUTE://TOOL"`
	Command     string            `json:"command" min:"1" desc:"The server's program"`
	Args        []string          `json:"args,omitempty" desc:"Its arguments"`
	Env         map[string]string `json:"env,omitempty" desc:"Variables to add"`
	TimeoutSecs int               `json:"timeout_secs" default:"30" min:"1" max:"86400" desc:"For its start, and for each call"`
	// Dir is where it runs; if empty, where lds does.
	Dir string `json:"-"`
}

// An Export offers some of a route's tools as lds's own.
type Export struct {
	Route  string   `json:"route"`
	Tools  []string `json:"tools"`
	Prefix *string  `json:"prefix"`
}

// NameOf returns the name that a tool is exported by.
func (e Export) NameOf(tool string) string {
	if e.Prefix != nil {
		return *e.Prefix + tool
	}
	return e.Route + "_" + tool
}

var (
	userRoutes  = sdk.NewTable[[]Route]("route")
	userExports = sdk.NewTable[[]Export]("export")
)

// Config returns the parts of the user's config.toml that a Table is read from.
func Config() []sdk.ConfigTable { return append(files.Config(), userRoutes, userExports) }

// A Table is the user's routes and exports, then a trusted project's in place
// of those of the same name, then the agent's changes.
type Table struct {
	Routes  map[string]Route
	Exports []Export
	// Files are those of the project that it is read from.
	Files []string
	// Changed means that the agent has changed it, so that it is no other's.
	Changed bool
	// Problems says what was left out, and why.
	Problems []string
}

// Load returns the session's Table, which is empty if it has no root.
func Load(ctx context.Context, s *sdk.Session) (*Table, error) {
	t := &Table{Routes: map[string]Route{}}
	if s.Root == "" || os.Getenv(NestedEnv) != "" {
		return t, nil
	}
	t.add(s, declared{userRoutes.Get(s.Settings), userExports.Get(s.Settings)}, "")
	if files.Trusted(s.Settings, s.Root) {
		t.Files = []string{projectFile(s)}
		if project, err := readProject(ctx, s); err != nil {
			t.Problems = append(t.Problems, fmt.Sprintf("%s is ignored: %v", projectFile(s), err))
		} else {
			t.add(s, project, s.Root)
		}
	}
	return t, t.applyChanges(s)
}

func (t *Table) add(s *sdk.Session, d declared, dir string) {
	expand := strings.NewReplacer("${LDS_SESSION_ROOT}", s.Root).Replace
	for _, r := range d.Routes {
		for i, arg := range r.Args {
			r.Args[i] = expand(arg)
		}
		for name, value := range r.Env {
			r.Env[name] = expand(value)
		}
		r.Dir = dir
		t.Routes[r.Name] = r
	}
	t.Exports = append(slices.DeleteFunc(t.Exports, func(old Export) bool {
		return slices.ContainsFunc(d.Exports, func(e Export) bool { return e.Route == old.Route })
	}), d.Exports...)
}

// Names returns the routes' names, sorted.
func (t *Table) Names() []string { return slices.Sorted(maps.Keys(t.Routes)) }
