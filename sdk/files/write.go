package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/internal/tempname"
	"github.com/lds/lds/sdk/roots"
)

// Write replaces the file at p with content, making its folders. A reader, or
// a crash, finds the old file or the new one. Other hard links keep the old.
//
// The file gets mode. If that is zero, an existing file keeps its mode and a
// new one gets the usual one.
func (p Path) Write(content io.Reader, mode fs.FileMode) error {
	return p.replace(func(dir *os.Root, temp string, old fs.FileInfo) error {
		if old != nil && !old.Mode().IsRegular() {
			old = nil
		}
		if old != nil {
			if old.Mode()&0o200 == 0 && mode == 0 && os.Geteuid() != 0 {
				return sdk.Errorf(sdk.CodePermissionDenied, "%s is read-only; ask the user to make it writable", p)
			}
			mode = cmp.Or(mode, old.Mode())
		}
		f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(mode.Perm(), 0o666))
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		if old != nil {
			keepOwner(f, old)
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
	return p.replace(func(dir *os.Root, temp string, _ fs.FileInfo) error { return dir.Symlink(target, temp) })
}

// replace has prepare make a new entry beside p, then renames it to p. old is
// nil if nothing is there.
func (p Path) replace(prepare func(dir *os.Root, temp string, old fs.FileInfo) error) error {
	return p.change(true, func(dir *os.Root, name string) error {
		old, err := dir.Lstat(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if old != nil && !old.Mode().IsRegular() && old.Mode().Type() != fs.ModeSymlink {
			return p.notAFile(old)
		}
		temp, release := tempname.In(dir)
		defer release()
		if err = prepare(dir, temp, old); err == nil {
			err = dir.Rename(temp, name)
		}
		if err != nil {
			_ = dir.Remove(temp)
		}
		return err
	})
}

// Mkdir makes a folder at p, with the folders above it. perm is before the umask.
func (p Path) Mkdir(perm fs.FileMode) error {
	return p.change(true, func(dir *os.Root, name string) error { return dir.Mkdir(name, perm.Perm()) })
}

// Remove deletes the file, link or empty folder at p.
func (p Path) Remove() error {
	return p.change(false, func(dir *os.Root, name string) error { return dir.Remove(name) })
}

// Rename moves what is at p to dst, in place of any file there, making dst's
// folders. A folder moves only if all that it holds may be changed, under both
// its old name and its new one.
func (p Path) Rename(dst Path) error {
	if err := p.checkMove(dst); err != nil {
		return err
	}
	return p.change(false, func(from *os.Root, oldName string) error {
		return dst.change(true, func(to *os.Root, newName string) error { return renameAt(from, oldName, to, newName) })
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

func (p Path) change(create bool, do func(dir *os.Root, name string) error) error {
	switch {
	case !p.writable:
		return refuse(p.String(), "it was resolved only for reading")
	case p.abs == p.top:
		return refuse(p.String(), "it is the root itself; name something inside it")
	}
	return p.in(create, do)
}
