package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// Write replaces the file at p with content, making its folders. A reader, or
// a crash, finds the old file or the new one. Other hard links keep the old.
//
// The file gets mode. If that is zero, an existing file keeps its mode and a
// new one gets the usual one.
func (p Path) Write(content io.Reader, mode fs.FileMode) error {
	return p.replace(func(dir *disk.Dir, temp string, old *disk.Info) error {
		if old != nil && !old.Mode.IsRegular() {
			old = nil
		}
		if old != nil {
			if old.Mode&0o200 == 0 && mode == 0 && os.Geteuid() != 0 {
				return sdk.Errorf(sdk.CodePermissionDenied, "%s is read-only; ask the user to make it writable", p)
			}
			mode = cmp.Or(mode, old.Mode)
		}
		f, err := dir.Create(temp, cmp.Or(mode.Perm(), 0o666))
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		if old != nil {
			_ = f.Chown(old.Owner, old.Group) // where the user may
		}
		if mode != 0 {
			err = cmp.Or(err, f.Chmod(mode))
		}
		return cmp.Or(err, f.Sync(), f.Close())
	})
}

// Symlink puts a link to target at p, in place of any file there.
func (p Path) Symlink(target string) error {
	if err := p.scope.checkWrite(p, true); err != nil {
		return err
	}
	return p.replace(func(dir *disk.Dir, temp string, _ *disk.Info) error { return dir.Symlink(target, temp) })
}

// replace has prepare make a new entry beside p, then renames it to p. old is
// nil if nothing is there.
func (p Path) replace(prepare func(dir *disk.Dir, temp string, old *disk.Info) error) error {
	return p.change(true, func(dir *disk.Dir, name string) error {
		var old *disk.Info
		switch info, err := dir.Stat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !info.Mode.IsRegular() && info.Mode.Type() != fs.ModeSymlink:
			return p.notAFile(info.Mode)
		default:
			old = &info
		}
		temp, release := dir.TempName()
		defer release()
		err := prepare(dir, temp, old)
		if err == nil {
			err = dir.Rename(temp, dir, name)
		}
		if err != nil {
			_ = dir.Remove(temp)
		}
		return err
	})
}

// Mkdir makes a folder at p, with the folders above it. perm is before the umask.
func (p Path) Mkdir(perm fs.FileMode) error {
	return p.change(true, func(dir *disk.Dir, name string) error { return dir.Mkdir(name, perm.Perm()) })
}

// Remove deletes the file, link or empty folder at p.
func (p Path) Remove() error {
	return p.change(false, func(dir *disk.Dir, name string) error {
		if info, err := dir.Stat(name); err == nil && info.Mode.IsDir() {
			return dir.RemoveDir(name)
		}
		return dir.Remove(name)
	})
}

// Rename moves what is at p to dst, in place of any file there, making dst's
// folders. A folder moves only if all that it holds may be changed, under both
// its old name and its new one.
func (p Path) Rename(dst Path) error {
	if err := p.checkMove(dst); err != nil {
		return err
	}
	return p.change(false, func(from *disk.Dir, oldName string) error {
		return dst.change(true, func(to *disk.Dir, newName string) error { return from.Rename(oldName, to, newName) })
	})
}

func (p Path) checkMove(dst Path) error {
	if roots.Within(p.abs, dst.abs) {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s cannot be moved into itself", p)
	}
	info, err := p.Lstat()
	switch {
	case err != nil:
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		return dst.scope.checkWrite(dst, true)
	case !info.IsDir():
		return p.scope.ctx.Err()
	}
	return p.checkContentMove(dst)
}

// checkContentMove judges all that the folder p holds, there and under dst.
func (p Path) checkContentMove(dst Path) error {
	dir, _, err := p.Open()
	if err != nil {
		return err
	}
	entries, err := dir.ReadDir(0)
	if err := cmp.Or(err, dir.Close(), p.scope.ctx.Err()); err != nil {
		return p.explain(err)
	}
	for _, entry := range entries {
		link := entry.Type() == fs.ModeSymlink
		from, err := p.Child(entry.Name(), link)
		if err != nil {
			return err
		}
		to, err := dst.Child(entry.Name(), link)
		if err == nil && entry.IsDir() {
			err = from.checkContentMove(to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Path) change(create bool, do func(dir *disk.Dir, name string) error) error {
	switch {
	case !p.writable:
		return refuse(p.String(), "it was resolved only for reading")
	case p.abs == p.top:
		return refuse(p.String(), "it is the root itself; name something inside it")
	}
	return p.in(create, do)
}
