//go:build unix

package files

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/disk"
)

// A listing is the part of a folder that the search for links needs.
type listing struct {
	// changed is the folder's change time, in nanoseconds.
	changed int64
	// folders and links are names.
	folders, links []string
}

// A folderID stays with a folder when one above it is renamed.
type folderID struct {
	device, inode uint64
	name          string
}

// listings keeps each folder's listing between calls, by its folderID, so that a
// search of an unchanged project costs one stat a folder.
var listings sync.Map

func list(dir string) listing {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil {
		return listing{}
	}
	id := folderID{uint64(stat.Dev), stat.Ino, filepath.Base(dir)} //nolint:unconvert // it differs on macOS
	found := listing{changed: stat.Ctim.Nano()}
	if kept, ok := listings.Load(id); ok && kept.(listing).changed == found.changed {
		return kept.(listing)
	}
	settled := isSettled(found.changed)
	entries, err := disk.EntriesAt(dir)
	for _, entry := range entries {
		// The names are copied, or they would keep the whole listing in memory.
		switch {
		case entry.Type&fs.ModeSymlink != 0:
			found.links = append(found.links, strings.Clone(entry.Name))
		case entry.Type.IsDir() && isSearched(entry.Name):
			found.folders = append(found.folders, strings.Clone(entry.Name))
		}
	}
	slices.Sort(found.folders)
	// Another folder may have taken the name while it was being read.
	var after unix.Stat_t
	if settled && err == nil && unix.Lstat(dir, &after) == nil && after.Ino == stat.Ino && after.Ctim == stat.Ctim {
		listings.Store(id, found)
	}
	return found
}

// isSettled reports whether a change from now on will get a later time than
// changed. File systems have coarse clocks, and some count whole seconds.
func isSettled(changed int64) bool {
	tick := 50 * time.Millisecond
	if changed%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, changed)) > tick
}
