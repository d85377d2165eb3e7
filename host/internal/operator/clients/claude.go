package clients

import (
	"path/filepath"
	"slices"

	"github.com/lds/lds/host/internal/operator/settings"
)

// claudeTools are the tools of Claude Code, beside Bash, that run programs or touch files.
// It offers Glob and Grep only once Bash is denied.
var claudeTools = []string{
	"PowerShell", "Monitor", "Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep", "EnterWorktree",
}

func claudeCode() Client {
	const homeVariable = "CLAUDE_CONFIG_DIR"
	permissions := func(s Scope) string {
		return s.file(".claude/settings.local.json", inHome(homeVariable, ".claude", "settings.json"))
	}
	return Client{
		Name:        "claude-code",
		Title:       "Claude Code",
		SetupAdvice: "Restart Claude Code if it is running.",
		programs:    []string{"claude"},
		userDir:     inHome(homeVariable, ".claude", ""),
		servers: func(s Scope) place {
			path := inHome(homeVariable, "", ".claude.json")
			if s.IsUser() {
				return place{path, []string{"mcpServers"}}
			}
			return place{path, []string{"projects", s.Repository, "mcpServers"}}
		},
		shellOff: func(s Scope, _ Entry) settings.File {
			return file(permissions(s), settings.Add("Bash", "permissions", "deny"))
		},
		others: func(s Scope, e Entry) []settings.File {
			return []settings.File{
				file(permissions(s), addAll(claudeTools, "permissions", "deny")...),
				file(permissions(s), settings.Add("mcp__"+e.Name, "permissions", "allow")),
			}
		},
		denials: func(d *Denials, s Scope) {
			d.addClaudeRules(permissions(s))
			if !s.IsUser() {
				d.addClaudeRules(filepath.Join(s.Dir, ".claude/settings.json"))
			}
		},
		callLimit:        settings.Set(longestCall*1000, "timeout"),
		sharedServers:    ".mcp.json",
		sharedSettings:   ".claude/settings.json",
		rewritesSettings: true,
		addCommand: func(e Entry) []string {
			command := []string{"claude", "mcp", "add", "--scope", "user", e.Name, "--env", "PATH=" + e.Path}
			return slices.Concat(command, []string{"--", e.Command}, e.Args)
		},
	}
}

func claudeDesktop() Client {
	const advice = "It launches lds in no project, so pass --root unless the agent is to choose one. " +
		"Restart it afterwards."
	return Client{
		Name:           "claude-desktop",
		Title:          "Claude Desktop",
		RegisterAdvice: advice,
		SetupAdvice: advice + " No file approves tools in it, so choose \"Always allow\" when it asks. " +
			"Its chat has no shell. Its Code tab has, and obeys `lds setup claude-code`.",
		UserOnly: "it has one list of servers",
		userDir:  inConfigDir("Claude"),
		servers: func(Scope) place {
			return place{inConfigDir("Claude/claude_desktop_config.json"), []string{"mcpServers"}}
		},
	}
}
