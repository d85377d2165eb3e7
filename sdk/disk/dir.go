//go:build unix

// Package disk works on files through handles on their folders, and follows no
// link. So a folder that is swapped for a link cannot lead it out of a tree.
// It judges no path: package files does that first.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// readFlags open an entry without following a link or waiting on a FIFO.
const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

const createFlags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL | unix.O_CLOEXEC

// A Dir is an open folder. It must be closed.
type Dir struct {
	fd   int
	path string
	// file is made only if it is needed, since a walk opens thousands of folders. It then owns fd.
	file *os.File
}

func (d *Dir) asFile() *os.File {
	if d.file == nil {
		d.file = os.NewFile(uintptr(d.fd), d.path)
	}
	return d.file
}

// NewDir takes over an open folder.
func NewDir(f *os.File) *Dir { return &Dir{file: f, fd: int(f.Fd()), path: f.Name()} }

// OpenDir opens the folder top, which is trusted, and then the folder at the
// relative path rel, which may be empty.
func OpenDir(top, rel string) (*Dir, error) {
	fd, err := openAt(unix.AT_FDCWD, top, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: top, Err: err}
	}
	d := &Dir{fd: fd, path: top}
	for name := range strings.FieldsFuncSeq(rel, func(c rune) bool { return c == '/' }) {
		child, err := d.Child(name)
		d.Close()
		if err != nil {
			return nil, err
		}
		d = child
	}
	return d, nil
}

// Path returns the path by which d was opened.
func (d *Dir) Path() string { return d.path }

// Close closes the folder.
func (d *Dir) Close() {
	if d.file != nil {
		_ = d.file.Close()
	} else if d.fd >= 0 {
		_ = unix.Close(d.fd)
	}
	d.fd = -1
}

// Child opens the folder name.
func (d *Dir) Child(name string) (*Dir, error) {
	fd, err := openAt(d.fd, name, readFlags&^unix.O_NONBLOCK|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, d.explain("open", name, err)
	}
	return &Dir{fd: fd, path: d.join(name)}, nil
}

