// Package place turns the names that an agent gives into paths, and back.
package place

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// A Place is the folder that one call works in. It is not safe for concurrent use.
type Place struct {
	Scope *files.Scope
	// Dir is absolute and resolved. Relative names start there.
	Dir  string
	root string
}

// New returns the Place for a working_dir argument, which git and recipe tools
// read in the same way. Empty means the root.
func New(ctx context.Context, s *sdk.Session, workingDir string) (*Place, error) {
	dir, err := claims.ReadDir(s, workingDir)
	return &Place{Scope: files.NewScope(ctx, s), Dir: dir, root: s.Root}, err
}

// ForOperator returns the Place of a command that a person runs.
func ForOperator(ctx context.Context, s *sdk.Session) *Place {
	return &Place{Scope: files.NewOperatorScope(ctx, s), Dir: s.Root, root: s.Root}
}

// ResolveExactly is [files.Scope.Resolve] for a name that starts from Dir.
func (pl *Place) ResolveExactly(name string, use files.Use) (files.Path, error) {
	if pl.Dir != pl.root && !filepath.IsAbs(name) && name != "~" && !strings.HasPrefix(name, "~/") {
		name = pl.Dir + "/" + name // not Join, which would take .. before links
	}
	return pl.Scope.Resolve(name, use)
}

// Resolve is ResolveExactly, but a name that does not exist stands for one that
// differs only in its Unicode form. Such names look alike, so a model cannot
// tell which it has seen.
func (pl *Place) Resolve(name string, use files.Use) (files.Path, error) {
	p, err := pl.ResolveExactly(name, use)
	if err != nil || text.IsASCII(name) {
		return p, err
	}
	if twin := findTwin(p.Abs(), norm.NFC.String); twin != p.Abs() {
		return pl.Scope.Resolve(twin, use)
	}
	return p, nil
}

// Explain adds to a not_found error about name the path of a file whose name
// differs only in case, in its Unicode form or in the kind of its spaces.
func (pl *Place) Explain(name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p, resolveErr := pl.ResolveExactly(name, files.Read)
	if resolveErr != nil {
		return err
	}
	twin := findTwin(p.Abs(), func(name string) string {
		return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(name)), " "))
	})
	if found, resolveErr := pl.Scope.Resolve(twin, files.Read); resolveErr == nil && twin != p.Abs() {
		if _, statErr := found.Lstat(); statErr == nil {
			return sdk.Errorf(sdk.CodeNotFound, "%w. There is %+q, which differs only in case, spaces or accents' form",
				err, pl.Shown(twin))
		}
	}
	return err
}

// findTwin returns path, with each part that does not exist replaced by an
// existing name that has the same key.
func findTwin(path string, key func(string) string) string {
	if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	dir, name := findTwin(filepath.Dir(path), key), filepath.Base(path)
	if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
		entries, _ := os.ReadDir(dir)
		wanted := key(name)
		for _, entry := range entries {
			if key(entry.Name()) == wanted {
				return filepath.Join(dir, entry.Name())
			}
		}
	}
	return filepath.Join(dir, name)
}

// Shown returns an absolute path as the agent should see it: from Dir if it is
// in Dir, and otherwise whole. Either form can be given back in the same call.
func (pl *Place) Shown(abs string) string {
	switch {
	case abs == pl.Dir:
		return "."
	case roots.Within(pl.Dir, abs):
		return strings.TrimPrefix(abs[len(pl.Dir):], "/")
	}
	return abs
}
