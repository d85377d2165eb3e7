package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/internal/gitstep"
)

// Saved names the commit that holds work which a tool was about to discard.
type Saved struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// Save records the changes in status, and the files of extra, as a commit under
// refs/lds/, and changes nothing else. The commit has their exact bytes, and
// every other file as the index has it. Its parents are HEAD and, if anything
// is staged, a commit of the index.
func (r *Repo) Save(ctx context.Context, status *Status, before string, extra ...string) (*Saved, error) {
	saved, err := r.save(ctx, status, before, extra)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed, because the uncommitted work could not be saved first: %w", err)
	}
	return saved, nil
}

// saveFiles is Save for files alone.
func (r *Repo) saveFiles(ctx context.Context, head, before string, files []string) (*Saved, error) {
	return r.save(ctx, &Status{Head: head}, before, files)
}

func (r *Repo) save(ctx context.Context, status *Status, before string, extra []string) (*Saved, error) {
	index, err := r.CopyIndex()
	if err != nil {
		return nil, err
	}
	defer index.Discard()
	scratch := r.withIndex(index.path())

	// A tree cannot hold a conflict, so the file stands in for it.
	conflicts, err := r.Unmerged(ctx)
	if err != nil {
		return nil, err
	}
	if err := scratch.updateIndex(ctx, conflicts, "--force-remove"); err != nil {
		return nil, err
	}
	var parents []string
	if status.Head != "" {
		parents = append(parents, status.Head)
	}
	staged, err := scratch.StagedPaths(ctx)
	if err != nil {
		return nil, err
	}
	if len(staged) > 0 {
		sha, err := scratch.commitIndex(ctx, "Index before "+before, parents)
		if err != nil {
			return nil, err
		}
		parents = append(parents, sha)
	}
	if err := scratch.stageExact(ctx, Union(conflicts, Paths(status.Unstaged), status.Untracked, extra)); err != nil {
		return nil, err
	}
	sha, err := scratch.commitIndex(ctx, "Files of "+r.Path+" before "+before+"\n\n"+exactNote, parents)
	if err != nil {
		return nil, err
	}
	return r.SaveCommit(ctx, sha)
}

// SaveCommit keeps a commit and its history reachable, under refs/lds/.
func (r *Repo) SaveCommit(ctx context.Context, sha string) (*Saved, error) {
	saved := &Saved{Ref: gitstep.SavedName(sha), SHA: sha}
	_, err := r.write(ctx, "update-ref", saved.Ref, sha)
	return saved, err
}

// commitIndex makes a commit that no branch has. It needs neither the user's
// identity nor a signing key, so that saving cannot fail for want of them.
func (r *Repo) commitIndex(ctx context.Context, message string, parents []string) (string, error) {
	tree, err := r.output(ctx, command{args: []string{"write-tree"}, writes: true})
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", strings.TrimSpace(tree)}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	identity := []string{
		"GIT_AUTHOR_NAME=lds",
		"GIT_AUTHOR_EMAIL=lds@localhost",
		"GIT_COMMITTER_NAME=lds",
		"GIT_COMMITTER_EMAIL=lds@localhost",
	}
	sha, err := r.output(ctx, command{args: args, writes: true, stdin: message + "\n", env: identity})
	return strings.TrimSpace(sha), err
}

// FilesAt returns the files that must go if each of paths is to be a file: the
// one there, those in a folder there, or one that stands where a folder must be.
func (r *Repo) FilesAt(paths []string) []string {
	var files []string
	for _, path := range paths {
		if blocker := r.firstNonFolder(path); blocker != "" {
			files = append(files, blocker)
			continue
		}
		_ = filepath.WalkDir(filepath.Join(r.Path, path), func(found string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && r.Exists(found[len(r.Path):]+"/.git"):
				return fs.SkipDir
			case !entry.IsDir():
				files = append(files, filepath.ToSlash(found[len(r.Path)+1:]))
			}
			return nil
		})
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// firstNonFolder returns the shortest leading part of path that exists and is no folder, or "".
func (r *Repo) firstNonFolder(path string) string {
	lead := ""
	for part := range strings.SplitSeq(path, "/") {
		lead = filepath.Join(lead, part)
		info, err := os.Lstat(filepath.Join(r.Path, lead))
		if err != nil {
			break
		}
		if !info.IsDir() {
			return filepath.ToSlash(lead)
		}
	}
	return ""
}

// Stranded reports whether status has a detached HEAD that no ref can reach,
// whose commits would be lost if HEAD moved away.
func (r *Repo) Stranded(ctx context.Context, status *Status) (bool, error) {
	if status.Branch != "" {
		return false, nil
	}
	refs, err := r.RefsContaining(ctx, status.Head)
	return len(refs) == 0, err
}
