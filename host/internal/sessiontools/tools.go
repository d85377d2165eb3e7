// Package sessiontools holds the host's own tools and resources, which are all about sessions.
package sessiontools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

const (
	// StartTool is the one tool that does not start a session by itself first.
	StartTool = "session_start"
	// RequestTool asks the person for something. Calling it twice is the same as calling it once.
	RequestTool = "session_request"
)

// A Manager runs the session tools for one agent. It has that agent's sessions,
// and what the plugins say of them.
type Manager struct {
	*session.Registry
	// Inspect gathers the plugins' reports on a session, for the named tool.
	Inspect func(ctx context.Context, s session.Session, tool string) sdk.Inspection
	// Programs names the outside programs that the plugins run.
	Programs func() []string
	// WillShowForm reports whether the client is to put a request to the person when the call has ended.
	WillShowForm func(id string) bool
}

type managerKey struct{}

// WithManager returns the context that the tools of Plugin must be called with.
func WithManager(ctx context.Context, m Manager) context.Context {
	return context.WithValue(ctx, managerKey{}, m)
}

func handle[In, Out any](fn func(Manager, context.Context, *sdk.Session, In) (Out, error)) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (Out, error) {
		manager, _ := ctx.Value(managerKey{}).(Manager)
		return fn(manager, ctx, s, in)
	})
}

// Plugin returns the host's own tools. Those about sessions count as reads, since
// sessions live in memory and stay within the operator's grant.
func Plugin() sdk.Plugin {
	asker := new(asker)
	tool := func(name string, h sdk.Handler, description string) sdk.Tool {
		return sdk.Tool{
			Name: name, Description: description, Effect: sdk.Read, Handler: h,
			Rootless: name != "session_info", Lean: name == StartTool,
			Listed: func(s sdk.Settings) bool { return name == StartTool || sdk.NotInCodeProfile(s) },
		}
	}
	return sdk.Plugin{Name: "lds", OwnerEnded: asker.runner.EndOwner, Tools: []sdk.Tool{
		asker.tool(),
		tool(StartTool, handle(Manager.startTool),
			"Bind all tools to a project root. Not needed when lds was launched in the project."),
		tool("session_create", handle(Manager.createTool), "Add a session without switching to it, unless make_default."),
		tool("session_list", handle(Manager.listTool), "List sessions, oldest first."),
		tool("session_describe", handle(Manager.describeTool), "Describe one session."),
		tool("session_alias_set", handle(Manager.aliasSetTool), "Name a session."),
		tool("session_alias_unset", handle(Manager.aliasUnsetTool), "Remove a session's name."),
		tool("session_close", handle(Manager.closeTool),
			"Close a session. Closing the default one leaves tools without a root."),
		tool("session_doctor", handle(Manager.doctorTool), "Check one session, or all, for faults."),
		tool("session_info", handle(Manager.infoTool), "Show the active session and the outside programs found."),
	}}
}

type startArgs struct {
	Root            string `json:"root" desc:"The folder that paths start from" min:"1" max:"4096"`
	Alias           string `json:"alias,omitempty" desc:"A name to call the session by" max:"100"`
	TimeoutSecs     int    `json:"timeout_secs,omitempty" desc:"How many seconds a call may take; default 60" min:"1" max:"86400"`
	MaxOutput       int    `json:"max_output,omitempty" desc:"The most bytes that one result may have" min:"16" max:"16777216"`
	GlobalRecipeDir string `json:"global_recipe_dir,omitempty" desc:"One more folder to take just recipes from"`
}

func (a startArgs) session(ctx context.Context, grant *sdk.Session) (s session.Session, err error) {
	s = session.Session{Alias: a.Alias, TimeoutSecs: a.TimeoutSecs, MaxOutput: a.MaxOutput}
	if s.Root, err = requests.Root(ctx, grant, a.Root); err != nil || a.GlobalRecipeDir == "" {
		return s, err
	}
	inRoot := *grant
	inRoot.Root, inRoot.Project = s.Root, cmp.Or(grant.Project, agents.ProjectOf(s.Root))
	if s.GlobalRecipeDir, err = requests.Root(ctx, &inRoot, a.GlobalRecipeDir); err != nil {
		return s, fmt.Errorf("global_recipe_dir follows the rule for roots: %w", err)
	}
	return s, nil
}

type started struct {
	ID        string `json:"session_id"`
	Alias     string `json:"alias,omitempty"`
	Root      string `json:"root"`
	IsDefault bool   `json:"is_default"`
}

func announce(s session.Session, err error) (started, error) {
	return started{ID: s.ID, Alias: s.Alias, Root: s.Root, IsDefault: s.IsDefault}, err
}

func (m Manager) startTool(ctx context.Context, grant *sdk.Session, args startArgs) (started, error) {
	s, err := args.session(ctx, grant)
	if err != nil {
		return started{}, err
	}
	return announce(m.Start(s))
}

type createArgs struct {
	startArgs
	MakeDefault bool `json:"make_default,omitempty" desc:"Whether tools run in the new session from now on"`
}

func (m Manager) createTool(ctx context.Context, grant *sdk.Session, args createArgs) (started, error) {
	s, err := args.session(ctx, grant)
	if err != nil {
		return started{}, err
	}
	s.IsDefault = args.MakeDefault
	return announce(m.Create(s))
}

type listing struct {
	Sessions []session.Session `json:"sessions"`
}

func (m Manager) listTool(context.Context, *sdk.Session, struct{}) (listing, error) {
	return listing{Sessions: m.List()}, nil
}

type keyArgs struct {
	Key string `json:"key" desc:"The alias or the id of a session"`
}

func (m Manager) describeTool(_ context.Context, _ *sdk.Session, args keyArgs) (session.Session, error) {
	return m.Get(args.Key)
}

type aliasArgs struct {
	Alias string `json:"alias" desc:"The name that the session is called by" min:"1" max:"100"`
}

type aliasSetArgs struct {
	keyArgs
	aliasArgs
}

type done struct {
	OK    bool   `json:"ok"`
	Alias string `json:"alias,omitempty"`
}

func (m Manager) aliasSetTool(_ context.Context, _ *sdk.Session, args aliasSetArgs) (done, error) {
	return done{OK: true, Alias: args.Alias}, m.SetAlias(args.Key, args.Alias)
}

func (m Manager) aliasUnsetTool(_ context.Context, _ *sdk.Session, args aliasArgs) (done, error) {
	return done{OK: true}, m.UnsetAlias(args.Alias)
}

func (m Manager) closeTool(_ context.Context, _ *sdk.Session, args keyArgs) (done, error) {
	return done{OK: true}, m.Close(args.Key)
}
