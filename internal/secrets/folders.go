package secrets

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/disk"
)

const (
	// searchEvery is how long a search of the subfolders is relied on.
	searchEvery = 2 * time.Second
	// maxDepth and maxFolders bound a search, which takes the shallowest folders first.
	maxDepth   = 4
	maxFolders = 1000
)

// skippedFolders hold other people's code, or copies of the project's.
var skippedFolders = []string{".git", "node_modules", "vendor", "target", ".venv", "venv", "__pycache__", "testdata"}

// A stamp differs from an earlier one if the file has changed. That of a missing file is zero.
type stamp struct {
	inode         uint64
	size, changed int64
	// isFresh means that the file could change again within the same tick of the file system's clock. The stamp then
	// differs from the one that the file has a moment later, so the file is read once more.
	isFresh bool
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}
	age := time.Now().UnixNano() - st.Ctim.Nano()
	return stamp{st.Ino, st.Size, st.Ctim.Nano(), age >= 0 && age < int64(10*time.Millisecond)}
}

// A listing has the absolute paths of the subfolders that are worth searching.
type listing struct {
	stamp   stamp
	folders []string
}

// A folderIndex finds .env files, and lists again only the folders that have changed.
type folderIndex struct {
	tops     []string
	listings map[string]listing
	searched time.Time
	// found has every file that was ever found.
	found []string
}

func newFolderIndex(tops []string) *folderIndex {
	return &folderIndex{tops: tops, listings: map[string]listing{}}
}

// envFiles returns the paths of the .env files. Some may be gone.
func (x *folderIndex) envFiles(hint []byte) []string {
	named := x.namedIn(hint)
	for _, dir := range slices.Concat(x.tops, named) {
		x.list(dir)
	}
	if len(named) > 0 || time.Since(x.searched) > searchEvery {
		x.search()
	}
	return x.found
}

// namedIn returns the folders of the .env files that a text mentions, however deep they lie.
func (x *folderIndex) namedIn(hint []byte) (dirs []string) {
	if !bytes.Contains(hint, []byte(".env")) {
		return nil
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \"'\\<>|;&(),=*", r) }
	for word := range strings.FieldsFuncSeq(string(hint), isSeparator) {
		name := filepath.Base(word)
		if !IsEnvFile(name) || name == "process.env" || strings.HasSuffix(name, "meta.env") || len(dirs) == 16 {
			continue
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(x.tops[0], word)
		}
		dirs = append(dirs, filepath.Dir(word))
	}
	return dirs
}

func (x *folderIndex) search() {
	level, budget := x.tops, maxFolders
	for range maxDepth + 1 {
		level = level[:min(len(level), budget)]
		budget -= len(level)
		var next []string
		for _, dir := range level {
			next = append(next, x.list(dir).folders...)
		}
		level = next
	}
	x.searched = time.Now()
}

func (x *folderIndex) list(dir string) listing {
	now := listing{stamp: stampOf(dir)}
	if before := x.listings[dir]; before.stamp == now.stamp && !now.stamp.isFresh {
		return before
	}
	entries, _ := disk.EntriesAt(dir) // a folder that cannot be listed has nothing to show
	for _, entry := range entries {
		switch name := entry.Name; {
		case entry.Type.IsDir() && !slices.Contains(skippedFolders, name):
			now.folders = append(now.folders, filepath.Join(dir, name))
		case !entry.Type.IsDir() && IsEnvFile(name):
			x.note(filepath.Join(dir, name))
		}
	}
	slices.Sort(now.folders) // so that a search which reaches its bound always takes the same
	x.listings[dir] = now
	return now
}

func (x *folderIndex) note(path string) {
	if !slices.Contains(x.found, path) {
		x.found = append(x.found, path)
	}
}
