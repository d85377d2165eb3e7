package files

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lds/lds/sdk"
)

// A Path is a place that [Scope.Resolve] has allowed. Its methods follow no
// link, and those that write refuse a Path that was resolved for Read. Their
// errors are fit for the agent, and match fs.ErrNotExist and the like.
type Path struct {
	scope    *Scope
	top, abs string
	writable bool
	// unguarded marks a Path that was resolved for Restore.
	unguarded bool
	// outside marks a Path in one of the [Scope.ReadableFolders].
	outside bool
}

// Abs returns the absolute path, with links resolved.
func (p Path) Abs() string { return p.abs }

// String returns the path as the agent should see it: from the root if it is
// in the root, and otherwise absolute.
func (p Path) String() string {
	if p.scope == nil {
		return ""
	}
	return cmp.Or(relative(p.scope.session.Root, p.abs), ".")
}

// Lstat describes what is at p.
func (p Path) Lstat() (info fs.FileInfo, err error) {
	err = p.in(false, func(dir *os.Root, name string) error {
		info, err = dir.Lstat(name)
		return err
	})
	return info, err
}

// Readlink returns the target of the link at p.
func (p Path) Readlink() (target string, err error) {
	err = p.in(false, func(dir *os.Root, name string) error {
		target, err = dir.Readlink(name)
		return err
	})
	return target, err
}

// Open opens the regular file or the folder at p for reading, and describes it.
// Anything else, such as a FIFO, is refused at once.
func (p Path) Open() (f *os.File, info fs.FileInfo, err error) {
	if f, ok := openBelow(p.top, relative(p.top, p.abs), p.abs); ok {
		if info, err := f.Stat(); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			return f, info, nil
		}
		_ = f.Close()
	}
	// This slower way finds out what is wrong.
	err = p.in(false, func(dir *os.Root, name string) error {
		if f, err = openNoFollow(dir, name, p.abs); err != nil {
			if info, _ := dir.Lstat(name); info != nil && !info.IsDir() && !info.Mode().IsRegular() {
				return p.notAFile(info)
			}
			return err
		}
		if info, err = f.Stat(); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			err = p.notAFile(info)
		}
		if err != nil {
			_ = f.Close()
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return f, info, nil
}

// in calls do with a handle on p's folder and p's name in it. With create, it
// makes the folders that are missing.
func (p Path) in(create bool, do func(dir *os.Root, name string) error) error {
	dir, err := os.OpenRoot(p.top)
	if err != nil {
		return p.explain(err)
	}
	parts := strings.Split(relative(p.top, p.abs), string(filepath.Separator))
	for _, part := range parts[:len(parts)-1] {
		next, err := p.descend(dir, part, create)
		_ = dir.Close()
		if err != nil {
			return p.explain(err)
		}
		dir = next
	}
	defer func() { _ = dir.Close() }()
	return p.explain(do(dir, cmp.Or(parts[len(parts)-1], ".")))
}

// descend opens the folder name in dir. os.Root would follow a link that stays
// in the root, perhaps into .git, so the handle must be of the entry itself.
func (p Path) descend(dir *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		if err := dir.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	entry, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case entry.Mode()&fs.ModeSymlink != 0:
		return nil, p.moved()
	case !entry.IsDir():
		return nil, syscall.ENOTDIR
	}
	next, err := dir.OpenRoot(name)
	if err != nil {
		return nil, p.explainOpen(err)
	}
	if opened, err := next.Stat("."); err != nil || !os.SameFile(entry, opened) {
		_ = next.Close()
		return nil, cmp.Or(err, p.moved())
	}
	return next, nil
}

// explainOpen tells the OS's errors from os.Root's own, which is for an escape.
func (p Path) explainOpen(err error) error {
	if _, ok := errors.AsType[syscall.Errno](err); ok {
		return err
	}
	return p.moved()
}

func (p Path) moved() error {
	return refuse(p.String(), "a part of it was replaced while it was being opened; try again")
}

func (p Path) notAFile(info fs.FileInfo) error {
	kind := "a device"
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		return p.moved()
	case fs.ModeDir:
		kind = "a folder"
	case fs.ModeNamedPipe:
		kind = "a FIFO (named pipe)"
	case fs.ModeSocket:
		kind = "a socket"
	}
	return sdk.Errorf(sdk.CodeInvalidArgument, "%s is %s, not a regular file", p, kind)
}

// explain rewords an error from the OS, which names only the last part of p.
func (p Path) explain(err error) error {
	errno, fromOS := errors.AsType[syscall.Errno](err)
	if _, worded := errors.AsType[*sdk.Error](err); worded || !fromOS {
		return err
	}
	switch errno {
	case syscall.ENOENT:
		return sdk.Errorf(sdk.CodeNotFound, "file not found: %s (%w)", p, errno)
	case syscall.ENOTDIR:
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s: a part of the path is a file (%w)", p, errno)
	default:
		return sdk.Errorf(sdk.AsError(errno).Code, "%s: %w", p, errno)
	}
}
