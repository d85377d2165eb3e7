package history

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/lds/lds/sdk/disk"
)

// Move renames an entry or, between file systems, copies and deletes it.
func Move(ctx context.Context, from *disk.Dir, name string, to *disk.Dir, newName string) error {
	err := from.RenameToNew(name, to, newName)
	if !disk.IsOtherDisk(err) {
		return err
	}
	// Under another name, nobody saves into it while it is being copied. An
	// overlay file system may refuse even that rename.
	source, partial := disk.RandomTempName(), disk.RandomTempName()
	if err := from.Rename(name, from, source); disk.IsOtherDisk(err) {
		source = name
	} else if err != nil {
		return err
	}
	err = copyAll(ctx, from, source, to, partial)
	if err == nil {
		err = cmp.Or(to.SyncAll(), to.RenameToNew(partial, to, newName))
	}
	if err != nil {
		_ = to.RemoveAll(partial)
		if source != name {
			err = cmp.Or(from.RenameToNew(source, from, name), err)
		}
		return err
	}
	_ = from.RemoveAll(source) // the copy is whole, and an error here would have it dropped
	return nil
}

// copyAll copies an entry and all that it holds, but for sockets and their like.
func copyAll(ctx context.Context, from *disk.Dir, name string, to *disk.Dir, newName string) error {
	info, err := from.Stat(name)
	if err != nil {
		return err
	}
	switch info.Mode.Type() {
	case fs.ModeSymlink:
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, newName)
	case fs.ModeDir:
		if err := to.Mkdir(newName, 0o700); err != nil {
			return err
		}
		return cmp.Or(copyContent(ctx, from, name, to, newName), to.ChmodDir(newName, info.Mode))
	case 0:
		source, err := from.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = source.Close() }()
		target, err := to.Create(newName, 0o600)
		if err != nil {
			return err
		}
		_, err = Copy(ctx, target, source)
		return cmp.Or(err, target.Chmod(info.Mode), target.Close())
	}
	return nil
}

func copyContent(ctx context.Context, from *disk.Dir, name string, to *disk.Dir, newName string) error {
	source, err := from.Child(name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Child(newName)
	if err != nil {
		return err
	}
	defer target.Close()
	entries, err := source.ListUnsorted()
	for i := 0; err == nil && i < len(entries); i++ {
		err = copyAll(ctx, source, entries[i].Name(), target, entries[i].Name())
	}
	return err
}
