package files

import (
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// actByThemselves lists the files that clients, editors and direnv act on
// unasked, wherever they are.
var actByThemselves = []string{
	".envrc", ".mcp.json",
	"**/.claude/settings*.json", "**/.claude/hooks",
	"**/.codex/config.toml", "**/.codex/hooks.json",
	"**/.cursor/mcp.json", "**/.cursor/cli.json", "**/.cursor/hooks.json",
	"**/.gemini/settings.json",
	"**/.github/agents",
	"**/.vscode/mcp.json", "**/.vscode/settings.json", "**/.vscode/tasks.json",
	"**/.zed/settings.json", "**/.zed/tasks.json",
	"opencode.json", "opencode.jsonc",
}

// chooseCommands lists the files that say what an agent with no shell may run.
var chooseCommands = []string{"justfile", ".justfile", "*.just", ".safe-dev.toml", ".env"}

// A Protection lists the files under one folder that decide what may run:
// clients' settings, .envrc, a trusted project's config.toml, git's included
// config and hooks, and what any of those is a link to. Where the agent has no
// shell it also has justfiles, .safe-dev.toml and .env. In a worktree it has the
// twins of the main checkout's, which a merge would replace.
//
// The user's config adds to it and takes from it. Case never matters, and a
// protected folder protects all that is in it.
type Protection struct {
	dir            string
	protect, allow globs
	paths          []route
	links          []route
	lastParts      *lastParts
}

// Rules are a [Protection] as plain data, for a process that has no session.
type Rules struct {
	Dir string
	// Protect and Unprotect hold globs, and Paths absolute paths.
	Protect, Unprotect, Paths []string
}

// Protection returns the Protection that r describes. It costs the same in a
// project of any size, since it follows only the links that lie near the top.
func (r Rules) Protection() *Protection { return r.protection(linksNearTop) }

func (r Rules) protection(links func(top string) []route) *Protection {
	p := &Protection{dir: r.Dir, protect: compile(r.Protect), allow: compile(r.Unprotect), links: links(r.Dir)}
	for _, path := range r.Paths {
		route, _ := trace("/", path, true)
		p.paths = append(p.paths, route)
	}
	return p
}

// Protection returns the Protection of the resolved folder dir, the top of a
// project or a checkout.
func (sc *Scope) Protection(dir string) (*Protection, error) { return sc.protection(dir, findLinks) }

// ProtectionOfListed is [Scope.Protection] for a caller that lists all of dir anyway. links returns the
// absolute paths of the links that it has found, outside .git and node_modules.
func (sc *Scope) ProtectionOfListed(dir string, links func() []string) (*Protection, error) {
	return sc.protection(dir, func(string) []route { return routesOf(links()) })
}

func (sc *Scope) protection(dir string, links func(top string) []route) (*Protection, error) {
	if sc.protections[dir] == nil {
		rules, err := sc.rules(dir, findLinks)
		if err != nil {
			return nil, err
		}
		sc.protections[dir] = rules.protection(links)
	}
	return sc.protections[dir], nil
}

// Rules returns the Rules of the resolved folder dir.
func (sc *Scope) Rules(dir string) (Rules, error) { return sc.rules(dir, linksNearTop) }

func (sc *Scope) rules(dir string, links func(top string) []route) (Rules, error) {
	paths, err := gitControls(sc.ctx, sc.session, dir)
	if err != nil {
		return Rules{}, err
	}
	for _, project := range trustedProjects(sc.session.Settings) {
		paths = append(paths, filepath.Join(project, "config.toml"))
		// What is written in a worktree reaches the project by a merge.
		if checkout, ok := roots.FindCheckout(project); ok {
			for _, twin := range checkout.All() {
				paths = append(paths, filepath.Join(twin.Path, relative(checkout.Path, project), "config.toml"))
			}
		}
	}
	paths = append(paths, sc.session.ReservedDirs...)
	if main, ok := mainTwin(dir); ok {
		theirs, err := sc.rules(main, links)
		if err != nil {
			return Rules{}, err
		}
		for _, path := range theirs.protection(links).Paths() {
			if rel := relative(main, path); !roots.InGitDir(rel) {
				paths = append(paths, filepath.Join(dir, rel))
			}
		}
	}
	protect := slices.Concat(actByThemselves, sc.policy.Protect)
	if !sc.session.AnyCommand {
		protect = append(protect, chooseCommands...)
	}
	return Rules{Dir: dir, Protect: protect, Unprotect: sc.policy.Unprotect, Paths: paths}, nil
}

// mainTwin returns the place in the main checkout that a merge would carry path
// to, if path is in a linked worktree.
func mainTwin(path string) (string, bool) {
	checkout, ok := roots.FindCheckout(path)
	if !ok || !checkout.Linked() {
		return "", false
	}
	main, ok := roots.FindCheckout(filepath.Dir(checkout.CommonDir))
	return filepath.Join(main.Path, relative(checkout.Path, path)), ok && main.GitDir == checkout.CommonDir
}

// Covers reports whether the resolved path, which need not exist, is protected.
func (p *Protection) Covers(path string) bool {
	if p.allow.cover(p.dir, path) {
		return false
	}
	folded := fold(path)
	if p.named(path) || slices.ContainsFunc(p.paths, func(r route) bool { return roots.Within(fold(r.end), folded) }) {
		return true
	}
	return slices.ContainsFunc(p.links, func(r route) bool {
		end := fold(r.end)
		return roots.Within(end, folded) && p.named(filepath.Join(r.links[0], relative(end, folded)))
	})
}

// Paths returns the protected paths under the folder that no name gives away:
// those from git's config and the user's, and the targets of protected links.
// They are absolute and may not exist. To find all that is protected, add the
// entries of the folder for which [Protection.Covers] is true.
func (p *Protection) Paths() []string {
	var paths []string
	for _, r := range slices.Concat(p.paths, p.links) {
		if roots.Within(p.dir, r.end) && p.Covers(r.end) {
			paths = append(paths, r.end)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (p *Protection) named(path string) bool {
	return p.protect.cover(p.dir, path) && !p.allow.cover(p.dir, path)
}

// dependsOn reports whether a link at path would decide where a protected name leads.
func (p *Protection) dependsOn(path string) bool {
	if p.allow.cover(p.dir, path) {
		return false
	}
	passes := func(r route) bool {
		return slices.ContainsFunc(r.stops(), func(stop string) bool { return roots.Within(fold(path), fold(stop)) })
	}
	return p.protect.passThrough(p.dir, path) || slices.ContainsFunc(p.paths, passes) ||
		slices.ContainsFunc(p.links, func(r route) bool {
			return passes(r) && (p.named(r.links[0]) || p.protect.passThrough(p.dir, r.links[0]))
		})
}
