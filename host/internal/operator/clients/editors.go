package clients

import (
	"fmt"

	"github.com/lds/lds/host/internal/operator/settings"
)

// A cursorHook is a command that Cursor runs before the tools that Matcher names. Exit status 2 refuses the tool.
type cursorHook struct {
	Command    string `json:"command"`
	Matcher    string `json:"matcher"`
	FailClosed bool   `json:"failClosed"`
}

func cursor() Client {
	config := func(s Scope, name string) string { return s.file(".cursor/"+name, inHome("", ".cursor", name)) }
	return Client{
		Name:     "cursor",
		Title:    "Cursor",
		MaxTools: 40,
		SetupAdvice: "Cursor cannot turn its tools off, so a hook refuses Shell, Write, Grep and Delete. Read stays " +
			"on, since Cursor reads the descriptions of MCP tools with it. Approve the tools of lds yourself, in " +
			"the MCP allowlist of Cursor's settings: a file that did so would replace your list.",
		programs:      []string{"cursor"},
		userDir:       inHome("", ".cursor", ""),
		expandsFolder: true,
		servers:       func(s Scope) place { return place{config(s, "mcp.json"), []string{"mcpServers"}} },
		denials:       func(d *Denials, s Scope) { d.addIgnoreFile(s, ".cursorignore") },
		shellOff: func(s Scope, _ Entry) settings.File {
			hook := cursorHook{
				Command:    `sh -c "echo This tool is off. Use the tools of lds. >&2; exit 2"`,
				Matcher:    "^(Shell|Write|Grep|Delete)$",
				FailClosed: true,
			}
			return file(config(s, "hooks.json"), settings.Add(hook, "hooks", "preToolUse"), settings.Set(1, "version"))
		},
	}
}

const vscodeAgent = `---
description: Works through lds alone, with no terminal and no built-in file tools.
tools: ['%s/*']
---
Use the tools of lds for all work on this project.
`

func vscode() Client {
	return Client{
		Name:     "vscode",
		Title:    "VS Code",
		MaxTools: 128,
		SetupAdvice: "VS Code cannot turn its tools off for every chat. Select the agent \"lds\" in the chat view: " +
			"it has only the tools of lds. No file approves tools, so allow the server when VS Code asks.",
		ShellOffWhen:       " in chats with the agent \"lds\"",
		programs:           []string{"code"},
		userDir:            inConfigDir("Code"),
		typed:              true,
		expandsFolder:      true,
		registersInProject: true,
		servers: func(s Scope) place {
			return place{s.file(".vscode/mcp.json", inConfigDir("Code/User/mcp.json")), []string{"servers"}}
		},
		shellOff: func(s Scope, e Entry) settings.File {
			path := s.file(".github/agents/lds.agent.md", inConfigDir("Code/User/prompts/lds.agent.md"))
			return file(path, settings.Set(fmt.Sprintf(vscodeAgent, e.Name)))
		},
	}
}

func zed() Client {
	config := inHome("", ".config/zed", "settings.json")
	return Client{
		Name:  "zed",
		Title: "Zed",
		SetupAdvice: "New threads start in the profile \"lds\", which has only the tools of MCP servers. Zed approves " +
			"tools one by one, so it will ask about those of a plugin that you install later.",
		UserOnly:     "it reads its agent's profiles only from your own settings",
		ShellOffWhen: " in threads with the profile \"lds\"",
		programs:     []string{"zed", "zeditor"},
		userDir:      inHome("", ".config/zed", ""),
		servers:      func(Scope) place { return place{config, []string{"context_servers"}} },
		denials: func(d *Denials, _ Scope) {
			var private []string
			decode(config, &private, "private_files")
			for _, pattern := range private {
				d.add(&d.Hide, pattern)
			}
		},
		callLimit: settings.Set(600, "timeout"), // the most seconds that Zed takes
		shellOff: func(Scope, Entry) settings.File {
			return file(config, settings.Set("lds", "agent", "default_profile"))
		},
		others: func(_ Scope, e Entry) []settings.File {
			// A built-in tool that a profile does not name is off.
			edits := []settings.Edit{
				settings.Set(true, "agent", "profiles", "lds", "enable_all_context_servers"),
				settings.Set("lds", "agent", "profiles", "lds", "name"),
			}
			type permission struct {
				Default string `json:"default"`
			}
			for _, tool := range e.Tools {
				key := "mcp:" + e.Name + ":" + tool
				edits = append(edits, settings.Set(permission{"allow"}, "agent", "tool_permissions", "tools", key))
			}
			return []settings.File{file(config, edits...)}
		},
	}
}
