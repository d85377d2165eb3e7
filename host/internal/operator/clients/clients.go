// Package clients knows the MCP clients: where each keeps its settings, and which settings give it lds in place of
// its own tools.
//
// Those settings let a call take an hour in Claude Code, Codex and Gemini CLI, and ten minutes in Zed. They have
// Codex wait for lds to start, and show its questions.
//
// `lds setup` and `lds register` warn of more tools than the client takes: 40 in Cursor, and 128 in VS Code.
package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/sdk/roots"
)

// longestCall is how long a client is told to wait for a call, in seconds.
const longestCall = 3600

// A Client is a program that launches MCP servers.
type Client struct {
	// Name is what the user types, and Title what the client calls itself.
	Name, Title string
	// MaxTools is the most tools that it takes over all its servers, or 0 if it has no such limit.
	MaxTools int
	// RegisterAdvice is worth knowing after `lds register`, and SetupAdvice after `lds setup`.
	RegisterAdvice, SetupAdvice string
	// ShellOffWhen, if set, ends the sentence "its shell is off" with what the user must do for that to hold.
	ShellOffWhen string
	// UserOnly, if set, says why it cannot be set up for one project alone.
	UserOnly string

	// programs and userDir show that it is installed.
	programs []string
	userDir  string
	// servers returns the file and key under which it lists its servers in a scope.
	servers func(Scope) place
	// shellOff returns the setting that turns its shell off in a scope. It is nil for a client with no shell.
	shellOff func(Scope, Entry) settings.File
	// others returns whatever else `lds setup` sets.
	others func(Scope, Entry) []settings.File
	// denials reads the rules of one scope that keep its own tools from files.
	denials func(*Denials, Scope)
	// callLimit is the setting of a server's entry that lets a call take long, as one that waits for a person does.
	callLimit settings.Edit
	// sharedServers and sharedSettings are files in a project that lds reads, and leaves to the team to write.
	sharedServers, sharedSettings string
	// typed means that a server's entry must state its type.
	typed bool
	// expandsFolder means that it replaces ${workspaceFolder} in a server's arguments.
	expandsFolder bool

	// addCommand, if set, gives the client's own way to add an entry.
	addCommand func(Entry) []string
	// registersInProject means that `lds register` writes in the working directory.
	registersInProject bool
	// rewritesSettings means that it rewrites its list of servers as it runs.
	rewritesSettings bool
}

// A place is a key in a settings file.
type place struct {
	path string
	key  []string
}

// A Scope says where settings apply. The zero Scope is all of the user's projects.
type Scope struct {
	// Dir is the project's folder in one of its checkouts.
	Dir string
	// Repository is the top of the project's main checkout, or Dir outside git. Clients know a project by it.
	Repository string
}

// IsUser reports whether the scope is all of the user's projects.
func (s Scope) IsUser() bool { return s.Dir == "" }

// file returns the path of a settings file, which is inProject from the project's folder, or else forUser.
func (s Scope) file(inProject, forUser string) string {
	if s.IsUser() {
		return forUser
	}
	return filepath.Join(s.Dir, inProject)
}

// ScopeOf returns the Scope of the project at root, or the zero Scope if root is empty.
func ScopeOf(root string) Scope {
	scope := Scope{Dir: root, Repository: root}
	if checkout, ok := roots.FindCheckout(root); ok && root != "" {
		scope.Repository = checkout.All()[0].Path
	}
	return scope
}

// ProjectScopes returns a Scope for each checkout that has the folder root, that of the main checkout first.
func ProjectScopes(root string) []Scope {
	checkout, ok := roots.FindCheckout(root)
	if !ok {
		return []Scope{{Dir: root, Repository: root}}
	}
	all := checkout.All()
	var scopes []Scope
	for _, other := range all {
		dir := filepath.Join(other.Path, strings.TrimPrefix(root, checkout.Path))
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			scopes = append(scopes, Scope{Dir: dir, Repository: all[0].Path})
		}
	}
	return scopes
}

// All returns the clients that lds knows.
func All() []Client {
	return []Client{claudeCode(), claudeDesktop(), cursor(), vscode(), zed(), codex(), gemini()}
}

// Names returns the names of All.
func Names() (names []string) {
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client that words name, such as "claude-code" or "Claude", "Code".
func Find(words []string) (Client, error) {
	i := slices.Index(Names(), strings.ToLower(strings.Join(words, "-")))
	if i < 0 {
		return Client{}, fmt.Errorf("name one of these clients: %s", strings.Join(Names(), ", "))
	}
	return All()[i], nil
}

// Installed reports whether the client's program is on PATH, or it has a folder of settings.
func (c Client) Installed() bool {
	if _, err := os.Stat(c.userDir); err == nil {
		return true
	}
	return slices.ContainsFunc(c.programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

// Setup returns the settings that give the client lds in place of its own tools. A path may come more than once.
func (c Client) Setup(scope Scope, e Entry) []settings.File {
	if c.expandsFolder && !scope.IsUser() && !e.NamesRoot() {
		e.Args = append(slices.Clone(e.Args), "--root="+workspaceFolder)
	}
	files := []settings.File{c.server(scope, e)}
	if limit := c.callLimit; limit.Key != nil {
		at := c.servers(scope)
		limit.Key = slices.Concat(at.key, []string{e.Name}, limit.Key)
		files = append(files, file(at.path, limit))
	}
	if c.shellOff != nil {
		files = append(files, c.shellOff(scope, e))
	}
	if c.others != nil {
		files = append(files, c.others(scope, e)...)
	}
	return files
}

// HasShell reports whether the client has a shell of its own.
func (c Client) HasShell() bool { return c.shellOff != nil }

// ToolWarning says what to do if the client takes fewer than count tools, and is otherwise empty.
func (c Client) ToolWarning(count int) string {
	if c.MaxTools == 0 || count <= c.MaxTools {
		return ""
	}
	return fmt.Sprintf("lds will offer %d tools, and %s may take only %d over all its servers. "+
		"Narrow them with --profile lean, --plugins or --exclude-tools.", count, c.Title, c.MaxTools)
}

func file(path string, edits ...settings.Edit) settings.File {
	return settings.File{Path: path, Edits: edits}
}

// addAll returns an edit for each item of the list at key.
func addAll(items []string, key ...string) (edits []settings.Edit) {
	for _, item := range items {
		edits = append(edits, settings.Add(item, key...))
	}
	return edits
}

// inHome returns a path in the folder that variable names, or else in the folder fallback of the home folder.
func inHome(variable, fallback, name string) string {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Join(roots.Abs("", dir), name)
	}
	return filepath.Join(roots.Abs("", "~"), fallback, name)
}

// inConfigDir returns a path in the system's folder for settings.
func inConfigDir(name string) string {
	dir, _ := os.UserConfigDir() // lds does not start without a home folder
	return filepath.Join(dir, name)
}
