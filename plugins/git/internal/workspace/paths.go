package workspace

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// rootFolder returns the session's root as a path from the top of its checkout. It is usually ".".
func (w *Workspace) rootFolder() string {
	home, _ := roots.FindCheckout(w.Session.Root)
	folder, err := filepath.Rel(home.Path, w.Session.Root)
	if err != nil {
		return "."
	}
	return filepath.ToSlash(folder)
}

// Locate returns an agent's paths as paths from the top of the checkout.
//
// Where the session's root is a folder inside its checkout, a path may start at
// the top, as git prints it, or at the root, as the file tools take it. The one
// that names something is meant. If both do, it is the first, and note says so.
// revision, which may be empty, is where to look for a file that has been deleted.
func (w *Workspace) Locate(
	ctx context.Context,
	revision string,
	paths ...string,
) (located []string, note string, _ error) {
	var notes []string
	for _, given := range paths {
		name, excluded := git.CutExclusion(given)
		if excluded && w.Exists(given) {
			name, excluded = given, false
		}
		found, other, err := w.locate(ctx, revision, name)
		if err != nil {
			return nil, "", err
		}
		if other != "" {
			const format = "%s was taken from the top of the checkout; for the one in the session's root, pass %s"
			notes = append(notes, fmt.Sprintf(format, found, other))
		}
		if excluded {
			found = ":!" + found
		}
		located = append(located, found)
	}
	return located, strings.Join(notes, ". "), nil
}

// locate also returns the other file that name could mean, if there is one.
func (w *Workspace) locate(ctx context.Context, revision, name string) (found, other string, err error) {
	fromTop, topErr := w.Relative(name)
	folder := w.rootFolder()
	if folder == "." || name == "" || filepath.IsAbs(name) {
		return fromTop, "", topErr
	}
	fromRoot, err := w.Relative(path.Join(folder, name))
	if err != nil {
		return fromTop, "", topErr
	}
	if topErr != nil {
		return fromRoot, "", nil // it begins with ..
	}
	inHistory := func(ctx context.Context, path string) bool { return w.InHistory(ctx, revision, path) }
	for _, has := range []func(context.Context, string) bool{w.Has, inHistory} {
		switch atTop, atRoot := has(ctx, fromTop), has(ctx, fromRoot); {
		case atTop && atRoot:
			return fromTop, fromRoot, nil
		case atTop:
			return fromTop, "", nil
		case atRoot:
			return fromRoot, "", nil
		}
	}
	return fromTop, "", nil
}

// Confine is Locate for paths that a tool will change. They must lie in the
// session's root, and none at all means that folder. None may be inside a submodule.
func (w *Workspace) Confine(ctx context.Context, paths []string) ([]string, error) {
	folder := w.rootFolder()
	if len(paths) == 0 && folder != "." {
		return []string{folder}, nil
	}
	confined := make([]string, len(paths))
	for i, given := range paths {
		found, other, err := w.locate(ctx, "", given)
		if err != nil {
			return nil, err
		}
		if folder != "." && !roots.Within(folder, found) {
			if found != "." && !strings.HasPrefix(found, "*") || other == "" {
				const message = "%s is outside the session root; paths from the top of %s must begin with %s/"
				return nil, sdk.Errorf(sdk.CodePathNotAllowed, message, given, w.Path, folder)
			}
			found = other // "everything" means everything in the root
		}
		if inner := w.SubmoduleAround(ctx, found); inner != nil {
			return nil, inner.Refusal()
		}
		confined[i] = found
	}
	return confined, nil
}
