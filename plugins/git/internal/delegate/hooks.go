package delegate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// maxStockHook bounds, in bytes, a hook that may be one of git-lfs's.
const maxStockHook = 1 << 10

// stockLFSHook matches the hooks that `git lfs install` writes: a test that git-lfs is there, and its call.
var stockLFSHook = regexp.MustCompile(
	`^#!/bin/sh\n(?:command -v git-lfs >/dev/null 2>&1 \|\| \{ [^\n]* exit \d; \}\n)?` +
		`git lfs (pre-push|post-checkout|post-commit|post-merge) "\$@"\n?$`,
)

// A hook is a program of the user's that git would start.
type hook struct {
	name string
	// argv is followed by git's arguments.
	argv []string
}

// relayHooks points git at a folder of scripts, each of which has this process run one hook.
func (g *Guard) relayHooks(ctx context.Context, apart bool) (err error) {
	files, configured := g.hookFiles(), g.config.Sections("hook", "command")
	if len(files)+len(configured) == 0 || g.session.Effect == 0 {
		// Even an empty folder must be passed over, since a merge can fill it before git looks there.
		// An operator's command only deletes saved refs, which no hook needs to know.
		g.skipHooks()
		return nil
	}
	if g.relay, err = startRelay(ctx, g.session, g.checkout, apart); err != nil {
		return err
	}
	g.set("core.hooksPath", g.relay.dir)
	for _, path := range files {
		name := filepath.Base(path)
		// Through a shell, since git lets a hook go without a #! line.
		script := g.relay.scriptFor(hook{name: name, argv: []string{"/bin/sh", "-c", `"$0" "$@"`, path}})
		if isStockLFSHook(path) {
			// git-lfs needs the network and the user's credentials. The file itself, which could change, is not run.
			script = "#!/bin/sh\nexec git lfs " + name + ` "$@"` + "\n"
		}
		if err := g.relay.write(name, script); err != nil {
			return err
		}
	}
	for name, command := range configured {
		file := "configured." + store.Key(name)
		script := g.relay.scriptFor(hook{name: name, argv: []string{"/bin/sh", "-c", command + ` "$@"`, name}})
		if err := g.relay.write(file, script); err != nil {
			return err
		}
		g.set("hook."+name+".command", shellquote.Word(filepath.Join(g.relay.dir, file)))
	}
	g.relay.serve()
	return nil
}

// HooksPathName is the file, among [InstalledHooks], that has the core.hooksPath which the agent has set.
const HooksPathName = "hooks.path"

// InstalledHooks returns the folder of the hooks that an agent's commands have installed for a checkout.
func InstalledHooks(stateDir, owner string, checkout roots.Checkout) string {
	return filepath.Join(roots.Real(stateDir), "git", "installed", store.Key(owner+" "+checkout.GitDir))
}

// InheritHooks gives a new worktree the hooks that the agent has installed in another checkout, as .git would.
func InheritHooks(stateDir, owner string, from, to roots.Checkout) error {
	installed := InstalledHooks(stateDir, owner, from)
	if _, err := os.Stat(installed); err != nil {
		return nil // it has installed none
	}
	inherited := InstalledHooks(stateDir, owner, to)
	// A hooks path names files that the worktree gets only by its own setup.
	return errors.Join(os.RemoveAll(inherited), os.CopyFS(inherited, os.DirFS(installed)),
		os.RemoveAll(filepath.Join(inherited, HooksPathName)))
}

// hookFiles returns the hooks that git would run for the agent, whose own replace the user's as they would in .git.
func (g *Guard) hookFiles() []string {
	installed := InstalledHooks(g.session.StateDir, g.session.Owner, g.checkout)
	if !g.session.Isolated {
		return hooksIn(g.config.HooksDir(g.checkout))
	}
	if path, err := os.ReadFile(filepath.Join(installed, HooksPathName)); err == nil {
		return hooksIn(roots.Abs(g.checkout.Path, string(path)))
	}
	if g.config.Get("core.hookspath") != "" {
		return hooksIn(g.config.HooksDir(g.checkout))
	}
	return append(hooksIn(g.config.HooksDir(g.checkout)), hooksIn(installed)...) // of two with one name, the last counts
}

// skipHooks keeps git from running any hook, in a folder or in its config.
func (g *Guard) skipHooks() {
	g.set("core.hooksPath", os.DevNull)
	for name := range g.config.Sections("hook", "command") {
		g.set("hook."+name+".command", "true")
	}
}

// hooksIn returns the paths of the files in dir that git would run.
func hooksIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

func isStockLFSHook(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxStockHook {
		return false
	}
	text, _ := os.ReadFile(path)
	match := stockLFSHook.FindSubmatch(text)
	return match != nil && string(match[1]) == filepath.Base(path)
}
