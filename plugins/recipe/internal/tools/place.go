package tools

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// backgroundTimeout bounds a background run for which nobody has set a limit.
const backgroundTimeout = time.Hour

// runOptions are the arguments that all tools that run something share.
type runOptions struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"The path or name of the worktree to run in; default: the session's root"`
	Background bool   `json:"background,omitempty" desc:"Whether to return at once, and let the run go on"`
}

// timeout returns the limit that was set, or else the one that fits the plan.
func timeout(s *sdk.Session, plan runs.Plan, set time.Duration) time.Duration {
	if plan.InBackground() || plan.MoveAfter > 0 {
		return cmp.Or(set, max(backgroundTimeout, s.Timeout))
	}
	return cmp.Or(set, s.Timeout)
}

// A place is the session's root, or the same folder in another checkout of
// its repository. dir is empty when there is no session.
type place struct {
	session *sdk.Session
	dir     string
}

// placeToRead resolves working_dir. It admits no folder below a root: the
// justfile and .safe-dev.toml of such a folder were not allowed by anyone.
func placeToRead(s *sdk.Session, workingDir string) (place, error) {
	dir, err := claims.ReadDir(s, workingDir)
	if err != nil || dir == s.Root {
		return place{s, dir}, err
	}
	if home, ok := roots.FindCheckout(s.Root); ok {
		if other, ok := home.Holding(dir); ok {
			if twin := twin(s.Root, home, other); dir == twin || dir == other.Path {
				twin, err = claims.ReadDir(s, twin)
				return place{s, twin}, err
			}
		}
	}
	return place{}, sdk.Errorf(
		sdk.CodePathNotAllowed,
		"working_dir must be the session root or the top of one of its worktrees, "+
			"and %s is a folder inside; run_tests takes a path",
		dir,
	)
}

// placeToRun is placeToRead for a place that the caller must be free to write.
func placeToRun(s *sdk.Session, workingDir string) (place, error) {
	at, err := placeToRead(s, workingDir)
	if err != nil {
		return at, err
	}
	return at, claims.CheckWrite(s, at.dir)
}

// splitAtWorktree returns the worktree that path leads into, if it is another
// than the root's, and path as an absolute one. File tools know a worktree's
// files by such paths, and testing them from the root would test other code.
func splitAtWorktree(s *sdk.Session, path string) (worktree, same string) {
	home, _ := roots.FindCheckout(s.Root)
	abs := path
	if !filepath.IsAbs(path) {
		abs = s.Root + "/" + path
	}
	file, _, _ := strings.Cut(abs, "::")
	other, ok := roots.FindCheckout(filepath.Clean(file))
	if ok && other.Linked() && other.CommonDir == home.CommonDir && other != home {
		return other.Path, abs
	}
	return "", path
}

// twin returns the folder of checkout to that matches dir in checkout from.
func twin(dir string, from, to roots.Checkout) string {
	return filepath.Join(to.Path, strings.TrimPrefix(dir, from.Path))
}

// projects returns the folders whose justfile applies, the first that has one.
func (p place) projects() []string {
	if p.dir == "" {
		return nil
	}
	return slices.Compact([]string{p.dir, p.session.Root})
}

// configs returns the .safe-dev.toml files that apply, the first that exists.
func (p place) configs() []string {
	if p.dir == "" {
		return nil
	}
	paths, own := p.sharedConfigs(), filepath.Join(p.session.Root, targets.FileName)
	if !slices.Contains(paths, own) {
		paths = append(paths, own)
	}
	return paths
}

// sharedConfigs returns those of configs that are the same for every agent: the
// checkout's own, and the main checkout's, since one that git ignores is only there.
func (p place) sharedConfigs() []string {
	paths := []string{filepath.Join(p.dir, targets.FileName)}
	if checkout, ok := roots.FindCheckout(p.dir); ok && checkout.Linked() {
		if all := checkout.All(); len(all) > 0 && !all[0].Linked() {
			paths = append(paths, filepath.Join(twin(p.dir, checkout, all[0]), targets.FileName))
		}
	}
	return paths
}
