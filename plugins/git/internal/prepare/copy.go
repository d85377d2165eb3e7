package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// progressEvery is the number of files between two reports of progress.
const progressEvery = 2000

// CopyTo copies the files that a checkout does not have yet. It returns their
// paths, and notes on those that it left out.
func (f Files) CopyTo(ctx context.Context, checkout *git.Repo) (copied, notes []string) {
	if len(f.paths) == 0 {
		return nil, f.notes
	}
	c := copier{from: f.source.Path, to: checkout.Path, folders: map[string]bool{".": true}}
	var repositories, failed []string
	for i, path := range f.paths {
		if ctx.Err() != nil {
			break
		}
		if i%progressEvery == progressEvery-1 {
			sdk.Progress(ctx, float64(i), float64(len(f.paths)), "copying ignored files")
		}
		switch {
		case checkout.Exists(path):
		case strings.HasSuffix(path, "/"):
			if other := f.source.RepoAt(path); other == nil || other.CommonDir != checkout.CommonDir {
				repositories = append(repositories, path)
			}
		default:
			if err := c.copy(path); err != nil {
				failed = append(failed, fmt.Sprintf("%s (%v)", path, cmp.Or(errors.Unwrap(err), err)))
			} else {
				copied = append(copied, path)
			}
		}
	}
	copied, unignored := removeUnignored(ctx, checkout, copied)
	if err := c.relocateEnvironments(copied); err != nil {
		notes = append(notes, "A Python environment was copied, and may still run the main checkout's: "+err.Error())
	}
	return copied, slices.Concat(f.notes, notes,
		noteOn("Repositories are not copied: %s.", repositories),
		noteOn("Not copied, since this branch does not ignore them: %s.", unignored),
		noteOn("Could not be copied: %s.", failed))
}

// removeUnignored removes the copies that the next commit would take.
func removeUnignored(ctx context.Context, checkout *git.Repo, copied []string) (kept, removed []string) {
	if len(copied) == 0 {
		return nil, nil
	}
	untracked, err := checkout.UntrackedUnder(ctx)
	if err != nil {
		untracked = copied
	}
	removed = git.Among(copied, untracked)
	for _, path := range removed {
		_ = os.Remove(filepath.Join(checkout.Path, path))
	}
	return git.Without(copied, removed), removed
}

// A copier copies files from the top of one checkout to the top of another.
type copier struct {
	from, to string
	// folders holds those that are known to exist in the second, and to be no links.
	folders map[string]bool
}

func (c copier) copy(path string) error {
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := c.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return c.copyLink(from, to)
	}
	if err := cloneFile(from, to, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime()) // build tools go by the time
}

// makeFolder follows no link, since the branch could have one that leads anywhere.
func (c copier) makeFolder(dir string) error {
	if c.folders[dir] {
		return nil
	}
	if err := c.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	original, err := os.Stat(filepath.Join(c.from, dir))
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(c.to, dir), original.Mode().Perm()|0o700); err != nil {
		if info, statErr := os.Lstat(filepath.Join(c.to, dir)); statErr != nil || !info.IsDir() {
			return err
		}
	}
	c.folders[dir] = true
	return nil
}

// copyLink points a link into the first checkout at the same place in the
// second, and any other at what it led to.
func (c copier) copyLink(from, to string) error {
	written, err := os.Readlink(from)
	if err != nil {
		return err
	}
	target := written
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	if !roots.Within(c.from, target) && roots.Within(c.from, roots.Real(target)) {
		target = roots.Real(target)
	}
	if roots.Within(c.from, target) {
		if target, err = filepath.Rel(filepath.Dir(from), target); err != nil {
			return err
		}
	}
	return os.Symlink(target, to)
}

// copyBytes makes a new file. On Linux, io.Copy has the kernel share the blocks where the file system can.
func copyBytes(from, to string, perm fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = cmp.Or(err, out.Close()); err != nil {
		_ = os.Remove(to)
	}
	return err
}
