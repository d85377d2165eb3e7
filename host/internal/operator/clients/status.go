package clients

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
)

// A Status is what a client's settings say of lds.
type Status struct {
	// ListedIn is a file that lists lds among the client's servers, or empty if none does.
	ListedIn string
	// Name is the name of that entry.
	Name string
	// Command and Args are how the client launches lds.
	Command string
	Args    []string
	// ShellOffIn is a file that turns the client's own shell off, or empty if none does.
	ShellOffIn string
}

// Status reads the client's settings for a project, or only the user's if scope is the zero Scope.
// A file that cannot be read counts as empty.
func (c Client) Status(scope Scope) (status Status) {
	scopes := []Scope{{}}
	if !scope.IsUser() {
		scopes = []Scope{scope, {}}
	}
	var lists []place
	for _, s := range scopes {
		lists = append(lists, c.servers(s))
	}
	if c.sharedServers != "" && !scope.IsUser() {
		lists = append(lists, place{filepath.Join(scope.Dir, c.sharedServers), c.servers(Scope{}).key})
	}
	for _, list := range lists {
		if entry, ok := findLDS(list); ok {
			shellOffIn := c.shellOffIn(scopes, entry)
			return Status{
				ListedIn: list.path, Name: entry.Name, Command: entry.Command, Args: entry.Args, ShellOffIn: shellOffIn,
			}
		}
	}
	return Status{ShellOffIn: c.shellOffIn(scopes, Entry{Name: "lds"})}
}

// Lacks says what `lds setup` would add today to the entry in a scope, or returns "".
func (c Client) Lacks(scope Scope, status Status) string {
	if !c.Denials(scope).areIn(status.Args) {
		return "some of the files that its own tools are denied"
	}
	// The first file has the entry's command, arguments and PATH, which are the user's to choose.
	for _, f := range c.Setup(scope, Entry{Name: status.Name})[1:] {
		text, _, _ := settings.Read(f.Path)
		for _, edit := range f.Edits {
			if len(edit.Key) == 0 {
				continue // a whole file, which the user may have added to
			}
			held, present := settings.Holds(f.Path, text, edit)
			isOwnLimit := present && c.callLimit.Key != nil && edit.Key[len(edit.Key)-1] == c.callLimit.Key[0]
			if !held && !isOwnLimit {
				return "the setting " + strings.Join(edit.Key, ".") + " as it is written today"
			}
		}
	}
	return ""
}

// CommandIsGone reports whether the client would launch lds from a path where there is no program.
func (s Status) CommandIsGone() bool {
	if !filepath.IsAbs(s.Command) || HasVariable(s.Command) {
		return false // only the client knows where that leads
	}
	_, err := exec.LookPath(s.Command)
	return err != nil
}

// findLDS returns a server in the list that runs lds.
func findLDS(list place) (Entry, bool) {
	var servers map[string]struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	text, _, _ := settings.Read(list.path)
	_ = settings.Decode(list.path, text, list.key, &servers) // an entry of another shape leaves the rest readable
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if filepath.Base(servers[name].Command) == "lds" {
			return Entry{Name: name, Command: servers[name].Command, Args: servers[name].Args}, true
		}
	}
	return Entry{}, false
}

func (c Client) shellOffIn(scopes []Scope, e Entry) string {
	if c.shellOff == nil {
		return ""
	}
	var files []settings.File
	for _, s := range scopes {
		files = append(files, c.shellOff(s, e))
		if c.sharedSettings != "" && !s.IsUser() {
			files = append(files, file(filepath.Join(s.Dir, c.sharedSettings), c.shellOff(s, e).Edits...))
		}
	}
	for _, f := range files {
		text, _, _ := settings.Read(f.Path)
		held, present := settings.Holds(f.Path, text, f.Edits[0])
		if held {
			return f.Path
		}
		// Lists add up over the files, but a project's own value replaces the user's.
		if present && !f.Edits[0].IsItem {
			break
		}
	}
	return ""
}
