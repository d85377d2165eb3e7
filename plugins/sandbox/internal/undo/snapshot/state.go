package snapshot

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/roots"
)

// State returns what the tree has at the relative path, in the history's terms.
// Of content that git keeps, it sets the Blob and leaves Open to the caller.
func (t *Tracker) State(tree *Tree, path string) history.State {
	entry, _ := tree.Lookup(path)
	if entry == nil {
		return history.State{}
	}
	state := history.State{Kind: history.KindOf(entry.Mode), Mode: entry.Mode &^ os.ModeType}
	switch {
	case state.Kind == history.Link:
		state.Target = entry.Text
	case state.Kind != history.File:
	case entry.Skipped != 0:
		state.Size, state.Unread, state.Modified = entry.Stamp.Size, true, entry.Stamp.Modified
	case entry.Text != "":
		state.Size, state.Sum, state.Modified = entry.Stamp.Size, entry.Sum, entry.Stamp.Modified
		state.Blob = history.GitBlob{GitDir: t.gitDirOf(tree, path), ID: entry.Text, CRLF: entry.CRLF}
	default:
		state.Size, state.Sum, state.Modified = entry.Stamp.Size, entry.Sum, entry.Stamp.Modified
		t.Bind(&state)
	}
	return state
}

// Bind makes the Open of a file's state read from the cache, if that has its content.
func (t *Tracker) Bind(state *history.State) {
	if path := t.cache.path(state.Sum); t.cache.has(state.Sum, state.Size) {
		state.Open = history.Checked(path, state.Sum, func() (io.ReadCloser, error) { return os.Open(path) })
	}
}

// gitDirOf returns the git folder of the repository that held path when tree
// was taken. A submodule's .git file may have gone since, so the tree's copy is read.
func (t *Tracker) gitDirOf(tree *Tree, path string) string {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if marker, _ := tree.Lookup(dir + "/.git"); marker != nil && marker.isCopied() {
			text, _ := os.ReadFile(t.cache.path(marker.Sum))
			target := strings.TrimRight(strings.TrimPrefix(string(text), "gitdir: "), "\r\n")
			return roots.Abs(filepath.Join(t.top, dir), target)
		}
	}
	if t.gitDir == "" {
		t.gitDir, _ = gitDirAt(t.top, t.top)
		t.gitDir = cmp.Or(t.gitDir, t.top+"/.git")
	}
	return t.gitDir
}
