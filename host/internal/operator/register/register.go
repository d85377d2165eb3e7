// Package register enters lds in the settings of MCP clients.
package register

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// An Entry says how a client is to launch lds.
type Entry struct {
	Name, Command string
	Args          []string
	// Path is the value of PATH, as some clients pass on very little of theirs.
	Path string
}

// A Client is a program that launches MCP servers.
type Client struct {
	Name string
	// File is where it keeps them.
	File string
	// Advice is worth knowing when registering with it.
	Advice string

	// edit returns the text of File with an entry added.
	edit func(text []byte, e Entry) ([]byte, error)
	// command, if set, gives the client's own way to add an entry.
	command func(Entry) []string
	// commandOnly means that the client rewrites File as it runs.
	commandOnly bool
}

// Clients returns the clients that lds knows.
func Clients() []Client {
	settings, _ := os.UserConfigDir()
	codexHome := "~/.codex"
	if dir := os.Getenv("CODEX_HOME"); dir != "" {
		codexHome = dir
	}
	return []Client{
		{
			Name:        "claude-code",
			File:        "~/.claude.json",
			edit:        inJSON("mcpServers", false),
			commandOnly: true,
			command: func(e Entry) []string {
				return append(
					[]string{"claude", "mcp", "add", "--scope", "user", e.Name, "--env", "PATH=" + e.Path, "--", e.Command},
					e.Args...)
			},
		},
		{
			Name:   "claude-desktop",
			File:   filepath.Join(settings, "Claude/claude_desktop_config.json"),
			edit:   inJSON("mcpServers", false),
			Advice: "It launches lds in no project, so pass --root unless the agent is to choose one. Restart it afterwards.",
		},
		{
			Name:   "cursor",
			File:   "~/.cursor/mcp.json",
			edit:   inJSON("mcpServers", false),
			Advice: "It may take only 40 tools; --profile lean stays within that.",
		},
		{Name: "vscode", File: ".vscode/mcp.json", edit: inJSON("servers", true)},
		{Name: "zed", File: "~/.config/zed/settings.json", edit: inJSON("context_servers", false)},
		{Name: "codex", File: filepath.Join(codexHome, "config.toml"), edit: inTOML, command: func(e Entry) []string {
			return append([]string{"codex", "mcp", "add", e.Name, "--env", "PATH=" + e.Path, "--", e.Command}, e.Args...)
		}, Advice: "It passes on few variables: name GH_TOKEN or SSH_AUTH_SOCK in the entry's env_vars if you need them."},
		{Name: "gemini", File: "~/.gemini/settings.json", edit: inJSON("mcpServers", false), command: func(e Entry) []string {
			return append(
				[]string{"gemini", "mcp", "add", "--scope", "user", "--env", "PATH=" + e.Path, e.Name, e.Command, "--"},
				e.Args...)
		}},
	}
}

// Text returns the entry as it would stand alone in the client's File.
func (c Client) Text(e Entry) ([]byte, error) { return c.edit(nil, e) }

// Write adds or updates the entry, and tells out of it. It runs the client's
// own command if that is installed, and otherwise changes nothing else in File.
func (c Client) Write(ctx context.Context, e Entry, out io.Writer) error {
	if c.command != nil {
		argv := c.command(e)
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = out, out
		if cmd.Err == nil || c.commandOnly {
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s: %w", strings.Join(argv[:3], " "), err)
			}
			return nil
		}
	}
	path := roots.Real(roots.Abs("", c.File))
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text, err = c.edit(text, e); err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	if err := store.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Added %q to %s.\n", e.Name, path)
	return err
}

// PathFor returns a PATH for an entry, and those of programs that are not on
// it. It has the absolute folders of the present PATH, where a project's own
// compilers are, and any of Homebrew's that a program needs.
func PathFor(programs []string) (path string, missing []string) {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, program := range programs {
		candidates := slices.Concat(
			dirs,
			[]string{"/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin"},
		)
		i := slices.IndexFunc(candidates, func(dir string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err == nil
		})
		if i < 0 {
			missing = append(missing, program)
		} else if i >= len(dirs) {
			dirs = append(dirs, candidates[i])
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator)), missing
}
