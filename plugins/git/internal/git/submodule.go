package git

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// A Submodule is one whose checkout differs from what the index has.
type Submodule struct {
	Path string
	// Moved says that it is at another commit, and Edited that it has uncommitted files.
	Moved, Edited bool
}

// SubmodulePaths returns the paths of the submodules whose checkouts differ from the index.
func (s *Status) SubmodulePaths() []string {
	paths := make([]string, len(s.Submodules))
	for i, submodule := range s.Submodules {
		paths[i] = submodule.Path
	}
	return paths
}

// Inner returns the Repo of the submodule or nested repository that holds the
// relative path, and that repository's own relative path. It returns nil if there is none.
func (r *Repo) Inner(path string) (*Repo, string) {
	full := filepath.Join(r.Path, path)
	checkout, ok := roots.FindCheckout(full)
	if !ok || checkout.Path == r.Path || !roots.Within(r.Path, checkout.Path) ||
		roots.Real(checkout.Path) != checkout.Path {
		return nil, ""
	}
	return Open(r.session, checkout), filepath.ToSlash(checkout.Path[len(r.Path)+1:])
}

// LeftBehind reports whether the submodule at path is at a commit that this
// repository has recorded for it before. A merge or a switch moves the pointer
// and not the checkout, and leaves it so; new work in the submodule does not.
func (r *Repo) LeftBehind(ctx context.Context, path string) (bool, error) {
	inner, _ := r.Inner(path)
	if inner == nil {
		return false, nil
	}
	head, err := inner.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	// Saved commits record any checkout, so they prove nothing.
	args := []string{"rev-list", "--full-history", "--reflog", "--exclude=refs/lds/*", "--all"}
	commits, err := r.read(ctx, withPaths(Literal(path), args...)...)
	if err != nil {
		return false, err
	}
	args = []string{"diff-tree", "--stdin", "-r", "-m", "--root", "--no-abbrev", "--ignore-submodules=none"}
	changes, err := r.output(ctx, command{args: withPaths(Literal(path), args...), stdin: commits})
	return strings.Contains(changes, " "+head+" "), err
}
