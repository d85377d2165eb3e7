// Package guard decides where the tools may read and write. The command line has no such limits.
//
// In strict mode the tools pack only a folder that session_start accepts. They write only a new file or folder
// inside or beside one, never where it would supply a protected file, and refuse force. lds remembers the last
// 1,000 packs that it made on this machine, and takes any other in a project for one that an agent may have forged.
// A restore lists the hooks and commands that it finds, but the agent need not show them to the user.
package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// A Guard judges the paths of one call, and returns them absolute, with links resolved.
type Guard struct {
	ctx     context.Context
	session *sdk.Session
	strict  bool
}

// New returns the Guard of a call.
func New(ctx context.Context, s *sdk.Session) Guard { return Guard{ctx, s, s.Mode != sdk.Yolo} }

// Path resolves an argument. A relative one starts from the session's root.
func (g Guard) Path(name string) (string, error) {
	if strings.TrimSpace(name) == "" || len(name) > 4096 || strings.ContainsRune(name, 0) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "%q is not a path: it must have 1 to 4096 bytes, and no NUL",
			clip.Line(name, 200))
	}
	return roots.Real(roots.Abs(g.session.Root, name)), nil
}

// Root returns the folder to pack, by default the session's root.
func (g Guard) Root(name string) (string, error) {
	switch {
	case name == "" && g.session.Root == "":
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "there is no session; give root, or call session_start")
	case name == "":
		return g.session.Root, nil
	case g.strict:
		return requests.Root(g.ctx, g.session, name)
	}
	return g.Path(name)
}

