package sdk

import (
	"cmp"
	"time"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Mode says how far the operator trusts the agent.
type Mode string

const (
	// Strict means that the agent must not be able to grant itself more: no
	// tool runs a program of its choosing beyond AllowedCommands, or changes a
	// file that decides what may run.
	Strict Mode = "strict"
	// Yolo lifts both rules.
	Yolo Mode = "yolo"
)

// A Profile is a set of tools and defaults.
type Profile string

const (
	// ProfileFull offers every tool.
	ProfileFull Profile = "full"
	// ProfileLean offers the tools that are marked Lean.
	ProfileLean Profile = "lean"
	// ProfileCode is made for a model: one tool for each job, and results as
	// plain text. A default that would break programs written for the other
	// profiles belongs in this one alone.
	ProfileCode Profile = "code"
)

// NotInCodeProfile is a [Tool.Listed] function, for a tool whose job another
// tool does in the code profile.
func NotInCodeProfile(s Settings) bool { return s.Profile != ProfileCode }

// Settings are what the operator decided, for every session alike.
type Settings struct {
	Mode Mode
	// AllowedCommands names the programs that the agent may run in strict mode.
	AllowedCommands []string
	// ConfigPath is where the user's config.toml belongs. Read it with a [Table].
	ConfigPath string
	// StateDir and CacheDir are lds's own folders, which may not exist yet.
	// A plugin keeps its files in a folder of its name inside them.
	StateDir, CacheDir string
	// HostPath is the lds binary.
	HostPath string
	// Isolated means that the operator asked for OS isolation: code that the
	// agent could have written runs confined or not at all. Package proc sees to it.
	Isolated bool
	// Isolation then names the backend, or is "unavailable". GuardsGit says that
	// the backend keeps .git and the protected files read-only.
	Isolation string
	GuardsGit bool
	// IsolationNote says why a better backend was passed over, if one was.
	IsolationNote string
	// Profile is the set of tools and defaults that the operator chose.
	Profile Profile

	config []byte
}

// A Session is the setting of one call. Each call has its own copy.
type Session struct {
	Settings
	// ID and Root are empty when no session is active, which only a Rootless
	// tool sees. Root is absolute, with symlinks resolved.
	ID, Root string
	// Owner identifies the agent, across sessions and plugin restarts. It is
	// safe to use as a file name.
	Owner string
	// Timeout bounds a call, and MaxOutput its result, in bytes.
	Timeout   time.Duration
	MaxOutput int
	// GlobalRecipeDir is the folder given to session_start under that name.
	GlobalRecipeDir string

	// LaunchRoot, AllowedRoots and ReservedDirs are the operator's grant, which
	// package roots interprets.
	LaunchRoot   string
	AllowedRoots []string
	ReservedDirs []string

	// Effect is that of the tool being called, and zero outside a call.
	Effect Effect
	// Wrapper is the command that confines a program, if Isolated. Only a plugin
	// that starts programs without package proc needs it; plugin.proto has its flags.
	Wrapper []string
	// ReadOnly means that the caller may use only tools whose effect is Read.
	ReadOnly bool

	// wire is the session as the host sent it, which requests to the host carry back.
	wire *pluginv1.Session
}

// SessionFromProto converts a session from its form on the wire.
//
// Deprecated: Only the host needs this. It keeps working.
func SessionFromProto(s *pluginv1.Session) *Session {
	return &Session{
		Settings:        settingsFromProto(s.GetSettings()),
		ID:              s.GetId(),
		Root:            s.GetRoot(),
		Owner:           s.GetOwner(),
		Timeout:         time.Duration(s.GetTimeoutMs()) * time.Millisecond,
		MaxOutput:       int(s.GetMaxOutput()),
		GlobalRecipeDir: s.GetGlobalRecipeDir(),
		LaunchRoot:      s.GetLaunchRoot(),
		AllowedRoots:    s.GetAllowedRoots(),
		ReservedDirs:    s.GetReservedDirs(),
		Wrapper:         s.GetWrapper(),
		ReadOnly:        s.GetReadOnly(),
		wire:            s,
	}
}

func settingsFromProto(s *pluginv1.Settings) Settings {
	mode := Strict
	if Mode(s.GetMode()) == Yolo {
		mode = Yolo
	}
	return Settings{
		Mode:            mode,
		AllowedCommands: s.GetAllowedCommands(),
		ConfigPath:      s.GetConfigPath(),
		StateDir:        s.GetStateDir(),
		CacheDir:        s.GetCacheDir(),
		HostPath:        s.GetHostPath(),
		Isolated:        s.GetIsolation() != "",
		Isolation:       s.GetIsolation(),
		GuardsGit:       s.GetGuardsGit(),
		IsolationNote:   s.GetIsolationNote(),
		Profile:         cmp.Or(Profile(s.GetProfile()), ProfileFull),
		config:          s.GetConfigJson(),
	}
}
