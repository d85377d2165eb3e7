package confine

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/survey"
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
)

func (a access) writable() bool { return a == write || a == pinned }

// A rule sets the access to a path that exists and holds no link.
type rule struct {
	path   string
	access access
	dir    bool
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
	// stdout and stderr are where the code prints.
	stdout, stderr *os.File
	// rules are sorted with a folder before what it holds. The deepest that
	// covers a path decides, and a path that none covers can be read.
	rules   []rule
	network bool
	// env is the part of the wrapper's environment that the code gets. set is
	// what the plugin adds, which must not reach a program that is not yet confined.
	env, set []string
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

// holdsGit reports whether a .git that is to be read-only lies in a folder that the code may write.
func (p *plan) holdsGit() bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		outer, _ := enclosing(p.rules, r.path)
		return roots.InGitDir(r.path) && !r.access.writable() && outer.access.writable()
	})
}

// outdated reports whether the path of a rule has gone since the plan was made.
func (p *plan) outdated() bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		_, err := os.Lstat(r.path)
		return errors.Is(err, fs.ErrNotExist)
	})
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

// A ruleSet gathers rules. A later one replaces an earlier one for the same path.
type ruleSet struct {
	top   string
	rules map[string]rule
}

// add gives each of paths a rule like r. It passes over a path that does not
// exist, and one that opens something through a link which confined code could have made.
func (set ruleSet) add(r rule, paths ...string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !filepath.IsAbs(path) {
			continue
		}
		path = filepath.Clean(path)
		r.path, r.dir = roots.Real(path), info.IsDir()
		if r.access == hidden || r.vital || r.path == path || !roots.Within(set.top, path) {
			set.rules[r.path] = r
		}
	}
}

// over returns the deepest rule for a folder above path.
func (set ruleSet) over(path string) rule {
	for path != "/" {
		path = filepath.Dir(path)
		if r, ok := set.rules[path]; ok {
			return r
		}
	}
	return rule{path: "/", ambient: true}
}

// reveal adds a rule like r for those of paths that have none, and lie where the access is one of among.
func (set ruleSet) reveal(r rule, among []access, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) || !exists(path) {
			continue
		}
		resolved := roots.Real(path)
		if known, ok := set.rules[resolved]; (!ok || known.ambient && known.access == read) &&
			slices.Contains(among, set.over(resolved).access) {
			set.add(r, path)
		}
	}
}

// systemRules returns the rules that do not depend on what the workspace top holds.
func systemRules(s *sdk.Session, top string, online bool) ruleSet {
	home, _ := os.UserHomeDir()
	set := ruleSet{top: top, rules: map[string]rule{}}
	set.add(rule{access: private, ambient: true}, sharedDirs()...)
	delete(set.rules, "/")
	set.add(rule{access: hidden, vital: true}, secrets(home)...)
	set.add(rule{access: write}, top)

	set.reveal(rule{access: read, ambient: true}, []access{private}, append(toolDirs(), home, "/etc/resolv.conf")...)
	needed := []string{s.Root, s.GlobalRecipeDir}
	if repo, ok := roots.FindCheckout(s.Root); ok {
		needed = append(needed, repo.Path, repo.CommonDir)
	}
	set.reveal(rule{access: read}, []access{read, private}, needed...)
	set.reveal(rule{access: write}, []access{read, private}, caches(home, online)...)
	set.add(rule{access: private, ambient: true}, throwaways(home)...)
	for _, socket := range listeningSockets() {
		if set.over(roots.Real(socket)).access == read {
			set.add(rule{access: hidden}, socket)
		}
	}
	return set
}

// complete adds the rules from the survey and the grant, and returns them all.
func (set ruleSet) complete(s *sdk.Session, found survey.Found, grant Grant) []rule {
	set.add(rule{access: read}, found.ReadOnly...)
	set.add(rule{access: hidden}, found.Hidden...)
	// Were they only read-only, test runners would find the tests in them.
	set.add(rule{access: hidden}, found.Worktrees...)
	for _, granted := range []struct {
		access access
		paths  []string
	}{{read, grant.Read}, {write, grant.Write}} {
		for _, path := range granted.paths {
			path = roots.Abs(set.top, strings.TrimSpace(path))
			if granted.access == write || !set.at(roots.Real(path)).access.writable() {
				set.add(rule{access: granted.access}, path)
			}
		}
	}

	// No grant opens lds's own files.
	set.add(rule{access: read, vital: true}, s.ReservedDirs...)
	if beside := filepath.Dir(s.HostPath); set.at(beside).access.writable() {
		set.add(rule{access: read, vital: true}, ownPrograms(s.HostPath, set.top)...)
	}
	set.add(rule{access: hidden, vital: true}, s.StateDir, s.ConfigPath)
	return set.sorted()
}

// ownPrograms returns what to keep read-only so that the host and the plugins beside it stay as they are.
func ownPrograms(host, top string) []string {
	if dir := filepath.Dir(host); dir != top {
		return []string{dir}
	}
	plugins, _ := filepath.Glob(filepath.Join(top, "lds-plugin-*"))
	return append(plugins, host)
}

// at returns the rule that decides path.
func (set ruleSet) at(path string) rule {
	if r, ok := set.rules[path]; ok {
		return r
	}
	return set.over(path)
}

// sorted returns the rules, with the folders pinned that lead from a writable
// one to one that is not. Otherwise the code could move such a folder away, and
// make a new one in its place.
func (set ruleSet) sorted() []rule {
	for _, r := range slices.Collect(maps.Values(set.rules)) {
		outer := set.over(r.path)
		if r.access.writable() || !outer.access.writable() {
			continue
		}
		for dir := filepath.Dir(r.path); dir != outer.path; dir = filepath.Dir(dir) {
			set.rules[dir] = rule{path: dir, access: pinned, dir: true}
		}
	}
	return slices.SortedFunc(maps.Values(set.rules), func(a, b rule) int { return strings.Compare(a.path, b.path) })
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
