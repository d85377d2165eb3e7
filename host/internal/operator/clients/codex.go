package clients

import (
	"slices"

	"github.com/lds/lds/host/internal/operator/settings"
)

// codexVariables are what lds needs, and Codex passes on only by name: where lds keeps its files, and how git
// and gh log in.
var codexVariables = []string{
	"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "LDS_PLUGIN_PATH",
	"SSH_AUTH_SOCK", "GH_TOKEN",
}

// codexPolicy lets an MCP server ask the person. It refuses, unasked, whatever would leave Codex's own sandbox.
var codexPolicy = map[string]map[string]bool{
	"granular": {"sandbox_approval": false, "rules": false, "mcp_elicitations": true},
}

func codex() Client {
	userConfig := inHome("CODEX_HOME", ".codex", "config.toml")
	config := func(s Scope) string { return s.file(".codex/config.toml", userConfig) }
	return Client{
		Name:  "codex",
		Title: "Codex",
		RegisterAdvice: "It passes on few variables: " +
			"name GH_TOKEN or SSH_AUTH_SOCK in the entry's env_vars if you need them.",
		SetupAdvice: "Codex cannot turn its apply_patch off. The model still sees it, and the read-only sandbox " +
			"refuses every use.",
		programs: []string{"codex"},
		userDir:  inHome("CODEX_HOME", ".codex", ""),
		servers:  func(s Scope) place { return place{config(s), []string{"mcp_servers"}} },
		shellOff: func(s Scope, _ Entry) settings.File {
			return file(config(s), settings.Set(false, "features", "shell_tool"))
		},
		others: func(s Scope, e Entry) []settings.File {
			files := []settings.File{
				file(config(s),
					settings.Set(false, "features", "view_image"),
					settings.Set("read-only", "sandbox_mode"),
					settings.Set(codexPolicy, "approval_policy"),
					// Codex gives an optional server about a second to start, and then goes on without it.
					settings.Set(true, "mcp_servers", e.Name, "required"),
					settings.Set("approve", "mcp_servers", e.Name, "default_tools_approval_mode")),
				file(config(s), addAll(codexVariables, "mcp_servers", e.Name, "env_vars")...),
			}
			if s.IsUser() {
				return files
			}
			// Codex reads a project's settings only if the user trusts the project.
			return append(files, file(userConfig, settings.Set("trusted", "projects", s.Repository, "trust_level")))
		},
		denials:   func(d *Denials, s Scope) { d.addCodexRules(config(s)) },
		callLimit: settings.Set(longestCall, "tool_timeout_sec"),
		addCommand: func(e Entry) []string {
			return slices.Concat([]string{"codex", "mcp", "add", e.Name, "--env", "PATH=" + e.Path, "--", e.Command}, e.Args)
		},
	}
}
