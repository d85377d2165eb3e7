// Package protocol holds what the host and a plugin must agree on beside the
// messages in package pluginv1. A plugin uses it for [BuildVersion] and
// [IsName]. The rest is for the host, and for an sdk in another language.
package protocol

import (
	"runtime/debug"
	"strings"
)

const (
	// Version is the protocol's major version, agreed in the handshake.
	Version = 1
	// BinaryPrefix begins the file name of every plugin.
	BinaryPrefix = "lds-plugin-"
	// CommandArg is the first argument of a plugin that is run for a CLI command.
	CommandArg = "command"
	// SessionEnv carries the Session to a CLI command.
	SessionEnv = "LDS_SESSION"
	// SetPrefix goes before a name in a wrapper's environment, to set that variable for the confined code alone.
	SetPrefix = "LDS_SET_"
	// MaxMessage is the largest request that a plugin must accept, in bytes.
	MaxMessage = 128 << 20
	// Window is the flow-control window that both sides use, in bytes.
	Window = 4 << 20
)

// IsName reports whether s can name a tool, a plugin or an owner.
func IsName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= 64 && strings.Trim(s, allowed) == ""
}

// buildVersion is set by the linker in release archives.
var buildVersion string

// BuildVersion returns the running binary's version, or "dev" if it has none.
func BuildVersion() string {
	if buildVersion != "" {
		return buildVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
