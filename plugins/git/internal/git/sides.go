package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// A Side is one of the two versions of a file that is in conflict, by its stage in the index.
type Side string

// Ours is the side of HEAD, and Theirs that of the commit that is being brought in.
const (
	Ours   Side = "2"
	Theirs Side = "3"
)

// A FileState tells whether a path of the working tree still holds what it did.
type FileState struct {
	// Path is bytes, since a name need not be UTF-8.
	Path    []byte `json:"path"`
	Content string `json:"content"`
}

// StateOf describes what is at the relative path now.
func (r *Repo) StateOf(path string) FileState {
	const sha1Digits = 40
	state := FileState{Path: []byte(path)}
	switch info := r.lstat(path); {
	case info == nil:
	case info.Mode().IsRegular():
		state.Content = blobName(filepath.Join(r.Path, path), sha1Digits)
	default:
		target, _ := os.Readlink(filepath.Join(r.Path, path))
		state.Content = info.Mode().Type().String() + target
	}
	return state
}

// UnmarkedConflicts returns the files in conflict that have no markers to edit:
// binary files, links, submodules, and those that one side deleted or renamed.
func (r *Repo) UnmarkedConflicts(ctx context.Context) ([]FileState, error) {
	paths, err := r.Unmerged(ctx)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	index, err := r.readEntries(ctx, paths...)
	var unmarked []FileState
	for _, path := range paths {
		if index.side(path, Ours) == "" || index.side(path, Theirs) == "" || !r.HasMarkers(path) {
			unmarked = append(unmarked, r.StateOf(path))
		}
	}
	return unmarked, err
}

// side returns the mode and the object that one side has for a path, or "".
func (e entries) side(path string, side Side) string {
	for _, entry := range e[path] {
		if modeAndObject, ok := strings.CutSuffix(entry, " "+string(side)); ok {
			return modeAndObject
		}
	}
	return ""
}

// TakeSide resolves the conflict of a path, in the index and on disk. The file goes if that side lacks it.
func (r *Repo) TakeSide(ctx context.Context, path string, side Side) error {
	index, err := r.readEntries(ctx, path)
	if err != nil {
		return err
	}
	chosen := index.side(path, side)
	if chosen == "" {
		if err := r.removeFiles(Among(r.FilesAt([]string{path}), []string{path})); err != nil {
			return err
		}
		return r.updateIndex(ctx, []string{path}, "--force-remove")
	}
	if !strings.HasPrefix(chosen, submoduleMode) {
		_, err := r.write(ctx, "checkout-index", "--force", "--stage="+string(side), "--", path)
		if err != nil {
			return err
		}
	}
	return r.writeEntries(ctx, entries{path: {chosen + " 0"}}, []string{path})
}
