// Package overlap finds the files that two checkouts have both changed,
// committed or not, and those among them that would conflict. It only reads.
//
// Conflicts come from a trial merge, in which an untracked file of over 4 MiB counts as one.
package overlap

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
)

// maxUntracked is the size of the largest untracked file that is merged on trial.
// A larger one is taken to conflict, if the other side has changed that path too.
const maxUntracked = 4 << 20

// A Survey compares the checkouts of one repository, and reads each once.
// It is not safe for concurrent use.
type Survey struct {
	repo *git.Repo
	// trunk is the main checkout's commit, or "".
	trunk string
	trial *git.Trial
	memo  *memo
}

// New returns a Survey of repo's repository. The caller must Close it.
func New(ctx context.Context, repo *git.Repo) (*Survey, error) {
	s := &Survey{repo: repo}
	main, ok := repo.MainCheckout()
	if !ok {
		return s, nil
	}
	var err error
	s.trunk, err = repo.At(main).Head(ctx)
	return s, err
}

// Close deletes the Survey's temporary files.
func (s *Survey) Close() {
	s.memo.save()
	if s.trial != nil {
		s.trial.Close()
	}
}

// Changes are what one checkout has that the main checkout's commit lacks.
type Changes struct {
	repo *git.Repo
	// Head is empty before the first commit.
	Head string
	// Base is the last commit that it shares with the main checkout, or else Head.
	Base string
	// Committed and Uncommitted are sorted paths.
	Committed, Uncommitted []string

	// related says that the checkout shares history with the main one, so that Committed is known.
	related bool
	// tooLarge are the paths among Uncommitted that tree lacks.
	tooLarge []string
	tree     string
	// fingerprint stands for the files in the keys of the memo.
	fingerprint string
}

// Changes reads the changes of a checkout, whose status is given.
func (s *Survey) Changes(ctx context.Context, checkout *git.Repo, st *git.Status) (*Changes, error) {
	c := &Changes{repo: checkout, Head: st.Head, Base: st.Head, Uncommitted: git.Union(st.Changed(), st.Untracked)}
	for _, path := range st.Untracked {
		if info, err := os.Lstat(filepath.Join(checkout.Path, path)); err == nil && info.Size() > maxUntracked {
			c.tooLarge = append(c.tooLarge, path)
		}
	}
	if s.memo != nil {
		c.fingerprint = fingerprint(checkout.Path, c.Head, c.Uncommitted)
	}
	if !checkout.Linked() || s.trunk == "" || c.Head == "" {
		return c, nil
	}
	fork, err := s.mergeBase(ctx, s.trunk, c.Head)
	if err != nil || fork == "" {
		return c, err
	}
	c.related, c.Base = true, fork
	c.Committed, err = s.committedSince(ctx, c, fork)
	return c, err
}

func (s *Survey) committedSince(ctx context.Context, c *Changes, base string) ([]string, error) {
	if base == c.Head {
		return nil, nil
	}
	found, err := s.memo.recall(func() (found answer, err error) {
		found.Paths, err = s.repo.ChangedPaths(ctx, git.Between(base, c.Head))
		return found, err
	}, "committed", base, c.Head)
	return found.Paths, err
}

func (s *Survey) mergeBase(ctx context.Context, a, b string) (string, error) {
	found, err := s.memo.recall(func() (found answer, err error) {
		found.Commit, err = s.repo.MergeBase(ctx, a, b)
		return found, err
	}, "base", a, b)
	return found.Commit, err
}

// An Overlap is what two checkouts have both changed.
type Overlap struct {
	Files []string `json:"files"`
	// Conflicts are those among Files that git could not merge.
	Conflicts []string `json:"conflicts"`
}

