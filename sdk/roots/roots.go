// Package roots decides which folders an agent may point a tool at, and finds
// the git checkouts that they belong to. Use it when an argument names a
// project, or when a plugin must know whether a path is in a linked worktree.
package roots

import (
	"cmp"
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

// Resolve applies the rule of session_start to a folder that the agent named,
// and returns it as an absolute path with symlinks resolved. Use it for every
// argument that names a root. A relative path starts from the session's root.
//
// If the operator named roots, the folder must lie in one of them or in one of
// their git worktrees. Otherwise it must lie in a project, and not in one of
// the home folder's dot-folders, unless lds was launched there or in another
// checkout of the same repository.
func Resolve(s *sdk.Session, path string) (string, error) {
	dir := Real(Abs(cmp.Or(s.Root, s.LaunchRoot), path))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || path == "" {
		return "", sdk.Errorf(sdk.CodeNotFound,
			"session root does not exist: %s; name an existing folder", clip.Line(path, 500))
	}
	if reason := refusal(s, dir); reason != "" {
		return "", sdk.Errorf(sdk.CodePathNotAllowed, "%s cannot be a root: %s", dir, reason)
	}
	return dir, nil
}

func refusal(s *sdk.Session, dir string) string {
	// A grant reaches into a dot-folder only if it starts in one.
	covers := func(granted string) bool {
		return Within(granted, dir) && (InHomeDotFolder(granted) || !InHomeDotFolder(dir))
	}
	switch {
	case slices.Contains(s.AllowedRoots, dir):
		return ""
	case tooWide(dir, home()):
		return "it is too wide; name a project inside it"
	case InGitDir(dir):
		return "it is inside a .git folder"
	case slices.ContainsFunc(s.AllowedRoots, covers), mirrorsOneOf(s.AllowedRoots, dir):
		return ""
	case len(s.AllowedRoots) > 0:
		return "the operator allows only " + strings.Join(s.AllowedRoots, ", ") + " and their git worktrees"
	case covers(s.LaunchRoot), mirrorsOneOf([]string{s.LaunchRoot}, dir):
		return ""
	case InHomeDotFolder(dir):
		return "it is in a dot-folder of the home folder; the operator can launch lds there, or add it to allowed_roots"
	}
	if _, ok := FindProject(dir); !ok {
		return "it is in no project (a folder with .git, a justfile or .safe-dev.toml); " +
			"the operator can name it with --root"
	}
	return ""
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
