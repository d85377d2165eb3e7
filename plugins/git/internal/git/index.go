package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
)

// Stage makes the index match the working tree for the unstaged and conflicted
// files of status, and adds the given untracked ones, ignored or not.
func (r *Repo) Stage(ctx context.Context, status *Status, untracked []string) error {
	gone := Gone(status.Unstaged)
	present := slices.Concat(status.Conflicts(), Without(Paths(status.Unstaged), gone), untracked)
	if err := r.updateIndex(ctx, gone, "--force-remove"); err != nil {
		return err
	}
	return r.updateIndex(ctx, present, "--add", "--remove", "--replace")
}

func (r *Repo) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})
	_, err := r.run(ctx, command{args: args, writes: true, stdin: joinNUL(paths)})
	return err
}

// StagedPaths lists the paths in which the index differs from HEAD.
func (r *Repo) StagedPaths(ctx context.Context) ([]string, error) {
	since := func(tree string) ([]string, error) {
		return r.names(ctx, IndexAgainst(tree), "--ita-invisible-in-index", "--ignore-submodules=none")
	}
	if paths, err := since("HEAD"); err == nil {
		return paths, nil
	}
	head, err := r.HeadOrEmpty(ctx) // there may be no commit yet
	if err != nil {
		return nil, err
	}
	return since(head)
}

// CheckKnown returns a not_found error unless each of specs matches a file of
// HEAD or the index or, if untracked is set, any other that is not ignored.
func (r *Repo) CheckKnown(ctx context.Context, specs []Pathspec, untracked bool) error {
	head, err := r.HeadOrEmpty(ctx)
	if err != nil {
		return err
	}
	return r.CheckKnownAt(ctx, head, specs, untracked)
}

// CheckKnownAt is CheckKnown with the sha of a commit or tree in place of HEAD.
func (r *Repo) CheckKnownAt(ctx context.Context, tree string, specs []Pathspec, untracked bool) error {
	args, what := []string{"ls-files", "--error-unmatch", "--cached", "--with-tree=" + tree}, "tracked file"
	if untracked {
		args, what = append(args, "--others", "--exclude-standard"), "file"
	}
	_, err := r.run(ctx, command{args: withPaths(specs, args...), clipped: true})
	if f, ok := errors.AsType[*failure](err); ok && f.status == 1 {
		var unmatched []string
		for _, spec := range specs {
			if _, path, _ := strings.Cut(string(spec), ")"); strings.Contains(f.output, string(spec)) {
				unmatched = append(unmatched, path)
			}
		}
		return sdk.Errorf(sdk.CodeNotFound, "no %s matches %q; paths start at %s, as in git_status", what, unmatched, r.Path)
	}
	return err
}

// Ignored returns those of the relative paths that exist, are untracked and are ignored.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	var existing []string
	for _, path := range paths {
		if r.Exists(path) {
			existing = append(existing, "./"+path) // so that a leading colon is no magic
		}
	}
	if len(existing) == 0 {
		return nil, nil
	}
	out, err := r.output(ctx, command{args: []string{"check-ignore", "-z", "--stdin"}, stdin: joinNUL(existing)})
	if exitedWith(err, 1) {
		return nil, nil
	}
	ignored := split(out, "\x00")
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}

// An IndexCopy is the index as it was at some moment.
type IndexCopy struct{ dir, original string }

// CopyIndex copies the index aside. Discard the copy when done.
func (r *Repo) CopyIndex() (IndexCopy, error) {
	dir, err := os.MkdirTemp(r.GitDir, "lds-index-")
	if err != nil {
		return IndexCopy{}, err
	}
	c := IndexCopy{dir: dir, original: filepath.Join(r.GitDir, "index")}
	if err := copyWithTime(c.original, c.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Discard()
		return IndexCopy{}, err
	}
	return c, nil
}

func (c IndexCopy) path() string { return filepath.Join(c.dir, "index") }

// Discard deletes the copy.
func (c IndexCopy) Discard() { _ = os.RemoveAll(c.dir) }

// PutBack makes the copy the index again.
func (c IndexCopy) PutBack() error { return replaceIndex(c.original, c.path()) }

// replaceIndex renames a file to index, under git's own lock. If there is no such file, it removes index.
func replaceIndex(index, with string) error {
	lock, err := os.OpenFile(index+".lock", os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = os.Rename(with, index); errors.Is(err, fs.ErrNotExist) {
		err = os.RemoveAll(index)
	}
	return errors.Join(err, lock.Close(), os.Remove(lock.Name()))
}

// WithoutStaged calls commit with a Repo whose index lacks the staged changes to
// others. They stay staged in the checkout's own index.
func (r *Repo) WithoutStaged(ctx context.Context, others []string, commit func(*Repo) error) error {
	if len(others) == 0 {
		return commit(r)
	}
	index, err := r.CopyIndex()
	if err != nil {
		return err
	}
	defer index.Discard()
	scratch := r.withIndex(index.path())
	if err := scratch.writePaths(ctx, Literal(others...), "reset", "--quiet"); err != nil {
		return err
	}
	if err := commit(scratch); err != nil {
		return err
	}
	// A hook may have staged more.
	committed, err := scratch.readEntries(ctx)
	if err != nil {
		return err
	}
	staged, err := r.readEntries(ctx)
	if err != nil {
		return err
	}
	return r.writeEntries(ctx, committed, Without(staged.differing(committed), others))
}

// OutsideIndex returns those of the relative paths that the index does not have.
func (r *Repo) OutsideIndex(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := r.readEntries(ctx, paths...)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return len(index[path]) > 0 }), err
}
