// Package disk holds the plugin's calls to the OS. It puts the files of a tree
// in the terms of a pack: Unix modes, and times in seconds.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	handles "github.com/lds/lds/sdk/disk"
)

// A Tree is an open folder. Its methods take clean paths from there, "" being the
// folder itself, and follow no link. They are quickest in the order of a walk.
// A Tree is not safe for concurrent use.
type Tree struct{ folders *handles.Tree }

// Open opens the folder at the resolved path top.
func Open(top string) (*Tree, error) {
	if !isFolder(top) && Exists(top) {
		return nil, &fs.PathError{Op: "open", Path: top, Err: syscall.ENOTDIR}
	}
	folders, err := handles.OpenTree(top)
	if err != nil {
		return nil, err
	}
	return &Tree{folders}, nil
}

// Close frees the Tree.
func (t *Tree) Close() { t.folders.Close() }

// at calls do with the folder and the last name of path.
func (t *Tree) at(path string, do func(dir *handles.Dir, name string) error) error {
	dir, name, err := t.folders.Parent(path)
	if err != nil {
		return err
	}
	return do(dir, name)
}

// Info describes a file. Two are equal only if the file has not changed between them.
type Info struct {
	// Type is 0, [fs.ModeDir], [fs.ModeSymlink], [fs.ModeSocket], [fs.ModeNamedPipe] or [fs.ModeDevice].
	Type fs.FileMode
	// Mode holds the Unix permission bits.
	Mode    uint32
	Size    int64
	ModTime int64
	stamp   handles.Stamp
}

func describe(info handles.Info) Info {
	return Info{
		Type: info.Mode.Type(), Mode: handles.UnixMode(info.Mode), Size: info.Size,
		ModTime: info.Time.Unix(), stamp: info.Stamp,
	}
}

// Stat describes what is at path.
func (t *Tree) Stat(path string) (Info, error) {
	var info handles.Info
	err := t.at(path, func(dir *handles.Dir, name string) (err error) {
		info, err = dir.Stat(name)
		return err
	})
	if err != nil {
		return Info{Type: fs.ModeDevice}, err
	}
	return describe(info), nil
}

// List returns the names in the folder at path, sorted.
func (t *Tree) List(path string) (names []string, err error) {
	err = t.at(path, func(dir *handles.Dir, name string) error {
		folder, err := dir.Child(name)
		if err != nil {
			return err
		}
		defer folder.Close()
		entries, err := folder.List()
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return err
	})
	return names, err
}

// Readlink returns the target of the link at path.
func (t *Tree) Readlink(path string) (target string, err error) {
	err = t.at(path, func(dir *handles.Dir, name string) error {
		target, err = dir.Readlink(name)
		return err
	})
	return target, err
}

// Read passes the content of the file at path to use, and describes the file as it is afterwards.
func (t *Tree) Read(path string, use func(io.Reader) error) (after Info, err error) {
	err = t.at(path, func(dir *handles.Dir, name string) error {
		f, err := dir.OpenRaw(name)
		if err != nil {
			return err
		}
		where := dir.Path()
		useErr := use(f)
		info, err := f.Stat()
		after = describe(info)
		return named("read", where+"/"+name, errors.Join(useErr, err, f.Close()))
	})
	return after, err
}

// named adds path to an error that came straight from the OS.
func named(op, path string, err error) error {
	_, fromOS := errors.AsType[syscall.Errno](err)
	if _, hasPath := errors.AsType[*fs.PathError](err); hasPath || !fromOS {
		return err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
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
	return t.at(path, func(dir *handles.Dir, name string) error {
		f, err := dir.CreateRaw(name, handles.ModeOf(mode))
		if err != nil {
			return err
		}
		return named("write", dir.Path()+"/"+name, errors.Join(fill(f), f.Close()))
	})
}

// Replace is [Tree.Create] in place of any file at path. A reader finds the old one or the new.
func (t *Tree) Replace(path string, mode uint32, fill func(io.Writer) error) error {
	ending := ".lds-" + rand.Text()
	err := t.Create(path+ending, mode, fill)
	if err == nil {
		err = t.at(path, func(dir *handles.Dir, name string) error { return dir.Rename(name+ending, dir, name) })
	}
	if err != nil {
		_ = t.Remove(path + ending)
	}
	return err
}

// Mkdir makes a folder. Its mode is before the umask.
func (t *Tree) Mkdir(path string, mode uint32) error {
	return t.at(path, func(dir *handles.Dir, name string) error { return dir.Mkdir(name, handles.ModeOf(mode)) })
}

// Symlink makes a link to target.
func (t *Tree) Symlink(path, target string) error {
	return t.at(path, func(dir *handles.Dir, name string) error { return dir.Symlink(target, name) })
}

// Chmod sets the mode of path, which the caller knows to be no link.
func (t *Tree) Chmod(path string, mode uint32) error {
	return t.at(path, func(dir *handles.Dir, name string) error { return dir.Chmod(name, handles.ModeOf(mode)) })
}

// ChmodDir sets the mode of the folder at path, and fails if it has become a link.
func (t *Tree) ChmodDir(path string, mode uint32) error {
	return t.at(path, func(dir *handles.Dir, name string) error { return dir.ChmodDir(name, handles.ModeOf(mode)) })
}

// SetModTime sets the time of path, in seconds since 1970.
func (t *Tree) SetModTime(path string, seconds int64) error {
	return t.at(path, func(dir *handles.Dir, name string) error { return dir.SetTime(name, time.Unix(seconds, 0)) })
}

// Remove deletes the file, link or empty folder at path.
func (t *Tree) Remove(path string) error {
	return t.at(path, func(dir *handles.Dir, name string) error {
		if dir.Remove(name) == nil {
			return nil
		}
		return dir.RemoveDir(name)
	})
}

// MoveTo moves what is at path to the same path in another Tree, in place of any file there.
func (t *Tree) MoveTo(other *Tree, path string) error {
	return t.at(path, func(from *handles.Dir, name string) error {
		return other.at(path, func(to *handles.Dir, _ string) error { return from.Rename(name, to, name) })
	})
}
