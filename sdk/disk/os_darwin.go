package disk

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func renameNoReplace(from int, name string, to int, newName string) error {
	return unix.RenameatxNp(from, name, to, newName, unix.RENAME_EXCL)
}

func exchange(dir int, name, other string) error {
	return unix.RenameatxNp(dir, name, dir, other, unix.RENAME_SWAP)
}

// Identity returns a text that stays with a folder when it is renamed, and that
// no later folder gets. It is empty if the file system keeps no birth time.
func Identity(path string) string {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}

// HasWriter would report whether some process has the file open for writing.
// macOS has no quick way to tell.
func HasWriter(*os.File) bool { return false }

// MayHaveWriter is [HasWriter], but is also true where that cannot be told.
func MayHaveWriter(*os.File) bool { return true }

// SyncAll writes all that is pending to the disks.
func (d *Dir) SyncAll() error { return unix.Sync() }

// Below opens the folder at the relative path rel, through no link.
func (d *Dir) Below(rel string) (*Dir, error) { return OpenDir(d.Path(), rel) }

// Clone makes newName in the folder to a copy of the file name that shares its
// blocks. It fails on a file system that cannot do that.
func (d *Dir) Clone(name string, to *Dir, newName string) error {
	return d.explain("clone", name, unix.Clonefileat(d.fd, name, to.fd, newName, unix.CLONE_NOFOLLOW))
}

// IsOlder reports whether the entry at path is known to have been made before the time nanos.
func IsOlder(path string, nanos int64) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Btim.Nano() < nanos
}

// Entries is [Dir.ListUnsorted] for a walk of many folders.
func (d *Dir) Entries() ([]Entry, error) {
	listed, err := d.ListUnsorted()
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i] = Entry{entry.Name(), entry.Type()}
	}
	return entries, err
}
