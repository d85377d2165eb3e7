// Package disk holds the plugin's calls to the OS. It reaches the files of a
// tree from handles on their folders: through no link, and with one lookup each.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const dirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC | unix.O_NOFOLLOW

// A Tree is an open folder. Its methods take clean paths from there, "" being the
// folder itself, and follow no link. They are quickest in the order of a walk.
// A Tree is not safe for concurrent use.
type Tree struct {
	top string
	// fds holds the top and the folders down to dir, whose names are in names.
	fds   []int
	names []string
	dir   string
}

// Open opens the folder at the resolved path top.
func Open(top string) (*Tree, error) {
	fd, err := unix.Open(top, dirFlags, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: top, Err: err}
	}
	return &Tree{top: top, fds: []int{fd}}, nil
}

// Close frees the Tree.
func (t *Tree) Close() {
	for _, fd := range t.fds {
		_ = unix.Close(fd)
	}
	t.fds = nil
}

// enter returns a handle on dir, which lasts until the next call.
func (t *Tree) enter(dir string) (int, error) {
	if dir == t.dir {
		return t.fds[len(t.names)], nil
	}
	names := strings.FieldsFunc(dir, func(r rune) bool { return r == '/' })
	shared := 0
	for shared < min(len(names), len(t.names)) && names[shared] == t.names[shared] {
		shared++
	}
	for _, fd := range t.fds[shared+1:] {
		_ = unix.Close(fd)
	}
	t.fds, t.names, t.dir = t.fds[:shared+1], t.names[:shared], dir
	for _, name := range names[shared:] {
		fd, err := unix.Openat(t.fds[len(t.names)], name, dirFlags, 0)
		if err != nil {
			t.dir = strings.Join(t.names, "/")
			return -1, err
		}
		t.fds, t.names = append(t.fds, fd), append(t.names, name)
	}
	return t.fds[len(t.names)], nil
}

// at calls do with the folder and the last name of path.
func (t *Tree) at(op, path string, do func(dir int, name string) error) error {
	slash := strings.LastIndexByte(path, '/')
	name := path[slash+1:]
	if name == "" {
		name = "."
	}
	for {
		dir, err := t.enter(path[:max(slash, 0)])
		if err == nil {
			err = do(dir, name)
		}
		if err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: filepath.Join(t.top, path), Err: err}
		}
	}
}

// Info describes a file. Two are equal only if the file has not changed between them.
type Info struct {
	// Type is 0, [fs.ModeDir], [fs.ModeSymlink], [fs.ModeSocket], [fs.ModeNamedPipe] or [fs.ModeDevice].
	Type fs.FileMode
	// Mode holds the Unix permission bits.
	Mode    uint32
	Size    int64
	ModTime int64
	inode   uint64
	changed int64
}

func describe(st *unix.Stat_t) Info {
	info := Info{
		Mode:    uint32(st.Mode) & 0o7777, //nolint:unconvert // Mode is narrower on macOS
		Size:    st.Size,
		ModTime: st.Mtim.Sec,
		inode:   st.Ino,
		changed: st.Ctim.Nano(),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		info.Type = fs.ModeDir
	case unix.S_IFLNK:
		info.Type = fs.ModeSymlink
	case unix.S_IFSOCK:
		info.Type = fs.ModeSocket
	case unix.S_IFIFO:
		info.Type = fs.ModeNamedPipe
	default:
		info.Type = fs.ModeDevice
	}
	return info
}

// Stat describes what is at path.
func (t *Tree) Stat(path string) (Info, error) {
	var st unix.Stat_t
	err := t.at("stat", path,
		func(dir int, name string) error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return describe(&st), err
}

// List returns the names in the folder at path, sorted.
func (t *Tree) List(path string) (names []string, err error) {
	err = t.at("list", path, func(dir int, name string) error {
		fd, err := unix.Openat(dir, name, dirFlags, 0)
		if err != nil {
			return err
		}
		f := os.NewFile(uintptr(fd), name)
		names, err = f.Readdirnames(-1)
		return errors.Join(err, f.Close())
	})
	slices.Sort(names)
	return names, err
}

// Readlink returns the target of the link at path.
func (t *Tree) Readlink(path string) (target string, err error) {
	err = t.at("readlink", path, func(dir int, name string) error {
		var buffer [4096]byte
		n, err := unix.Readlinkat(dir, name, buffer[:])
		target = string(buffer[:max(n, 0)])
		return err
	})
	return target, err
}

// Read passes the content of the file at path to use, and describes the file as it is afterwards.
func (t *Tree) Read(path string, use func(io.Reader) error) (Info, error) {
	f, err := t.open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return Info{}, err
	}
	err = use(f)
	var st unix.Stat_t
	err = errors.Join(err, f.failure("stat", unix.Fstat(f.fd, &st)), f.close())
	return describe(&st), err
}

// Head returns up to limit bytes from the start of the file at path, or none if it cannot be read.
func (t *Tree) Head(path string, limit int64) (data []byte) {
	_, _ = t.Read(path, func(r io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(r, limit))
		return err
	})
	return data
}

// Create makes a new file, which fill writes. Its mode is before the umask.
func (t *Tree) Create(path string, mode uint32, fill func(io.Writer) error) error {
	f, err := t.open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.close())
}

// Mkdir makes a folder. Its mode is before the umask.
func (t *Tree) Mkdir(path string, mode uint32) error {
	return t.at("mkdir", path, func(dir int, name string) error { return unix.Mkdirat(dir, name, mode) })
}

// Symlink makes a link to target.
func (t *Tree) Symlink(path, target string) error {
	return t.at("symlink", path, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

// Chmod sets the mode of path, which the caller knows to be no link.
func (t *Tree) Chmod(path string, mode uint32) error {
	return t.at("chmod", path, func(dir int, name string) error { return unix.Fchmodat(dir, name, mode, 0) })
}

// SetModTime sets the time of path, in seconds since 1970.
func (t *Tree) SetModTime(path string, seconds int64) error {
	return t.at("set the time of", path, func(dir int, name string) error {
		return unix.UtimesNanoAt(dir, name, []unix.Timespec{{Sec: seconds}, {Sec: seconds}}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Remove deletes the file, link or empty folder at path.
func (t *Tree) Remove(path string) error {
	return t.at("remove", path, func(dir int, name string) error {
		if unix.Unlinkat(dir, name, 0) == nil {
			return nil
		}
		return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	})
}

// MoveTo moves what is at path to the same path in another Tree, in place of any file there.
func (t *Tree) MoveTo(other *Tree, path string) error {
	return t.at("move", path, func(from int, name string) error {
		return other.at("replace", path, func(to int, _ string) error { return unix.Renameat(from, name, to, name) })
	})
}

// ChmodDir sets the mode of the folder at path, and fails if it has become a link.
func (t *Tree) ChmodDir(path string, mode uint32) error {
	return t.at("chmod", path+"/.", func(dir int, _ string) error { return unix.Fchmod(dir, mode) })
}
