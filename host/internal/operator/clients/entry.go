package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
)

// workspaceFolder is what some editors replace by the folder that is open.
const workspaceFolder = "${workspaceFolder}"

// An Entry says how a client is to launch lds.
type Entry struct {
	Name, Command string
	Args          []string
	// Path is the value of PATH, as some clients pass on very little of theirs.
	Path string
	// Tools are the names of the tools that lds then offers.
	Tools []string
}

// NamesRoot reports whether the entry has --root.
func (e Entry) NamesRoot() bool {
	return slices.ContainsFunc(e.Args, func(arg string) bool { return strings.HasPrefix(arg, "--root=") })
}

// HasVariable reports whether a path holds a variable, such as ${workspaceFolder}, for the client to replace.
func HasVariable(path string) bool { return strings.Contains(path, "${") }

// server returns the edits that list the entry among the client's servers.
func (c Client) server(scope Scope, e Entry) settings.File {
	at := c.servers(scope)
	set := func(value any, key ...string) settings.Edit {
		return settings.Set(value, slices.Concat(at.key, []string{e.Name}, key)...)
	}
	edits := []settings.Edit{set(e.Command, "command"), set(e.Args, "args"), set(e.Path, "env", "PATH")}
	if c.typed {
		edits = slices.Insert(edits, 0, set("stdio", "type"))
	}
	return file(at.path, edits...)
}

// PathFor returns a PATH for an entry, and those of programs that are not on it. It has the absolute folders of
// the present PATH, where a project's own compilers are, and any of Homebrew's that a program needs.
func PathFor(programs []string) (path string, missing []string) {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	usual := []string{"/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin"}
	for _, program := range programs {
		candidates := slices.Concat(dirs, usual)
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
