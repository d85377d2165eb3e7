package confine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/gocache"
	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// mountedProgram is where code with mounts of its own sees this program.
const mountedProgram = "/run/lds/program"

// showToolchains opens the user's programs that lie in hidden folders.
func (set ruleSet) showToolchains(user home.User) {
	isHidden := func(path string) bool { return set.at(path).access == private }
	found := user.Toolchains(set.top, isHidden, set.resolve)
	slices.SortFunc(found, func(a, b home.Mapping) int { return strings.Compare(a.Path, b.Path) })
	for _, m := range found {
		set.reveal(rule{access: read, ambient: true}, []access{private}, m.Source)
	}
	for _, m := range found {
		set.alias(m.Path, m.Source, true)
	}
}

// addHome opens the project's home, and adds its rules and its variables to the plan. The caller closes p.home.
func (w *wrapper) addHome(set ruleSet, p *plan) (err error) {
	// With a grant of the user's own home, the project's cannot take its place.
	isMounted := w.Isolation.mounts() && set.rules[w.user.Home].access == private
	p.home, err = home.Open(set.resolve(w.session.CacheDir), projectOf(w.session), w.user, isMounted)
	if err != nil {
		return fmt.Errorf("the project's home cannot be made: %w", err)
	}
	p.home.Furnish(p.top, p.dir)
	// A settings file that was granted by its resolved path is to be found under its usual name too.
	for _, m := range w.user.Settings() {
		if r, ok := set.rules[set.resolve(m.Source)]; ok && r.access == read {
			set.alias(m.Path, m.Source, false)
		}
	}
	p.program = ownProgram
	if isMounted {
		p.program = mountedProgram
		err = set.mountHome(w.user.Home, p.home)
	} else {
		set.linkHome(w.user.Home, p.home)
	}
	p.set = append(p.home.Variables(p.top), w.goCacheVariables(p)...)
	p.javaOptions = []string{"-Dorg.gradle.daemon=false"} // a daemon would serve later runs under this one's rules
	if path := p.home.Path("."); !strings.ContainsAny(path, " \t\"'") {
		p.javaOptions = append(p.javaOptions, "-Duser.home="+path) // Java does not read HOME
	}
	return err
}

// projectOf names the repository that a session is in. Its worktrees share one home.
func projectOf(s *sdk.Session) string {
	if repo, ok := roots.FindCheckout(s.Root); ok {
		return strings.TrimSuffix(repo.CommonDir, "/.git")
	}
	return s.Root
}

// goCacheVariables sends Go to the user's build cache for what the project's lacks.
func (w *wrapper) goCacheVariables(p *plan) []string {
	words := []string{
		p.program,
		helperCommand,
		gocache.Command,
		p.home.Path(home.GoBuildCache),
		p.home.Warm(home.GoBuildCache),
	}
	runsInside := runtime.GOOS == "linux" || w.Isolation.Name != "container"
	if !runsInside || !exists(w.user.Path(home.GoBuildCache)) || strings.Contains(strings.Join(words, ""), `"`) {
		return nil
	}
	return []string{`GOCACHEPROG="` + strings.Join(words, `" "`) + `"`}
}

// mountHome puts the project's home at the path of the user's.
func (set ruleSet) mountHome(users string, h *home.Home) error {
	set.rules[users] = rule{path: users, source: h.Dir, access: private, dir: true}
	set.rules[mountedProgram] = rule{path: mountedProgram, source: set.resolve(ownProgram), access: read}
	for _, m := range h.Caches() {
		set.rules[m.Path] = rule{path: m.Path, source: set.resolve(m.Source), access: read, dir: true}
	}
	if m, ok := h.GoModules(); ok {
		if err := h.Place(strings.TrimPrefix(m.Source, h.Dir+"/"), true); err != nil {
			return err
		}
		path := set.resolve(m.Path)
		set.rules[path] = rule{path: path, source: m.Source, access: private, dir: true}
	}
	// An alias is of no use, and cannot be mounted, where a later rule has made its link visible.
	maps.DeleteFunc(set.rules, func(path string, r rule) bool {
		return r.source != "" && r.access == read && set.over(path).access != private
	})
	for _, r := range set.directlyIn(users) {
		if err := set.makeWay(users, h, r); err != nil {
			return fmt.Errorf("the project's home has no place for %s (`lds home clean` starts a new one): %w", r.path, err)
		}
	}
	// A write to a folder that an earlier run was granted must not seem to succeed.
	for _, name := range h.Reserved() {
		if path := users + "/" + name; set.rules[path].path == "" && h.Place(name, true) == nil {
			set.rules[path] = rule{path: path, access: passage, dir: true}
		}
	}
	return nil
}

// directlyIn returns the rules that open something in the hidden folder dir, with no other rule in between.
func (set ruleSet) directlyIn(dir string) (found []rule) {
	for path, r := range set.rules {
		isShown := r.access != hidden && (r.access != private || r.source != "")
		if isShown && path != dir && set.nearestShown(path) == dir {
			found = append(found, r)
		}
	}
	return found
}

// nearestShown returns the path of the deepest rule above path that is not for a hidden folder.
func (set ruleSet) nearestShown(path string) string {
	outer := set.over(path)
	for outer.access == hidden {
		outer = set.over(outer.path)
	}
	return outer.path
}

// makeWay prepares the project's home for the mount of r. Each folder on the way becomes a mount too, so that running
// code cannot swap it for a link while a backend follows it.
func (set ruleSet) makeWay(users string, h *home.Home, r rule) error {
	name := strings.TrimPrefix(r.path, users+"/")
	first, _, isDeeper := strings.Cut(name, "/")
	// A folder of the user's work, such as ~/src, is read-only. A write beside the project must not seem to succeed.
	if (isDeeper || r.dir) && first[0] != '.' && first != "go" && first != "Library" {
		if isDeeper {
			set.rules[users+"/"+first] = rule{path: users + "/" + first, access: passage, dir: true}
		}
		return h.Reserve(first)
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		path := users + "/" + dir
		set.rules[path] = rule{path: path, source: filepath.Join(h.Dir, dir), access: private, dir: true}
	}
	return h.Place(name, r.dir)
}

// linkHome opens the project's home where it is, and links what the code may see of the user's into it.
func (set ruleSet) linkHome(users string, h *home.Home) {
	for _, r := range set.directlyIn(users) {
		name := strings.TrimPrefix(r.path, users+"/")
		if r.access != private && !r.vital && !slices.Contains([]string{".cache", ".config", ".local"}, name) {
			h.Link(name, cmp.Or(r.source, r.path))
		}
	}
	maps.DeleteFunc(set.rules, func(_ string, r rule) bool { return r.source != "" })
	for _, m := range h.Caches() {
		set.reveal(rule{access: read}, []access{private}, m.Source)
	}
	set.reveal(rule{access: read}, []access{private}, ownProgram)
	set.add(rule{access: write}, h.Dir)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