// Archive returns the pack to read, which can be anywhere that the user's config does not hide.
func (g Guard) Archive(name string) (string, error) {
	path, err := g.Path(name)
	if err != nil {
		return "", err
	}
	withhold, err := g.Withhold(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if reason := withhold(path); reason != "" {
		return "", refuse(path, "it is "+reason)
	}
	return path, nil
}

// Out returns the pack to write.
func (g Guard) Out(name string, force bool) (string, error) {
	path, err := g.destination(name, force, "lds pack create --force")
	if err == nil && g.strict && (!strings.HasSuffix(path, ".pack") || filepath.Base(path) == ".pack") {
		return "", refuse(path, "in strict mode its name must end in .pack")
	}
	return path, err
}

// Into returns the folder to restore to.
func (g Guard) Into(name string, force bool) (string, error) {
	path, err := g.destination(name, force, "lds pack restore --force")
	if err == nil && roots.HoldsReserved(g.session, path) {
		return "", refuse(path, "it holds files of lds itself, which no tool may change")
	}
	return path, err
}

func (g Guard) destination(name string, force bool, command string) (string, error) {
	if force && g.strict {
		return "", sdk.Errorf(sdk.CodePermissionDenied,
			"force is refused in strict mode; name a new path, or ask the user to run `%s`", command)
	}
	path, err := g.Path(name)
	if err != nil {
		return "", err
	}
	if err := g.mayWrite(path); err != nil || !g.strict {
		return path, err
	}
	root, inside := g.rootFor(path)
	switch {
	case roots.InGitDir(path):
		return "", refuse(path, "it is in a .git folder")
	case roots.InHomeDotFolder(path) && (!inside || !roots.InHomeDotFolder(root)):
		return "", refuse(path, "it is in a dot-folder of the home folder")
	case root == "":
		return "", refuse(
			path,
			"in strict mode it must be inside or beside a folder that session_start accepts; `lds pack` writes anywhere",
		)
	}
	if inside {
		if _, err := g.scope(root).Resolve(path, files.Write); err != nil {
			return "", err
		}
	}
	// As a link would, a new folder decides what every protected name below it holds.
	for _, top := range append(g.tops(path), root) {
		protection, err := g.scope(top).Protection(top)
		if err != nil {
			return "", err
		}
		for dir := path; !disk.Exists(dir); dir = filepath.Dir(dir) {
			if protection.Guards(dir, true) {
				return "", refuse(path, "files there would decide what may run, which strict mode forbids; choose another name")
			}
		}
	}
	return path, nil
}

// mayWrite applies the rules that hold in every mode.
func (g Guard) mayWrite(path string) error {
	if roots.Reserved(g.session, path) {
		return refuse(path, "it belongs to lds itself, and no tool may change it")
	}
	return claims.CheckWrite(g.session, path)
}

// rootFor returns an acceptable root that path is inside or beside, or "".
func (g Guard) rootFor(path string) (root string, inside bool) {
	s, dir := g.session, filepath.Dir(path)
	if roots.Within(s.Root, path) {
		return s.Root, true
	}
	if root, err := roots.Resolve(s, disk.Nearest(dir)); err == nil {
		if project, ok := roots.FindProject(root); ok && g.accepts(project) {
			root = project
		}
		return root, true
	}
	for _, known := range append([]string{s.Root, s.LaunchRoot}, s.AllowedRoots...) {
		if known != "" && filepath.Dir(known) == dir {
			return known, false
		}
	}
	if tree, err := disk.Open(dir); err == nil {
		defer tree.Close()
		names, _ := tree.List("")
		for _, name := range names {
			if info, _ := tree.Stat(name); info.Type.IsDir() && g.accepts(filepath.Join(dir, name)) {
				return filepath.Join(dir, name), false
			}
		}
	}
	return "", false
}

func (g Guard) accepts(root string) bool {
	_, err := roots.Resolve(g.session, root)
	return err == nil
}

// tops returns the folders from which the user's globs may be meant to reach path.
func (g Guard) tops(path string) (tops []string) {
	if g.session.Root != "" {
		tops = append(tops, g.session.Root)
	}
	for checkout := range roots.Enclosing(path) {
		tops = append(tops, checkout.Path)
	}
	return slices.Compact(tops)
}

func (g Guard) scope(root string) *files.Scope {
	moved := *g.session
	moved.Root = root
	return files.NewScope(g.ctx, &moved)
}

// MayRewire refuses a checkout outside the destination whose worktree pointer may not be written.
func (g Guard) MayRewire(checkout string) error {
	if g.strict {
		if _, err := roots.Resolve(g.session, checkout); err != nil {
			return err
		}
	}
	return g.mayWrite(checkout)
}

// Withhold returns a function that gives the reason why no tool may pack a path under root, or "".
func (g Guard) Withhold(root string) (func(path string) string, error) {
	var views []files.Path
	for _, top := range slices.Compact(append(g.tops(root), root)) {
		if !roots.Within(top, root) {
			continue
		}
		view, err := g.scope(top).Resolve("", files.Read)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	state, config := roots.Real(g.session.StateDir), roots.Real(g.session.ConfigPath)
	return func(path string) string {
		switch {
		case roots.Within(state, path) || path == config:
			return "lds's own state or config"
		case slices.ContainsFunc(views, func(view files.Path) bool { return view.Hides(path) }) && !roots.InGitDir(path):
			return "hidden by [files] hide"
		}
		return ""
	}, nil
}

// Protected returns a function that reports whether a file, by its path from
// the top of a project, has a name that decides what may run.
func (g Guard) Protected() (func(path string) bool, error) {
	// The destination does not exist yet, so an empty folder stands in for it.
	blank, err := os.MkdirTemp("", "lds-pack-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(blank) }()
	blank = roots.Real(blank)
	protection, err := g.scope(blank).Protection(blank)
	if err != nil {
		return nil, err
	}
	return func(path string) bool {
		for ; path != "."; path = filepath.Dir(path) {
			if protection.Guards(blank+"/"+path, false) {
				return true
			}
		}
		return false
	}, nil
}

func refuse(path, reason string) error {
	return sdk.Errorf(sdk.CodePathNotAllowed, "%s is not allowed: %s", clip.Line(path, 500), reason)
}
