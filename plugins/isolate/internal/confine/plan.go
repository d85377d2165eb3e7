package confine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// An access is what confined code may do with a path and all below it.
type access int

const (
	read access = iota
	write
	// pinned is write, for a folder that must not be renamed: it holds
	// something that may not be changed.
	pinned
	hidden
	// private is hidden, for a folder that the code may have its own copy of.
	private
	// passage is hidden, for a folder that is shown empty on the way to one that is open.
	passage
)

func (a access) hides() bool { return a >= hidden }

func (a access) writable() bool { return a == write || a == pinned }

// A rule sets the access to a path that exists and holds no link.
type rule struct {
	path   string
	access access
	dir    bool
	// source, if set, is what the code sees at path, which then need not exist. Only mounts can do that.
	source string
	// ambient marks a rule about the host's system, which a container does not see.
	ambient bool
	// vital marks credentials and lds's own files. No backend may leave those writable.
	vital bool
}

// A plan is one run, in terms that every backend knows.
type plan struct {
	argv []string
	dir  string
	// top is the workspace that the code may write, and worktrees are the other checkouts in it.
	top       string
	worktrees []string
	// keeper, if set, has the temp folder and the loopback that the agent's runs share.
	keeper *keeper.Address
	// kept is the sandbox that an earlier run has left for this one.
	kept *keptSandbox
	// stdout and stderr are where the code prints.
	stdout, stderr *os.File
	// rules are sorted with a folder before what it holds. The deepest that
	// covers a path decides, and a path that none covers can be read.
	rules   []rule
	network bool
	// hasHosts means that the code may reach some host through the proxy.
	hasHosts bool
	// env is the part of the wrapper's environment that the code gets. set is what lds adds, and asked what the plugin
	// does. Those two must not reach a program that is not yet confined.
	env, set, asked []string
	// firstOnPath are folders of programs that a plugin lends to the code.
	firstOnPath []string
	// javaOptions are for the JVMs of Maven and Gradle.
	javaOptions []string
	home        *home.Home
	// program is where the code sees this program.
	program string
	// terminal means that the wrapper's streams are a terminal, which the code gets as it is.
	terminal bool
	// ownProcesses keeps the run from the processes of the agent's others.
	ownProcesses bool
	// fixedFolders are those in which the backend lets the code add, remove and rename nothing.
	fixedFolders []string
	// gateways are the folders outside in which the code may connect to sockets.
	gateways []string
	// noSockets means that the backend could give the code no network at all.
	noSockets bool
	// hasClient means that the agent's client was started in the workspace.
	hasClient bool
	// hasEnded is set when nothing of the run is left.
	hasEnded atomic.Bool
	// stop ends the run.
	stop context.CancelCauseFunc
	// began is told the id of the backend's process.
	began func(pid int)
	// lingers, if set, lets what the command leaves running go on. It is told the command's exit status then.
	lingers func(status int)
}

// ruleFor returns the rule that decides path.
func (p *plan) ruleFor(path string) rule {
	for _, r := range slices.Backward(p.rules) {
		if roots.Within(r.path, path) {
			return r
		}
	}
	return rule{path: "/"}
}

// workspace returns the folder that code started in dir may write: the
// session's root, or another checkout of its repository. It is "" without a session.
func workspace(s *sdk.Session, dir string) (string, error) {
	if repo, ok := roots.FindCheckout(s.Root); ok {
		if other, ok := repo.Holding(dir); ok && other.Path != repo.Path {
			return other.Path, claims.CheckWrite(s, other.Path)
		}
	}
	return s.Root, claims.CheckWrite(s, s.Root)
}

// enclosing returns the deepest of the sorted rules that is for a folder above path.
func enclosing(rules []rule, path string) (rule, bool) {
	for _, r := range slices.Backward(rules) {
		if r.path != path && roots.Within(r.path, path) {
			return r, true
		}
	}
	return rule{}, false
}

// stubFor returns what a program may read in place of a hidden file, and find valid.
func stubFor(path string) string {
	return map[string]string{".json": "{}\n", ".xml": "<settings/>\n"}[filepath.Ext(path)]
}
