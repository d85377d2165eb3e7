package sdk

import "context"

// A Plugin is a capability for lds. Only Name is required.
//
// The host caches what a plugin offers. The fixed parts of the offer may
// depend on the [Settings] and on the variables in Env, and on nothing else.
type Plugin struct {
	// Name is the NAME of lds-plugin-NAME.
	Name string
	// Version defaults to the version of the main module.
	Version string
	// Instructions is a line or two that tells the model how the tools fit together.
	Instructions string
	// InstructionsFor replaces Instructions, when the tools depend on the settings.
	InstructionsFor func(Settings) string

	Tools     []Tool
	Resources []Resource
	Commands  []Command

	// Config lists the tables of config.toml that the plugin reads.
	Config []ConfigTable
	// Programs lists the outside programs that it runs, for diagnostics.
	Programs []Program
	// Env names the environment variables that change what it offers.
	Env []string
	// Reserved returns folders that no tool of any plugin may write.
	Reserved func(Settings) []string

	// ProjectTools returns the tools that depend on the project. It is called
	// when the host needs the list, with or without a root, and again to find
	// the tool on each call of one of them.
	ProjectTools func(context.Context, *Session) (ProjectTools, error)
	// Inspect contributes to session_info, session_doctor and lds doctor. It
	// must not write anything.
	Inspect func(context.Context, *Session) Inspection
	// OwnerEnded is called when an agent has gone for good while the host lives
	// on. End the programs that the plugin keeps running for that agent.
	OwnerEnded func(ctx context.Context, owner string)
	// Recorder is set by the one plugin that keeps the undo history.
	Recorder Recorder
	// Checker is set by the one plugin that knows a project's checks.
	Checker Checker
	// GitLender is set by the one plugin that lets confined runs write to git.
	GitLender GitLender
	// Confine is set by the one plugin that confines programs. Its error says
	// how to make confinement work.
	Confine func(context.Context, *Session) (Confinement, error)
	// BlocksGateways, beside Confine, reports whether confined code can connect to no Gateway on this machine.
	BlocksGateways func(Settings) bool
	// Gateway lets an agent's confined shell use a service whose credentials it
	// must not see. It is called before each call that runs code. dir is an empty
	// folder at first, and the same for each call of one agent. Its path is short.
	// The code can read it, and connect to the Unix sockets in it. Gateway returns
	// the variables that lead there, as NAME=value or as the NAME of one of the
	// user's; none may hold a secret. If it returns none, the folder is not shown.
	Gateway func(ctx context.Context, s *Session, dir string) (variables []string, err error)
}

// ProjectTools is a list of tools, and what it was made from.
type ProjectTools struct {
	Tools []Tool
	// Files holds the absolute paths that the list rests on, present or not.
	// The host keeps the list, across restarts too, until one of them changes;
	// then it asks again and tells the client. A folder changes when its
	// entries do.
	Files []string
	// Volatile says that the list rests on more than Files, so each host must
	// ask for itself. Report later changes with [ToolsChanged].
	Volatile bool
	// Problems says why tools are missing. The host logs them.
	Problems []string
}

// A Resource is a text that clients can read by its URI.
type Resource struct {
	URI         string
	Name        string
	Description string
	MIMEType    string
	// Read returns the text. The session may have no root.
	Read func(context.Context, *Session) (string, error)
}

// A Program is an outside program, found on PATH, that a plugin runs.
type Program struct {
	Name string
	// Hint says how to install it.
	Hint string
	// Optional means that the plugin is still useful without it.
	Optional bool
	// MinVersion is the oldest version that works, such as "2.34". If
	// `NAME --version` prints an older one, lds doctor and each failed call say so.
	MinVersion string
}

// An Inspection is a plugin's report on a session.
type Inspection struct {
	// Info holds lines for session_info.
	Info   []string
	Checks []Check
}

// A Check is one finding of an inspection.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Evidence says what was found and, for a fault, how to fix it.
	Evidence string `json:"evidence"`
}

// Status grades a Check.
type Status string

// The grades, from best to worst.
const (
	StatusOK   Status = "ok"
	StatusWarn Status = "warn"
	StatusFail Status = "fail"
)
