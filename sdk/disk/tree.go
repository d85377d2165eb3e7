//go:build unix

package disk

import (
	"cmp"
	"strings"
)

// A Tree opens the folders below one folder. It keeps those on the way to the
// last one open, so it is quickest in the order of a walk. Its paths are clean
// and relative, and "" is the top. It is not safe for concurrent use.
type Tree struct {
	// open holds the top and the folders down to the last one, whose names are in names.
	open  []*Dir
	names []string
	last  string
}

// OpenTree opens the folder top, which is trusted.
func OpenTree(top string) (*Tree, error) {
	dir, err := OpenDir(top, "")
	if err != nil {
		return nil, err
	}
	return &Tree{open: []*Dir{dir}}, nil
}

// Close closes all of the Tree's folders.
func (t *Tree) Close() {
	for _, dir := range t.open {
		dir.Close()
	}
	t.open = nil
}

// Folder returns the folder at path. It stays open until the next call.
func (t *Tree) Folder(path string) (*Dir, error) {
	if path == t.last {
		return t.open[len(t.names)], nil
	}
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	shared := 0
	for shared < min(len(names), len(t.names)) && names[shared] == t.names[shared] {
		shared++
	}
	for _, dir := range t.open[shared+1:] {
		dir.Close()
	}
	t.open, t.names, t.last = t.open[:shared+1], t.names[:shared], path
	for _, name := range names[shared:] {
		child, err := t.open[len(t.names)].Child(name)
		if err != nil {
			t.last = strings.Join(t.names, "/")
			return nil, err
		}
		t.open, t.names = append(t.open, child), append(t.names, name)
	}
	return t.open[len(t.names)], nil
}

// Parent returns the folder that holds path, as [Tree.Folder] does, and the last
// name of path. The name of the top is ".".
func (t *Tree) Parent(path string) (dir *Dir, name string, err error) {
	slash := strings.LastIndexByte(path, '/')
	dir, err = t.Folder(path[:max(slash, 0)])
	return dir, cmp.Or(path[slash+1:], "."), err
}
