package confine

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A ruleSet gathers rules. A later one replaces an earlier one for the same path.
type ruleSet struct {
	top   string
	rules map[string]rule
	// resolved has the paths that have been resolved so far.
	resolved map[string]string
}

func newRuleSet(top string) ruleSet {
	return ruleSet{top: top, rules: map[string]rule{}, resolved: map[string]string{}}
}

// resolve is [roots.Real], but looks only once at the folders that a plan's many paths share.
func (set ruleSet) resolve(path string) string {
	if path == "/" || !filepath.IsAbs(path) || path != filepath.Clean(path) {
		return roots.Real(path)
	}
	if known, ok := set.resolved[path]; ok {
		return known
	}
	resolved := filepath.Join(set.resolve(filepath.Dir(path)), filepath.Base(path))
	if _, err := os.Readlink(resolved); err == nil {
		resolved = roots.Real(resolved)
	}
	set.resolved[path] = resolved
	return resolved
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
		r.path, r.dir = trueCase(set.resolve(path)), info.IsDir()
		if r.access == hidden || r.vital || r.path == path || !roots.Within(set.top, path) {
			set.rules[r.path] = r
		}
	}
}

// at returns the rule that decides path.
func (set ruleSet) at(path string) rule {
	if r, ok := set.rules[path]; ok {
		return r
	}
	return set.over(path)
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
		resolved := set.resolve(path)
		if known, ok := set.rules[resolved]; (!ok || known.ambient && known.access == read) &&
			slices.Contains(among, set.over(resolved).access) {
			set.add(r, path)
		}
	}
}

// alias makes source readable under path too, if the code could not get there because a link on the way is hidden.
func (set ruleSet) alias(path, source string, ambient bool) {
	source = set.resolve(source)
	for range maxSteps {
		link, rest := firstLink(path)
		target, err := os.Readlink(link)
		if err != nil || set.at(link).access == private {
			break
		}
		path = filepath.Join(roots.Abs(filepath.Dir(link), target), rest)
	}
	info, err := os.Stat(source)
	isOpen := set.at(source).access == read && set.at(path).access != read
	if err == nil && path != source && isOpen && set.over(path).access == private {
		set.rules[path] = rule{path: path, source: source, access: read, dir: info.IsDir(), ambient: ambient}
	}
}

// systemRules returns the rules that do not depend on what the workspace holds.
func (w *wrapper) systemRules(top string) ruleSet {
	s, set := w.session, newRuleSet(top)
	set.add(rule{access: private, ambient: true}, sharedDirs()...)
	if !roots.Within(top, w.user.Home) || top == "" {
		set.add(rule{access: private, ambient: true}, append(w.user.MovedFolders(), w.user.Home)...)
	}
	delete(set.rules, "/")
	// These stay hidden in a folder that is opened, such as a toolchain's.
	set.add(rule{access: hidden, vital: true}, credentialPaths(w.user.Home)...)
	set.add(rule{access: write}, top)
	set.showToolchains(w.user)
	set.reveal(rule{access: read, ambient: true}, []access{private}, "/etc/resolv.conf")
	needed := []string{s.Root, s.GlobalRecipeDir}
	if repo, ok := roots.FindCheckout(s.Root); ok {
		needed = append(needed, repo.Path, repo.CommonDir)
	}
	set.reveal(rule{access: read}, []access{read, private}, needed...)
	return set
}

// addProject adds the rules from the survey and the grant.
func (set ruleSet) addProject(found survey.Found, grant Grant) {
	set.add(rule{access: hidden}, found.Hidden...)
	// Were they only read-only, test runners would find the tests in them.
	set.add(rule{access: hidden}, found.Worktrees...)
	var opened []string
	for _, path := range grant.Write {
		path = roots.Abs(set.top, strings.TrimSpace(path))
		set.add(rule{access: write}, path)
		opened = append(opened, set.resolve(path))
	}
	// A protected file elsewhere, such as the user's git config, stays hidden. A folder there holds hooks.
	for _, path := range slices.Sorted(slices.Values(found.ReadOnly)) {
		resolved := set.resolve(path)
		around := set.at(resolved).access
		isNeeded := around.writable() || around == private && isFolder(resolved) && !isTooWide(resolved)
		if isNeeded && !slices.Contains(opened, resolved) {
			set.add(rule{access: read}, path)
		}
	}
	for _, path := range grant.Read {
		if path = roots.Abs(set.top, strings.TrimSpace(path)); !set.at(set.resolve(path)).access.writable() {
			set.add(rule{access: read}, path)
			set.alias(path, path, false)
		}
	}
}

