// Package roots decides which folders an agent may point a tool at, and finds
// the git checkouts that they belong to. Use it when an argument names a
// project, or when a plugin must know whether a path is in a linked worktree.
package roots

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
)

// FindProject returns the nearest folder, from the resolved path dir upward,
// that holds .git, a justfile or .safe-dev.toml. The home folder and / never count.
func FindProject(dir string) (string, bool) {
	markers := []string{".git", "justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile", ".safe-dev.toml"}
	for h := home(); !tooWide(dir, h); dir = filepath.Dir(dir) {
		for _, marker := range markers {
			if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil {
				return dir, true
			}
		}
	}
	return "", false
}

// ErrOtherProject is wrapped by an error of [Resolve] that a person can lift, as package requests does it.
var ErrOtherProject = errors.New("it is outside the project")

// Resolve applies the rule of session_start to a folder that the agent named,
// and returns it as an absolute path with symlinks resolved. Use it, or
// requests.Root, for every argument that names a root. A relative path starts
// from the session's root.
//
// If the operator named roots, the folder must lie in one of them or in one of
// their git worktrees. Otherwise it must lie in the project that lds was launched
// in, or in a checkout of its repository. If there was none, any project will do that
// is not in one of the home folder's dot-folders. The session's own root is always allowed.
func Resolve(s *sdk.Session, path string) (string, error) {
	dir := Real(Abs(cmp.Or(s.Root, s.LaunchRoot), path))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || path == "" {
		return "", sdk.Errorf(sdk.CodeNotFound,
			"session root does not exist: %s; name an existing folder", clip.Line(path, 500))
	}
	if reason := refusal(s, dir); reason != nil {
		return "", sdk.Errorf(sdk.CodePathNotAllowed, "%s cannot be a root: %w", dir, reason)
	}
	return dir, nil
}

func refusal(s *sdk.Session, dir string) error {
	granted := slices.Clone(s.AllowedRoots)
	if s.Root != "" {
		granted = append(granted, s.Root)
	}
	if len(s.AllowedRoots) == 0 && s.LaunchRoot != "" {
		granted = append(granted, s.LaunchRoot)
		if checkout, ok := FindCheckout(s.LaunchRoot); ok && !tooWide(checkout.Path, home()) {
			granted = append(granted, checkout.Path)
		}
	}
	// A grant reaches into a dot-folder only if it starts in one.
	covers := func(root string) bool {
		return Within(root, dir) && (InHomeDotFolder(root) || !InHomeDotFolder(dir))
	}
	_, inProject := FindProject(dir)
	switch {
	case slices.Contains(s.AllowedRoots, dir):
		return nil
	case tooWide(dir, home()):
		return errors.New("it is too wide; name a project inside it")
	case InGitDir(dir):
		return errors.New("it is inside a .git folder")
	case slices.ContainsFunc(granted, covers), mirrorsOneOf(granted, dir):
		return nil
	case InHomeDotFolder(dir):
		return errors.New("it is in a dot-folder of the home folder; " +
			"the operator can launch lds there, or add it to allowed_roots")
	case !inProject:
		return errors.New("it is in no project (a folder with .git, a justfile or .safe-dev.toml); " +
			"the operator can name it with --root")
	case len(granted) > 0:
		return fmt.Errorf("%w: lds serves only %s and their git worktrees",
			ErrOtherProject, strings.Join(slices.Compact(slices.Sorted(slices.Values(granted))), ", "))
	}
	return nil
}

// mirrorsOneOf reports whether the same folder as dir, in another checkout of
// its repository, lies in one of granted.
func mirrorsOneOf(granted []string, dir string) bool {
	checkout, ok := FindCheckout(dir)
	if !ok {
		return false
	}
	all := checkout.All()
	if !slices.Contains(all, checkout) {
		return false // the repository does not know this worktree
	}
	for _, other := range all {
		twin := filepath.Join(other.Path, strings.TrimPrefix(dir, checkout.Path))
		if other != checkout && slices.ContainsFunc(granted, func(root string) bool { return Within(root, twin) }) {
			return true
		}
	}
	return false
}

// Reserved reports whether the resolved path is one that no tool may write:
// it is in lds's config, state, cache, plugin or global recipe folders, or it
// would be taken for the host or a plugin beside it.
func Reserved(s *sdk.Session, path string) bool {
	// The comparison ignores case, as some file systems do.
	path = strings.ToLower(path)
	host := strings.ToLower(s.HostPath)
	if path == host || host != "" && strings.HasPrefix(path, filepath.Join(filepath.Dir(host), protocol.BinaryPrefix)) {
		return true
	}
	return slices.ContainsFunc(s.ReservedDirs, func(dir string) bool { return Within(strings.ToLower(dir), path) })
}

// HoldsReserved reports whether moving, replacing or deleting the resolved
// folder dir would touch a [Reserved] path.
func HoldsReserved(s *sdk.Session, dir string) bool {
	inside := func(path string) bool { return Within(strings.ToLower(dir), strings.ToLower(path)) }
	return Reserved(s, dir) || inside(s.HostPath) || slices.ContainsFunc(s.ReservedDirs, inside)
}
