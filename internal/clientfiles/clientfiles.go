// Package clientfiles names the files in which MCP clients keep their settings
// for one project. `lds setup` writes them in the main checkout, where git
// ignores them, and a new worktree gets copies so that they bind its agent too.
package clientfiles

// Paths are the files, relative to the project's root and separated by slashes.
var Paths = []string{
	".claude/settings.local.json",
	".codex/config.toml",
	".gemini/settings.json",
	".cursor/mcp.json",
	".cursor/hooks.json",
	".vscode/mcp.json",
	".github/agents/lds.agent.md",
}
