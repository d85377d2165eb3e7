package snapshot

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk/disk"
)

// OfPaths returns a snapshot of some files and folders alone, with the folders
// above them. The paths are relative.
func (t *Tracker) OfPaths(paths []string) (*Tree, error) {
	dir, err := disk.OpenDir(t.top, "")
	if disk.IsAbsent(err) {
		return t.cache.putTree(t.ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	tree, err := t.newScan().some(dir, paths)
	return tree, cmp.Or(err, t.cache.saveState())
}

func (s *scan) some(dir *disk.Dir, paths []string) (*Tree, error) {
	inside := map[string][]string{}
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, "/")
		inside[name] = append(inside[name], rest)
	}
	delete(inside, "")
	var entries []Entry
	for name, rest := range inside {
		entry, err := s.one(dir, name, rest)
		if err == nil {
			entries = append(entries, entry)
		} else if err := unlessGone(err); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return s.cache.putTree(s.ctx, entries)
}

func (s *scan) one(dir *disk.Dir, name string, inside []string) (Entry, error) {
	info, err := dir.Stat(name)
	if err != nil {
		return Entry{}, err
	}
	if info.Mode.IsDir() && slices.Contains(inside, "") {
		entry := s.folderEntry(folder{Dir: dir}, name, info, nil)
		if entry.isEntered() {
			err = s.enter(folder{Dir: dir}, &entry, true)
		}
		if err == nil && entry.Name == "" {
			err = fs.ErrNotExist
		}
		return entry, err
	}
	if !info.Mode.IsDir() {
		return s.entry(folder{Dir: dir}, name, info, nil, time.Now())
	}
	child, err := dir.Child(name)
	if err != nil {
		return Entry{}, err
	}
	defer child.Close()
	tree, err := s.some(child, inside)
	if err != nil {
		return Entry{}, err
	}
	return Entry{Name: name, Mode: info.Mode, Stamp: info.Stamp, Tree: tree, Sum: tree.Sum}, nil
}
