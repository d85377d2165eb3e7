package database

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Name is where a project keeps its journal.
const Name = "workspace/.journal.db"

// A file is a database that the session may use.
type file struct {
	files.Path
	root   string
	exists bool
}

// creating is held to look for a database or to make one. Closing any handle
// on a file drops the process's locks on it, so SQLite must not open a new
// file before its maker has closed it.
var creating sync.Mutex

// locate judges the database as the file tools would, and SQLite's own files
// beside it. All are written in place, so none may have a second name.
func locate(ctx context.Context, s *sdk.Session, use files.Use) (file, error) {
	p, err := files.NewScope(ctx, s).Resolve(Name, use)
	if err != nil {
		return file{}, err
	}
	creating.Lock()
	defer creating.Unlock()
	f := file{Path: p, root: s.Root}
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		switch info, err := os.Lstat(p.Abs() + suffix); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return f, err
		case !info.Mode().IsRegular() || names(info) > 1:
			return f, sdk.Errorf(sdk.CodePathNotAllowed,
				"%s%s is a link or not a regular file; replace it with a plain copy", p, suffix)
		case suffix == "":
			f.exists = true
		}
	}
	return f, nil
}

// create makes the empty file, unless another call has, through no link that leaves the root.
func (f file) create() error {
	creating.Lock()
	defer creating.Unlock()
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if filepath.IsAbs(f.String()) {
		return sdk.Errorf(sdk.CodePathNotAllowed,
			"%s leads to %s, outside the root, where no journal is; remove the link", Name, f)
	}
	if err := root.MkdirAll(filepath.Dir(f.String()), 0o777); err != nil {
		return err
	}
	made, err := root.OpenFile(f.String(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return made.Close()
}

// Writable reports why the journal could not be written, without touching it.
func Writable(ctx context.Context, s *sdk.Session) error {
	f, err := locate(ctx, s, files.Write)
	if err != nil {
		return err
	}
	if f.exists {
		if err := mayWrite(f.Abs()); err != nil {
			return err
		}
	}
	dir := filepath.Dir(f.Abs())
	for err = mayWrite(dir); errors.Is(err, fs.ErrNotExist); err = mayWrite(dir) {
		dir = filepath.Dir(dir)
	}
	return err
}