// List returns the entries, sorted by name. It can be called once.
func (d *Dir) List() ([]fs.DirEntry, error) {
	entries, err := d.ListUnsorted()
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// ListUnsorted is List in the file system's own order.
func (d *Dir) ListUnsorted() ([]fs.DirEntry, error) { return d.asFile().ReadDir(0) }

// EntriesAt returns the [Dir.Entries] of the folder at the trusted path.
func EntriesAt(path string) ([]Entry, error) {
	d, err := OpenDir(path, "")
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Entries()
}

// An Entry is a name in a folder, with the type bits of its mode.
type Entry struct {
	Name string
	Type fs.FileMode
}

// Open opens the regular file name for reading.
func (d *Dir) Open(name string) (*os.File, error) { return d.open(name, readFlags, false) }

// OpenToChange opens the regular file name for reading and writing. flags may add O_APPEND.
func (d *Dir) OpenToChange(name string, flags int) (*os.File, error) {
	return d.open(name, readFlags|unix.O_RDWR|flags, false)
}

// OpenEntry is [Dir.Open] for a regular file or a folder.
func (d *Dir) OpenEntry(name string) (*os.File, error) { return d.open(name, readFlags, true) }

func (d *Dir) open(name string, flags int, orFolder bool) (*os.File, error) {
	fd, err := openAt(d.fd, name, flags, 0)
	if err != nil {
		return nil, d.explain("open", name, err)
	}
	var stat unix.Stat_t
	err = unix.Fstat(fd, &stat)
	if kind := stat.Mode & unix.S_IFMT; err != nil || kind != unix.S_IFREG && (!orFolder || kind != unix.S_IFDIR) {
		_ = unix.Close(fd)
		return nil, d.explain("open", name, unix.EINVAL)
	}
	_ = unix.SetNonblock(fd, false) // or package os would try to poll it
	return os.NewFile(uintptr(fd), d.join(name)), nil
}

// Create makes the file name, which must not exist, and opens it for writing.
func (d *Dir) Create(name string, perm fs.FileMode) (*os.File, error) {
	fd, err := openAt(d.fd, name, createFlags, uint32(perm.Perm()))
	if err != nil {
		return nil, d.explain("create", name, err)
	}
	return os.NewFile(uintptr(fd), d.join(name)), nil
}

// Readlink returns the target of the link name.
func (d *Dir) Readlink(name string) (string, error) {
	var target [unix.PathMax]byte
	n, err := unix.Readlinkat(d.fd, name, target[:])
	return string(target[:max(n, 0)]), d.explain("readlink", name, err)
}

// Symlink makes name a link to target.
func (d *Dir) Symlink(target, name string) error {
	return d.explain("symlink", name, unix.Symlinkat(target, d.fd, name))
}

// Mkdir makes the folder name. perm is before the umask.
func (d *Dir) Mkdir(name string, perm fs.FileMode) error {
	return d.explain("mkdir", name, unix.Mkdirat(d.fd, name, uint32(perm.Perm())))
}

// ChmodDir sets the mode of the folder name.
func (d *Dir) ChmodDir(name string, mode fs.FileMode) error {
	child, err := d.Child(name)
	if errors.Is(err, fs.ErrPermission) {
		return d.ChmodUnreadable(name, mode)
	}
	if err != nil {
		return err
	}
	defer child.Close()
	return child.asFile().Chmod(mode)
}

// ChmodUnreadable sets the mode of an entry that its owner may not open. It has
// to go by the name, and follows no link that leads out of d.
func (d *Dir) ChmodUnreadable(name string, mode fs.FileMode) error {
	root, err := os.OpenRoot(d.Path())
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return root.Chmod(name, mode)
}

// Chmod sets the mode of name, which the caller knows to be no link.
func (d *Dir) Chmod(name string, mode fs.FileMode) error {
	return d.explain("chmod", name, unix.Fchmodat(d.fd, name, UnixMode(mode), 0))
}

// SetTime sets the times at which name was last read and modified.
func (d *Dir) SetTime(name string, t time.Time) error {
	at := unix.Timespec{Sec: t.Unix(), Nsec: int64(t.Nanosecond())}
	return d.explain(
		"set the time of",
		name,
		unix.UtimesNanoAt(d.fd, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW),
	)
}

// Link gives the file name a second name, newName in the folder to.
func (d *Dir) Link(name string, to *Dir, newName string) error {
	return d.explain("link", name, unix.Linkat(d.fd, name, to.fd, newName, 0))
}

// Remove deletes name, which is no folder.
func (d *Dir) Remove(name string) error {
	return d.explain("remove", name, unix.Unlinkat(d.fd, name, 0))
}

// RemoveDir deletes the empty folder name.
func (d *Dir) RemoveDir(name string) error {
	return d.explain("remove", name, unix.Unlinkat(d.fd, name, unix.AT_REMOVEDIR))
}

// RemoveAll deletes name and all that it holds, in read-only folders too.
func (d *Dir) RemoveAll(name string) error {
	info, err := d.Stat(name)
	if err != nil {
		return err
	}
	if !info.Mode.IsDir() {
		return d.Remove(name)
	}
	if info.Mode&0o700 != 0o700 {
		_ = d.ChmodDir(name, 0o700)
	}
	child, err := d.Child(name)
	if err != nil {
		return err
	}
	defer child.Close()
	entries, err := child.ListUnsorted()
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, child.RemoveAll(entry.Name()))
		} else {
			err = errors.Join(err, child.Remove(entry.Name()))
		}
	}
	if err != nil {
		return err
	}
	return d.RemoveDir(name)
}

// Rename moves name to newName in the folder to, in place of any file there.
func (d *Dir) Rename(name string, to *Dir, newName string) error {
	return d.explain("rename", name, unix.Renameat(d.fd, name, to.fd, newName))
}

// RenameToNew is Rename, but fails with fs.ErrExist if newName is taken.
func (d *Dir) RenameToNew(name string, to *Dir, newName string) error {
	err := renameNoReplace(d.fd, name, to.fd, newName)
	if !isUnsupported(err) {
		return d.explain("rename", name, err)
	}
	if _, err := to.Stat(newName); err == nil {
		return to.explain("rename", newName, unix.EEXIST)
	}
	return d.Rename(name, to, newName)
}

// Exchange swaps two entries at once. It fails with errors.ErrUnsupported on a
// file system that cannot.
func (d *Dir) Exchange(name, other string) error {
	err := exchange(d.fd, name, other)
	if isUnsupported(err) {
		return errors.ErrUnsupported
	}
	return d.explain("rename", name, err)
}

func isUnsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

func (d *Dir) join(name string) string {
	if name == "." {
		return d.Path()
	}
	return d.Path() + "/" + name
}

func (d *Dir) explain(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: d.join(name), Err: err}
}

func openAt(at int, name string, flags int, perm uint32) (int, error) {
	for {
		if fd, err := unix.Openat(at, name, flags, perm); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}
