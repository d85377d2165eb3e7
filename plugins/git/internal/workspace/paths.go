package workspace

import (
	"path/filepath"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// Confine returns the relative form of paths that a tool will change. Where
// the session's root is a folder inside its checkout, they must lie in that
// folder, and none at all means that folder.
func (w *Workspace) Confine(paths []string) ([]string, error) {
	home, _ := roots.FindCheckout(w.Session.Root)
	scope, err := filepath.Rel(home.Path, w.Session.Root)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 && scope != "." {
		return []string{scope}, nil
	}
	relative := make([]string, len(paths))
	for i, path := range paths {
		if relative[i], err = w.Relative(path); err != nil {
			return nil, err
		}
		if scope != "." && !roots.Within(scope, relative[i]) {
			return nil, sdk.Errorf(
				sdk.CodePathNotAllowed,
				"%s is outside the session root; paths start at %s, so they must begin with %s/",
				path,
				w.Path,
				scope,
			)
		}
	}
	return relative, nil
}
