package session

import (
	"context"
	"fmt"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// StartTool is the one tool that does not start a session by itself first.
const StartTool = "session_start"

// A Desk is what the session tools work on: one agent's ledger, and its view
// of the plugins.
type Desk struct {
	*Ledger
	// Inspect gathers the plugins' reports on a session.
	Inspect func(context.Context, Session) sdk.Inspection
	// Programs names the outside programs that the plugins run.
	Programs func() []string
}

type deskKey struct{}

// WithDesk returns the context that the tools of Plugin must be called with.
func WithDesk(ctx context.Context, d Desk) context.Context {
	return context.WithValue(ctx, deskKey{}, d)
}

func handle[In, Out any](fn func(Desk, context.Context, *sdk.Session, In) (Out, error)) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (Out, error) {
		desk, _ := ctx.Value(deskKey{}).(Desk)
		return fn(desk, ctx, s, in)
	})
}

// Plugin returns the host's own tools. All count as reads, since sessions live
// in memory and stay within the operator's grant.
func Plugin() sdk.Plugin {
	tool := func(name, description string, h sdk.Handler) sdk.Tool {
		return sdk.Tool{
			Name:        name,
			Description: description,
			Effect:      sdk.Read,
			Rootless:    name != "session_info",
			Lean:        name == StartTool,
			Handler:     h,
		}
	}
	return sdk.Plugin{Name: "lds", Tools: []sdk.Tool{
		tool(
			StartTool,
			"Bind all tools to a project root. Not needed when lds was launched in the project.",
			handle(Desk.startTool),
		),
		tool("session_create", "Add a session without switching to it, unless make_default.", handle(Desk.createTool)),
		tool("session_list", "List sessions, oldest first.", handle(Desk.listTool)),
		tool("session_describe", "Describe one session.", handle(Desk.describeTool)),
		tool("session_alias_set", "Name a session.", handle(Desk.aliasSetTool)),
		tool("session_alias_unset", "Remove a session's name.", handle(Desk.aliasUnsetTool)),
		tool(
			"session_close",
			"Close a session. Closing the default one leaves tools without a root.",
			handle(Desk.closeTool),
		),
		tool("session_doctor", "Check one session, or all, for faults.", handle(Desk.doctorTool)),
		tool("session_info", "Show the active session and the outside programs found.", handle(Desk.infoTool)),
	}}
}

type startArgs struct {
	Root            string `json:"root" desc:"Project folder" min:"1" max:"4096"`
	Alias           string `json:"alias,omitempty" max:"100"`
	TimeoutSecs     int    `json:"timeout_secs,omitempty" desc:"Per call; default 60" min:"1" max:"86400"`
	MaxOutput       int    `json:"max_output,omitempty" desc:"Bytes; default 102400" min:"16" max:"16777216"`
	GlobalRecipeDir string `json:"global_recipe_dir,omitempty"`
}

func (a startArgs) session(grant *sdk.Session) (s Session, err error) {
	s = Session{Alias: a.Alias, TimeoutSecs: a.TimeoutSecs, MaxOutput: a.MaxOutput}
	if s.Root, err = roots.Resolve(grant, a.Root); err != nil || a.GlobalRecipeDir == "" {
		return s, err
	}
	if s.GlobalRecipeDir, err = roots.Resolve(grant, roots.Abs(s.Root, a.GlobalRecipeDir)); err != nil {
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

func announce(s Session, err error) (started, error) {
	return started{ID: s.ID, Alias: s.Alias, Root: s.Root, IsDefault: s.IsDefault}, err
}

func (d Desk) startTool(_ context.Context, grant *sdk.Session, args startArgs) (started, error) {
	s, err := args.session(grant)
	if err != nil {
		return started{}, err
	}
	return announce(d.start(s))
}

type createArgs struct {
	startArgs
	MakeDefault bool `json:"make_default,omitempty"`
}

func (d Desk) createTool(_ context.Context, grant *sdk.Session, args createArgs) (started, error) {
	s, err := args.session(grant)
	if err != nil {
		return started{}, err
	}
	s.IsDefault = args.MakeDefault
	return announce(d.create(s))
}

type listing struct {
	Sessions []Session `json:"sessions"`
}

func (d Desk) listTool(context.Context, *sdk.Session, struct{}) (listing, error) {
	return listing{Sessions: d.List()}, nil
}

type keyArgs struct {
	Key string `json:"key" desc:"Alias or id"`
}

func (d Desk) describeTool(_ context.Context, _ *sdk.Session, args keyArgs) (Session, error) {
	return d.get(args.Key)
}

type aliasArgs struct {
	Alias string `json:"alias" min:"1" max:"100"`
}

type aliasSetArgs struct {
	keyArgs
	aliasArgs
}

type done struct {
	OK    bool   `json:"ok"`
	Alias string `json:"alias,omitempty"`
}

func (d Desk) aliasSetTool(_ context.Context, _ *sdk.Session, args aliasSetArgs) (done, error) {
	return done{OK: true, Alias: args.Alias}, d.with(args.Key, func(s *Session) error {
		if err := d.checkAlias(args.Alias, s); err != nil {
			return err
		}
		s.Alias = args.Alias
		return nil
	})
}

func (d Desk) aliasUnsetTool(_ context.Context, _ *sdk.Session, args aliasArgs) (done, error) {
	return done{OK: true}, d.with(args.Alias, func(s *Session) error {
		if s.Alias != args.Alias {
			return notFound(args.Alias)
		}
		s.Alias = ""
		return nil
	})
}

func (d Desk) closeTool(_ context.Context, _ *sdk.Session, args keyArgs) (done, error) {
	return done{OK: true}, d.with(args.Key, func(s *Session) error {
		d.remove(s)
		return nil
	})
}
