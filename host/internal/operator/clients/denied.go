package clients

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/sdk/glob"
)

// Denials are the rules by which a client's settings keep its own tools from files. They do not bind the tools of an
// MCP server, so lds must be given them.
type Denials struct {
	// Hide and Protect hold globs, for the flags of those names.
	Hide, Protect []string
	// Built are the patterns for dependencies and build output. People list those to save tokens, and programs need them.
	Built []string
	// Others are the rules that lds has no counterpart for, as the client writes them.
	Others []string
}

// Denials reads the client's rules for a scope. Those for all of the user's projects count in each project too.
func (c Client) Denials(scope Scope) (d Denials) {
	if c.denials != nil {
		c.denials(&d, Scope{})
		if !scope.IsUser() {
			c.denials(&d, scope)
		}
	}
	return d
}

const builtNames = `node_modules vendor dist build out target bin obj coverage .next .nuxt .cache .venv venv __pycache__
	.pyc .git .lock package-lock.json yarn.lock pnpm-lock.yaml Cargo.lock go.sum .log logs tmp .min.js .map`

// add puts a pattern in a list, unless lds cannot read it or programs need what it matches.
func (d *Denials) add(list *[]string, pattern string) {
	if glob.Check(pattern) != nil {
		list = &d.Others
	}
	if name := strings.Trim(pattern, "*/"); slices.Contains(strings.Fields(builtNames), name) {
		list = &d.Built
	}
	*list = append(*list, pattern)
}

// decode stores the value at key of a settings file in v. A file that cannot be read holds nothing.
func decode(path string, v any, key ...string) {
	text, _, _ := settings.Read(path)
	_ = settings.Decode(path, text, key, v)
}

// addClaudeRules reads one of Claude Code's settings files. A rule under "ask" counts as a denial, since lds's tools
// are approved as a whole.
func (d *Denials) addClaudeRules(path string) {
	var permissions struct{ Deny, Ask []string }
	decode(path, &permissions, "permissions")
	for _, rule := range append(permissions.Deny, permissions.Ask...) {
		tool, pattern, hasPattern := strings.Cut(strings.TrimSuffix(strings.TrimSpace(rule), ")"), "(")
		switch {
		case !hasPattern:
		case tool == "Read":
			d.add(&d.Hide, claudeGlob(pattern))
		case tool == "Edit" || tool == "Write" || tool == "NotebookEdit" || tool == "MultiEdit":
			d.add(&d.Protect, claudeGlob(pattern))
		case tool == "Bash" || tool == "PowerShell":
			d.Others = append(d.Others, rule)
		}
	}
	var sandbox struct{ DenyRead, DenyWrite []string }
	decode(path, &sandbox, "sandbox", "filesystem")
	for _, pattern := range sandbox.DenyRead {
		d.add(&d.Hide, filepath.Clean(pattern))
	}
	for _, pattern := range sandbox.DenyWrite {
		d.add(&d.Protect, filepath.Clean(pattern))
	}
}

// claudeGlob converts one of Claude Code's patterns. There // starts an absolute
// path, and / or ./ one in the project.
func claudeGlob(pattern string) string {
	pattern = strings.TrimSpace(pattern)
	if strings.HasPrefix(pattern, "//") {
		return pattern[1:]
	}
	return strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
}

// addIgnoreFile reads a file of a project that is in .gitignore's syntax. A line that lets a file back in is passed
// over, which leaves that file hidden.
func (d *Denials) addIgnoreFile(scope Scope, name string) {
	if scope.IsUser() {
		return
	}
	text, _, _ := settings.Read(filepath.Join(scope.Dir, name))
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '!' {
			d.add(&d.Hide, strings.TrimPrefix(line, "/"))
		}
	}
}

// addCodexRules reads the paths that the permission profile in use denies. A table holds paths below its key.
func (d *Denials) addCodexRules(path string) {
	var profile string
	var rules map[string]any
	decode(path, &profile, "default_permissions")
	decode(path, &rules, "permissions", profile, "filesystem")
	for _, top := range slices.Sorted(maps.Keys(rules)) {
		access := rules[top]
		below, isTable := access.(map[string]any)
		if !isTable {
			below = map[string]any{".": access}
		}
		if strings.HasPrefix(top, ":") {
			top = "." // a name for the project, or for a folder that lds does not open anyway
		}
		for _, name := range slices.Sorted(maps.Keys(below)) {
			access := below[name]
			if pattern := filepath.Join(top, name); pattern != "." && (access == "none" || access == "deny") {
				d.add(&d.Hide, pattern)
			}
		}
	}
}

// Notes says what becomes of the rules.
func (d Denials) Notes(client Client) (notes []string) {
	if len(d.Hide) > 0 {
		notes = append(notes, fmt.Sprintf("%s may not read %s, so lds hides that from its tools and from confined programs.",
			client.Title, strings.Join(d.Hide, ", ")))
	}
	if len(d.Protect) > 0 {
		notes = append(notes, fmt.Sprintf("%s may not change %s, so lds protects that.",
			client.Title, strings.Join(d.Protect, ", ")))
	}
	if len(d.Built) > 0 {
		notes = append(notes, "The rules for "+strings.Join(d.Built, ", ")+
			" are not carried over, since builds and tests need those files. Give --hide or --protect to add them.")
	}
	if len(d.Others) > 0 {
		notes = append(notes, "lds has no counterpart for "+strings.Join(d.Others, ", ")+
			". It confines every command instead, and asks before a push or a new host.")
	}
	return notes
}
