package files

import (
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// builtIn lists the files that decide what may run, wherever they are.
var builtIn = compile([]string{
	"justfile", ".justfile", "*.just", ".safe-dev.toml", ".env", ".envrc", ".mcp.json",
	"**/.claude/settings*.json", "**/.claude/hooks",
	"**/.codex/config.toml", "**/.codex/hooks.json",
	"**/.cursor/mcp.json", "**/.cursor/cli.json", "**/.cursor/hooks.json",
	"**/.gemini/settings.json",
	"**/.github/agents",
	"**/.vscode/mcp.json", "**/.vscode/settings.json", "**/.vscode/tasks.json",
	"**/.zed/settings.json", "**/.zed/tasks.json",
	"opencode.json", "opencode.jsonc",
})

// A Protection lists the files under one folder that decide what may run:
// justfiles, clients' settings, .env, a trusted project's config.toml, git's
// included config and hooks, and what any of those is a link to. In a
// worktree it has the twins of the main checkout's, which a merge would replace.
// The user's config adds to it and takes from it. Case never matters, and a protected
// folder protects all that is in it.
type Protection struct {
	dir            string
	protect, allow globs
	paths          []route
	links          []route
	lastParts      *lastParts
}

// Protection returns the Protection of the resolved folder dir, the top of a
// project or a checkout. It is the same in every mode, though only strict
// mode enforces it.
func (sc *Scope) Protection(dir string) (*Protection, error) {
	if p := sc.protections[dir]; p != nil {
		return p, nil
	}
	paths, err := gitControls(sc.ctx, sc.session, dir)
	if err != nil {
		return nil, err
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
		theirs, err := sc.Protection(main)
		if err != nil {
			return nil, err
		}
		for _, path := range theirs.Paths() {
			if rel := relative(main, path); !roots.InGitDir(rel) {
				paths = append(paths, filepath.Join(dir, rel))
			}
		}
	}
	p := &Protection{
		dir:     dir,
		protect: slices.Concat(builtIn, compile(sc.policy.Protect)),
		allow:   compile(sc.policy.Unprotect),
		links:   findLinks(dir),
	}
	for _, path := range paths {
		r, _ := trace("/", path, true)
		p.paths = append(p.paths, r)
	}
	sc.protections[dir] = p
	return p, nil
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
