package change

import (
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// resolve judges a name that the agent gave.
func (c *Change) resolve(name string, use files.Use) (files.Path, error) {
	p, err := c.place.Resolve(name, use)
	if err == nil {
		c.paths[p.Abs()] = p
	}
	return p, err
}

// entry resolves a name that is to be deleted, moved or replaced.
func (c *Change) entry(name string) (files.Path, error) {
	p, err := c.resolve(name, files.Entry)
	if err == nil && p.Abs() == c.session.Root {
		err = sdk.Errorf(sdk.CodePathNotAllowed, "the root itself cannot be deleted, moved or replaced; name something in it")
	}
	return p, err
}

// allow judges a resolved path that comes from the history or from a listing.
// link says that a link is there, or will be.
func (c *Change) allow(abs string, link bool) (p files.Path, err error) {
	if p, ok := c.paths[abs]; ok && !link {
		return p, nil
	}
	var parent files.Path
	base := c.folders.baseOf(abs)
	inside := base != "/" && roots.Within(base, filepath.Dir(abs))
	if inside {
		parent, err = c.allow(filepath.Dir(abs), false)
	}
	if inside && err == nil {
		p, err = parent.Child(filepath.Base(abs), link)
	} else if p, err = c.place.Scope.Resolve(abs, files.Entry); err == nil && link {
		// The folder is protected, and the user has exempted this entry.
		if parent, err = c.place.Scope.Resolve(filepath.Dir(abs), files.Read); err == nil {
			p, err = parent.Child(filepath.Base(abs), link)
		}
	}
	if err != nil {
		return p, err
	}
	if p.Abs() != abs {
		return p, sdk.Errorf(CodeConflict, "a folder above %s has since become a link", c.shown(abs))
	}
	c.paths[abs] = p
	return p, nil
}

// shown returns a path as the agent should see it.
func (c *Change) shown(abs string) string { return c.place.Shown(abs) }

// folders opens the folders that a change works in, through no link. It keeps
// the last one open, since a change's paths come folder by folder.
type folders struct {
	session *sdk.Session
	// worktree is the last base outside the root.
	worktree string
	last     *disk.Dir
}

// baseOf returns the root or the worktree from which path is opened.
func (f *folders) baseOf(path string) string {
	if roots.Within(f.session.Root, path) {
		return f.session.Root
	}
	if !roots.Within(f.worktree, path) {
		f.worktree = history.Top(f.session, path)
	}
	if !roots.Within(f.worktree, path) {
		return "/" // a person has granted the path
	}
	return f.worktree
}

// open opens the folder dir, which the caller must close.
func (f *folders) open(dir string) (*disk.Dir, error) {
	base := f.baseOf(dir)
	return disk.OpenDir(base, strings.TrimPrefix(dir[len(base):], "/"))
}

// parentOf returns the folder of path, which stays open until the next call, and its name there.
func (f *folders) parentOf(path string) (dir *disk.Dir, name string, err error) {
	if path == f.baseOf(path) {
		path += "/."
	}
	slash := strings.LastIndexByte(path, '/')
	if f.last == nil || f.last.Path() != path[:slash] {
		f.close()
		f.last, err = f.open(path[:max(slash, 1)])
	}
	return f.last, path[slash+1:], err
}

func (f *folders) close() {
	if f.last != nil {
		f.last.Close()
		f.last = nil
	}
}
