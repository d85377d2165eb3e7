package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/rebuild"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// An area is an Area that a Writer has open.
type area struct {
	Area
	index int
	// dir is the top, and kept the folder for saved files once there are any.
	dir, kept *disk.Dir
	// covers says of each folder that has been met whether its content is recorded. That is decided
	// once, before the run changes anything there, so that it cannot exempt a folder.
	covers     map[string]bool
	protection *files.Protection
}

// An Entry is a name in one of a run's checkouts, as it is now. It must be closed.
type Entry struct {
	Path   string
	Exists bool
	// Info is zero unless it Exists.
	Info disk.Info

	area *area
	// rel is the path from the top, and name its last part. dir is nil if its folder does not exist.
	rel, name string
	dir       *disk.Dir
	// covered says that a change to it is recorded.
	covered bool
}

// ErrLink means that a folder on the way to a path is a symbolic link.
var ErrLink = errors.New("the path passes a symbolic link")

// Find returns the Entry at the clean and absolute path, or nil if that lies in
// no checkout of the run. It follows no link, so that confined code cannot lead
// it to files that the code cannot see.
func (w *Writer) Find(path string) (*Entry, error) {
	e := &Entry{Path: path}
	for _, a := range w.areas {
		if roots.Within(a.Top, path) && (e.area == nil || len(a.Top) > len(e.area.Top)) {
			e.area = a
		}
	}
	if e.area == nil {
		return nil, nil
	}
	e.rel = strings.TrimPrefix(path[len(e.area.Top):], "/")
	folder, name := split(e.rel)
	e.name = cmp.Or(name, ".")
	var err error
	if e.dir, err = e.area.dir.Below(folder); err == nil {
		e.Info, err = e.dir.Stat(e.name)
	}
	e.Exists = err == nil
	switch {
	case errors.Is(err, unix.ELOOP):
		return nil, ErrLink
	case err != nil && !disk.IsAbsent(err):
		e.Close()
		return nil, err
	}
	e.covered = e.rel != "" && !isGit(name) && w.coversFolder(e.area, folder)
	return e, nil
}

// Close frees e, which may be nil.
func (e *Entry) Close() {
	if e != nil && e.dir != nil {
		e.dir.Close()
	}
}

// IsLink reports whether e, which may be nil, is a symbolic link.
func (e *Entry) IsLink() bool { return e != nil && e.Info.Mode.Type() == fs.ModeSymlink }

func (e *Entry) state() (history.State, error) {
	if !e.Exists {
		return history.State{}, nil
	}
	return history.StateOf(e.dir, e.name, e.Info)
}

func split(rel string) (folder, name string) {
	slash := strings.LastIndexByte(rel, '/')
	return rel[:max(slash, 0)], rel[slash+1:]
}

func isGit(name string) bool { return strings.EqualFold(name, ".git") }

// coversFolder reports whether changes inside the folder at rel are recorded.
func (w *Writer) coversFolder(a *area, rel string) bool {
	covers, known := a.covers[rel]
	if known {
		return covers
	}
	above, name := split(rel)
	if covers = w.coversFolder(a, above) && !isGit(name); !covers {
		return false
	}
	parent, err := a.dir.Below(above)
	if err == nil {
		defer parent.Close()
	}
	covers = !rebuild.Is(w.ctx, parent, name) && (parent == nil || !isWorktree(parent, name))
	a.covers[rel] = covers
	return covers
}

func isWorktree(parent *disk.Dir, name string) bool {
	if !parent.Has(name + "/.git") {
		return false
	}
	checkout, ok := roots.FindCheckout(parent.Path() + "/" + name)
	return ok && checkout.Linked() && checkout.Path == parent.Path()+"/"+name
}

// walk calls visit for each entry below the folder name in parent, with its path
// after prefix. It enters a folder if visit returns true.
func walk(parent *disk.Dir, name, prefix string, visit func(dir *disk.Dir, path string, entry fs.DirEntry) bool) error {
	dir, err := parent.Child(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.ListUnsorted()
	for _, entry := range entries {
		if path := prefix + "/" + entry.Name(); visit(dir, path, entry) && entry.IsDir() {
			err = cmp.Or(err, walk(dir, entry.Name(), path, visit))
		}
	}
	return err
}
