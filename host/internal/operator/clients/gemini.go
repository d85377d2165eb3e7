package clients

import (
	"slices"

	"github.com/lds/lds/host/internal/operator/settings"
)

// geminiTools are the tools of Gemini CLI that touch files. Excluding read_file or write_file by that name would
// also remove the tools of lds that share it, so those two go by the names of their classes.
var geminiTools = []string{
	"ReadFileTool", "WriteFileTool", "replace", "glob", "grep_search", "list_directory", "read_many_files",
}

func gemini() Client {
	config := func(s Scope) string {
		return s.file(".gemini/settings.json", inHome("GEMINI_CLI_HOME", "", ".gemini/settings.json"))
	}
	return Client{
		Name:        "gemini",
		Title:       "Gemini CLI",
		SetupAdvice: "Gemini CLI reads a project's settings, and starts servers, only in a folder that you trust.",
		programs:    []string{"gemini"},
		userDir:     inHome("GEMINI_CLI_HOME", "", ".gemini"),
		servers:     func(s Scope) place { return place{config(s), []string{"mcpServers"}} },
		shellOff: func(s Scope, _ Entry) settings.File {
			return file(config(s), settings.Add("run_shell_command", "tools", "exclude"))
		},
		others: func(s Scope, e Entry) []settings.File {
			return []settings.File{
				file(config(s), addAll(geminiTools, "tools", "exclude")...),
				file(config(s),
					settings.Set(true, "mcpServers", e.Name, "trust"),
					// Without this, a run with no terminal drops every tool that is named write_file.
					settings.Add("write_file", "tools", "confirmationRequired")),
			}
		},
		denials:   func(d *Denials, s Scope) { d.addIgnoreFile(s, ".geminiignore") },
		callLimit: settings.Set(longestCall*1000, "timeout"),
		addCommand: func(e Entry) []string {
			command := []string{"gemini", "mcp", "add", "--scope", "user", "--env", "PATH=" + e.Path}
			return slices.Concat(command, []string{e.Name, e.Command, "--"}, e.Args)
		},
	}
}
