package sdk

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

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

// A Profile chooses which tools are listed, and whether results are JSON or text.
// A tool behaves the same in each.
type Profile string

const (
	// ProfileFull offers every tool.
	ProfileFull Profile = "full"
	// ProfileLean offers the tools that are marked Lean.
	ProfileLean Profile = "lean"
	// ProfileCode is made for a model: one tool for each job, and results as plain text.
	ProfileCode Profile = "code"
)

// NotInCodeProfile is a [Tool.Listed] function, for a tool whose job another
// tool does in the code profile.
func NotInCodeProfile(s Settings) bool { return s.Profile != ProfileCode }

// NotBesideAShell is a [Tool.Listed] function, for a tool whose job a command
// does. The code profile leaves it out where the agent may run any command.
func NotBesideAShell(s Settings) bool { return s.Profile != ProfileCode || !s.AnyCommand }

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
	// Isolated means that code which the agent could have written runs confined,
	// with the real .git read-only, or not at all. Package proc sees to it. It is false
	// only if the operator has turned confinement off.
	Isolated bool
	// Isolation then names the backend that the config asks for, or is "auto".
	Isolation string
	// AnyCommand means that the agent may run any command, as in a shell.
	AnyCommand bool
	// Profile is for Tool.Listed.
	Profile Profile
	// GatewaysBlocked is for Tool.Listed too, in a plugin that has a Gateway. It means that commands cannot reach that.
	GatewaysBlocked bool

	config []byte
}

// A Session is the setting of one call. Each call has its own copy.
type Session struct {
	Settings
	// ID and Root are empty when no session is active, which only a Rootless
	// tool sees. Root is absolute, with symlinks resolved.
	ID, Root string
	// Owner is the agent's name, across sessions and plugin restarts. It is safe
	// to use as a file name. OwnerStarted is when the agent began.
	Owner        string
	OwnerStarted time.Time
	// Project is the folder under which a person's grants to the agent are kept:
	// the main checkout of its first session's repository, or that session's root.
	Project string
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

	// Tool and Effect are those of the tool being called, and zero outside a call.
	Tool   string
	Effect Effect
	// Wrapper is the command that confines a program, in a call of an Exec tool. Only
	// a plugin that starts programs without package proc needs it; plugin.proto has its flags.
	Wrapper []string
	// ReadOnly means that the caller may use only tools whose effect is Read.
	ReadOnly bool

	// wire is the session as the host sent it, which requests to the host carry back.
	wire *pluginv1.Session
}

// HasTool reports whether the agent can call the named tool. Advice in a result should name no other.
// In a test, a command or a helper process, which gets no list of the tools, it reports true.
func (s *Session) HasTool(name string) bool {
	return len(s.wire.GetTools()) == 0 || slices.Contains(s.wire.GetTools(), name)
}

// EnvFiles returns the project's .env files that the host has found, and when it last searched. The time is zero
// outside a call of an Exec tool. The host masks their secret values in every result.
func (s *Session) EnvFiles() (paths []string, searched time.Time) {
	found := s.wire.GetEnvFiles()
	if found == nil {
		return nil, time.Time{}
	}
	for _, path := range found.GetPaths() {
		paths = append(paths, string(path))
	}
	return paths, time.Unix(0, found.GetSearchedNs())
}

// Encode returns the session for a helper process of the plugin, which reads it with
// [DecodeSession]. Of the user's config it has only the named tables, since others may hold secrets.
func (s *Session) Encode(tables ...ConfigTable) []byte {
	wire := proto.CloneOf(s.wire)
	wire.Settings.ConfigJson = s.ConfigText(tables...)
	wire.Wrapper, wire.Confinement, wire.EnvFiles, wire.Tools = nil, nil, nil, nil
	data, _ := proto.Marshal(wire)
	return data
}

// ConfigText returns the named tables of the user's config as a JSON object. It changes when they do.
func (s Settings) ConfigText(tables ...ConfigTable) []byte {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(s.config, &all) // no config at all is an empty one
	kept := map[string]json.RawMessage{}
	for _, table := range tables {
		if value, ok := all[table.tableName()]; ok {
			kept[table.tableName()] = value
		}
	}
	text, _ := json.Marshal(kept)
	return text
}

// Fingerprint returns a text that is the same for two sessions only if the operator's
// flags and config let their programs do the same. What a person has granted since is not part of it.
func (s Settings) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %s %s", s.Mode, s.Isolation, s.StateDir, s.config)))
}

// DecodeSession reads what [Session.Encode] returned. The process that has it can make no request of the host.
func DecodeSession(data []byte) (*Session, error) {
	var wire pluginv1.Session
	if err := proto.Unmarshal(data, &wire); err != nil {
		return nil, err
	}
	return sessionFromProto(&wire), nil
}

func sessionFromProto(s *pluginv1.Session) *Session {
	tool := ""
	if chain := s.GetCallChain(); len(chain) > 0 {
		tool = chain[len(chain)-1]
	}
	return &Session{
		Tool:            tool,
		OwnerStarted:    time.Unix(0, s.GetOwnerStartedNs()),
		Project:         cmp.Or(s.GetProject(), s.GetRoot()),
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
		AnyCommand:      s.GetAnyCommand() || mode == Yolo,
		Profile:         cmp.Or(Profile(s.GetProfile()), ProfileFull),
		GatewaysBlocked: s.GetGatewaysBlocked(),
		config:          s.GetConfigJson(),
	}
}