// showNeighbours shows the links beside a worktree that lead to what the code may read anyway. A project
// reaches a dependency such as ../lib through one.
func (set ruleSet) showNeighbours(s *sdk.Session) {
	folder := filepath.Dir(set.top)
	if set.top == s.Project || set.at(folder).access != private {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if link := filepath.Join(folder, entry.Name()); entry.Type() == os.ModeSymlink {
			set.alias(link, link, false)
		}
	}
}

// isTooWide reports whether a resolved path is the user's home, or holds it.
func isTooWide(path string) bool {
	home, _ := os.UserHomeDir()
	return roots.Within(path, roots.Real(home))
}

// makeReserved makes a reserved path that is missing. It is a folder, unless it is named as a file of recipes is.
func (set ruleSet) makeReserved(path string) {
	if name := strings.ToLower(path); !strings.HasSuffix(name, ".just") && !strings.HasSuffix(name, "justfile") {
		_ = os.MkdirAll(path, 0o700)
		return
	}
	if roots.Within(set.top, path) {
		return // there it is guarded as any protected file that is missing
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
}

// guardOwnFiles adds the rules for lds's own files, which no grant opens.
func (set ruleSet) guardOwnFiles(s *sdk.Session) {
	// Only what exists can have a rule, and the code must not be the one to make these.
	// One that lies in another is safe there, and may be a file.
	for _, dir := range s.ReservedDirs {
		holdsIt := func(other string) bool { return other != dir && roots.Within(other, dir) }
		resolved := set.resolve(dir)
		if set.at(resolved).access.writable() && resolved != set.resolve(s.ConfigPath) &&
			!slices.ContainsFunc(s.ReservedDirs, holdsIt) {
			set.makeReserved(resolved) // if this fails, it does for the code too
		}
	}
	set.add(rule{access: read, vital: true}, s.ReservedDirs...)
	if beside := filepath.Dir(s.HostPath); set.at(beside).access.writable() {
		set.add(rule{access: read, vital: true}, ownPrograms(s.HostPath, set.top)...)
	}
	for _, dir := range []string{set.resolve(s.StateDir), set.resolve(s.CacheDir)} {
		maps.DeleteFunc(set.rules, func(path string, r rule) bool {
			isCheckout := roots.Within(set.top, path) || roots.Within(s.Root, path)
			return roots.Within(dir, path) && !isCheckout || r.source != "" && roots.Within(dir, r.source)
		})
	}
	set.add(rule{access: hidden, vital: true}, s.StateDir, s.CacheDir, s.ConfigPath)
}

// ownPrograms returns what to keep read-only so that the host and the plugins beside it stay as they are.
func ownPrograms(host, top string) []string {
	if dir := filepath.Dir(host); dir != top {
		return []string{dir}
	}
	plugins, _ := filepath.Glob(filepath.Join(top, "lds-plugin-*"))
	return append(plugins, host)
}

// hideSockets hides the sockets of other programs that the code could reach. A socket that comes and goes cannot be
// covered by itself, so with wholeFolders its folder is hidden, if nothing else there has a rule.
func (set ruleSet) hideSockets(sockets []string, wholeFolders bool) {
	for _, socket := range sockets {
		socket = set.resolve(socket)
		if set.over(socket).access != read || !isReachable(socket) {
			continue
		}
		folder := filepath.Dir(socket)
		hasRule := slices.ContainsFunc(slices.Collect(maps.Values(set.rules)), func(r rule) bool {
			return r.access != hidden && roots.Within(folder, r.path)
		})
		if wholeFolders && !hasRule {
			socket = folder
		}
		set.add(rule{access: hidden}, socket)
	}
}

// sorted returns the rules, with the folders pinned that lead from a writable
// one to one that is not. Otherwise the code could move such a folder away, and
// make a new one in its place.
func (set ruleSet) sorted() []rule {
	for _, r := range slices.Collect(maps.Values(set.rules)) {
		outer := set.over(r.path)
		if r.access.writable() && r.source == "" || !outer.access.writable() {
			continue
		}
		for dir := filepath.Dir(r.path); dir != outer.path; dir = filepath.Dir(dir) {
			set.rules[dir] = rule{path: dir, access: pinned, dir: true}
		}
	}
	return slices.SortedFunc(maps.Values(set.rules), func(a, b rule) int { return strings.Compare(a.path, b.path) })
}
