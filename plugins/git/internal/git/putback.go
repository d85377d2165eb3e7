package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// PutBack returns the files and the index to how they were. It leaves a file
// that was changed after until, and what someone else has staged. If it replaces
// content that git has no copy of, it saves that first. It can be called again
// after a failure.
func (b *Backup) PutBack(ctx context.Context, until time.Time) (*Saved, error) {
	r := b.repo
	before, err := r.withIndex(b.file("index")).readEntries(ctx)
	if err != nil {
		return nil, err
	}
	now, err := r.readEntries(ctx)
	if err != nil {
		return nil, err
	}
	// Outside the plan, a conflict is the command's, and any other change is not.
	var conflicts, othersStaged []string
	for _, path := range Without(before.differing(now), AsStrings(b.Files, b.Folders, b.Absent)) {
		if now.conflicted(path) && len(before[path]) == 0 {
			conflicts = append(conflicts, path)
		} else {
			othersStaged = append(othersStaged, path)
		}
	}
	written := slices.DeleteFunc(b.written(conflicts), func(path string) bool {
		return modified(filepath.Join(r.Path, path)).After(until)
	})

	// What git has a copy of goes first, which makes room on a full disk.
	unknown := r.unknownContent(ctx, written)
	if err := r.removeFiles(Without(written, unknown)); err != nil {
		return nil, err
	}
	var saved *Saved
	if len(unknown) > 0 {
		if saved, err = r.saveFiles(ctx, b.Head, "undoing "+b.Tool, unknown); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(r.removeFiles(unknown), b.restoreFiles()); err != nil {
		return saved, err
	}
	if err := b.restoreIndex(); err != nil {
		return saved, err
	}
	return saved, r.writeEntries(ctx, now, othersStaged)
}

// written lists the files that are not as the backup has them. added are new files outside the plan.
func (b *Backup) written(added []string) []string {
	var paths []string
	isFile := func(path string) bool {
		info := b.repo.lstat(path)
		return info != nil && !info.IsDir()
	}
	for i, path := range AsStrings(b.Files) {
		if isFile(path) && !sameFile(b.content(i), filepath.Join(b.repo.Path, path)) {
			paths = append(paths, path)
		}
	}
	for _, path := range append(AsStrings(b.Folders, b.Absent), added...) {
		if isFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// sameFile reports whether path is the file that keep has kept, or a copy of it.
func sameFile(kept, path string) bool {
	if target, err := os.Readlink(kept); err == nil {
		current, _ := os.Readlink(path)
		return current == target
	}
	old, err := os.Lstat(kept)
	if err != nil {
		return true // there is nothing to put in its place
	}
	current, err := os.Lstat(path)
	return err == nil && current.Size() == old.Size() && current.Mode() == old.Mode() &&
		current.ModTime().Equal(old.ModTime())
}

// unknownContent returns the files whose content is in no object of the repository.
func (r *Repo) unknownContent(ctx context.Context, paths []string) []string {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info := r.lstat(path)
		return info == nil || !info.Mode().IsRegular() || info.Size() == 0
	})
	if len(paths) == 0 {
		return nil
	}
	shas, err := r.hashFiles(ctx, paths)
	if err != nil {
		return paths // a filter has failed
	}
	lookup := command{args: []string{"cat-file", "--batch-check"}, stdin: strings.Join(shas, "\n") + "\n"}
	out, err := r.output(ctx, lookup)
	answers := split(out, "\n")
	if err != nil || len(answers) != len(paths) {
		return paths
	}
	var unknown []string
	for i, answer := range answers {
		if strings.HasSuffix(answer, " missing") {
			unknown = append(unknown, paths[i])
		}
	}
	return unknown
}

// removeFiles deletes files, with the folders that this leaves empty.
func (r *Repo) removeFiles(paths []string) error {
	top, err := os.OpenRoot(r.Path)
	if err != nil {
		return err
	}
	defer func() { _ = top.Close() }()
	for _, path := range paths {
		if err := top.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := filepath.Dir(path); dir != "." && top.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

// restoreFiles fills each place of the plan that is free.
func (b *Backup) restoreFiles() error {
	r := b.repo
	// A folder that the command made is empty by now, unless it holds someone's work.
	for _, path := range AsStrings(b.Files, b.Absent) {
		if info := r.lstat(path); info != nil && info.IsDir() {
			_ = os.Remove(filepath.Join(r.Path, path))
		}
	}
	free := func(path string) bool { return r.firstNonFolder(path) == "" && !r.Exists(path) }
	for i, path := range AsStrings(b.Files) {
		if !free(path) {
			continue
		}
		target := filepath.Join(r.Path, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := keep(b.content(i), target); err != nil {
			return err
		}
	}
	for _, path := range AsStrings(b.Folders) {
		if !free(path) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(r.Path, path), 0o777); err != nil {
			return err
		}
	}
	return nil
}

func (b *Backup) restoreIndex() error {
	kept, index := b.file("index"), b.repo.gitFile("index")
	if _, err := os.Lstat(kept); err != nil {
		return replaceIndex(index, kept) // there was no index
	}
	// The backup keeps its own link, for a second attempt.
	link := b.file("index.link")
	_ = os.Remove(link)
	if err := keep(kept, link); err != nil {
		return err
	}
	return replaceIndex(index, link)
}
