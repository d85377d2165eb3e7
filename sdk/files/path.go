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
	"github.com/lds/lds/sdk/disk"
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
	// outside marks a Path in one of the [Scope.ReadableFolders], or in what a person has granted.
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
	err = p.in(false, func(dir *disk.Dir, name string) error {
		// Only package os can make an fs.FileInfo that os.SameFile takes. It goes
		// by the path, so the handle must show that it found the same entry.
		for range 3 {
			entry, err := dir.Stat(name)
			if err != nil {
				return err
			}
			if info, err = os.Lstat(p.abs); err == nil && info.Sys().(*syscall.Stat_t).Ino == entry.Inode {
				return nil
			}
		}
		info = nil
		return p.moved()
	})
	return info, err
}

// Readlink returns the target of the link at p.
func (p Path) Readlink() (target string, err error) {
	err = p.in(false, func(dir *disk.Dir, name string) error {
		target, err = dir.Readlink(name)
		return err
	})
	return target, err
}

// Open opens the regular file or the folder at p for reading, and describes it.
// Anything else, such as a FIFO, is refused at once.
func (p Path) Open() (f *os.File, info fs.FileInfo, err error) {
	err = p.in(false, func(dir *disk.Dir, name string) error {
		if f, err = dir.OpenEntry(name); err != nil {
			if entry, statErr := dir.Stat(name); statErr == nil && !entry.Mode.IsDir() && !entry.Mode.IsRegular() {
				return p.notAFile(entry.Mode)
			}
			return err
		}
		if info, err = f.Stat(); err != nil {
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
func (p Path) in(create bool, do func(dir *disk.Dir, name string) error) error {
	dir, err := disk.OpenDir(p.top, "")
	if err != nil {
		return p.explain(err)
	}
	parts := strings.Split(relative(p.top, p.abs), string(filepath.Separator))
	for _, part := range parts[:len(parts)-1] {
		next, err := p.descend(dir, part, create)
		dir.Close()
		if err != nil {
			return p.explain(err)
		}
		dir = next
	}
	defer dir.Close()
	return p.explain(do(dir, cmp.Or(parts[len(parts)-1], ".")))
}

// descend opens the folder name in dir.
func (p Path) descend(dir *disk.Dir, name string, create bool) (*disk.Dir, error) {
	if create {
		if err := dir.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	next, err := dir.Child(name)
	if err != nil {
		if entry, _ := dir.Stat(name); entry.Mode.Type() == fs.ModeSymlink {
			return nil, p.moved()
		}
	}
	return next, err
}

func (p Path) moved() error {
	return refuse(p.String(), "a part of it was replaced while it was being opened; try again")
}

func (p Path) notAFile(mode fs.FileMode) error {
	kind := "a device"
	switch mode.Type() {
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