// Compare returns the Overlap of two checkouts. What a worktree has only
// taken from the main checkout's branch is not counted as its change.
func (s *Survey) Compare(ctx context.Context, a, b *Changes) (Overlap, error) {
	own := git.Among(git.Union(a.Committed, a.Uncommitted), git.Union(b.Committed, b.Uncommitted))
	ownIsKnown := a.related && b.related
	if a.Head == "" || b.Head == "" || ownIsKnown && len(own) == 0 {
		return Overlap{}, nil
	}
	base, err := s.mergeBase(ctx, a.Head, b.Head)
	if err != nil || base == "" {
		return Overlap{}, err
	}
	both, err := s.changedByBoth(ctx, a, b, base)
	files := both
	if ownIsKnown {
		files = git.Among(both, own)
	}
	if err != nil || len(files) == 0 {
		return Overlap{}, err
	}
	conflicts, err := s.conflicts(ctx, a, b, base)
	// A conflict in a file that one side has renamed comes under a name that the other never had.
	conflicts = git.Without(conflicts, git.Without(both, files))
	conflicts = git.Union(conflicts, git.Among(files, slices.Concat(a.tooLarge, b.tooLarge)))
	return Overlap{Files: git.Union(files, conflicts), Conflicts: conflicts}, err
}

func (s *Survey) changedByBoth(ctx context.Context, a, b *Changes, base string) ([]string, error) {
	ours, err := s.committedSince(ctx, a, base)
	if err != nil {
		return nil, err
	}
	theirs, err := s.committedSince(ctx, b, base)
	return git.Among(git.Union(ours, a.Uncommitted), git.Union(theirs, b.Uncommitted)), err
}

func (s *Survey) conflicts(ctx context.Context, a, b *Changes, base string) ([]string, error) {
	found, err := s.memo.recall(func() (found answer, err error) {
		for _, c := range []*Changes{a, b} {
			if err := s.snapshot(ctx, c); err != nil {
				return found, err
			}
		}
		found.Paths, err = s.trial.Conflicts(ctx, base, a.tree, b.tree)
		return found, err
	}, "conflicts", base, a.fingerprint, b.fingerprint)
	return found.Paths, err
}

// snapshot makes the tree of a checkout's files, unless that is done.
func (s *Survey) snapshot(ctx context.Context, c *Changes) (err error) {
	if s.trial == nil {
		if s.trial, err = s.repo.NewTrial(); err != nil {
			return err
		}
	}
	if c.tree != "" {
		return nil
	}
	head := c.Head
	if head == "" {
		if head, err = c.repo.HeadOrEmpty(ctx); err != nil {
			return err
		}
		c.Base = head
	}
	c.tree, err = s.trial.Snapshot(ctx, c.repo, head, git.Without(c.Uncommitted, c.tooLarge))
	return err
}

// Diff compares a checkout's files, untracked ones too, with its Base.
func (s *Survey) Diff(ctx context.Context, c *Changes, withPatches bool) ([]git.FileDiff, error) {
	if len(c.Committed)+len(c.Uncommitted) == 0 {
		return nil, nil
	}
	if err := s.snapshot(ctx, c); err != nil {
		return nil, err
	}
	files, err := s.trial.Diff(ctx, c.repo, c.Base, c.tree, withPatches)
	for _, path := range c.tooLarge {
		files = append(files, git.FileDiff{Change: git.Change{Path: path, Kind: "new"}, Truncated: true})
	}
	return files, err
}

// Lines count what a diff adds and removes.
type Lines struct{ Added, Removed int }

// LinesOf returns the Lines of all files together.
func LinesOf(files []git.FileDiff) (all Lines) {
	for _, file := range files {
		all.Added, all.Removed = all.Added+file.Added, all.Removed+file.Removed
	}
	return all
}

// CountLines returns the Lines of [Survey.Diff].
func (s *Survey) CountLines(ctx context.Context, c *Changes) (Lines, error) {
	found, err := s.memo.recall(func() (answer, error) {
		files, err := s.Diff(ctx, c, false)
		return answer{Lines: LinesOf(files)}, err
	}, "lines", c.Base, c.fingerprint)
	return found.Lines, err
}
