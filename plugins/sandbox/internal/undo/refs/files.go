package refs

import (
	"bufio"
	"compress/zlib"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A merge is recorded under its checkout's lock, for which every other agent's merge waits. So the usual
// questions are answered here from git's files, with no process. Git itself answers whatever is unusual.

var errUnusual = errors.New("only git can read this")

// branchesInFiles returns the branches at or below names, if each is an id in a file of its own or in packed-refs.
func (c Checkout) branchesInFiles(names []string) (Values, error) {
	if _, err := os.Lstat(filepath.Join(c.CommonDir, "reftable")); !errors.Is(err, fs.ErrNotExist) {
		return nil, errUnusual
	}
	// Git packs a ref before it removes its file, so in this order none is missed.
	values := Values{}
	for _, name := range names {
		if err := c.addLoose(values, name); err != nil {
			return nil, err
		}
	}
	packed, err := os.ReadFile(filepath.Join(c.CommonDir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		covers := func(wanted string) bool { return name == wanted || strings.HasPrefix(name, wanted+"/") }
		switch {
		case !slices.ContainsFunc(names, covers) || values[name] != "":
		case !isID(id):
			return nil, errUnusual
		default:
			values[name] = id
		}
	}
	return values, nil
}

// addLoose adds the branches at or below top that have files of their own.
func (c Checkout) addLoose(values Values, top string) error {
	folder := os.DirFS(c.CommonDir)
	return fs.WalkDir(folder, top, func(name string, entry fs.DirEntry, err error) error {
		var text []byte
		switch {
		case err != nil:
		case entry.IsDir() || strings.HasSuffix(name, ".lock") || strings.Contains(name, "/."):
			return nil
		case !entry.Type().IsRegular():
			return errUnusual
		default:
			text, err = fs.ReadFile(folder, name)
		}
		id := strings.TrimSpace(string(text))
		switch {
		case errors.Is(err, fs.ErrNotExist): // it has just been packed or deleted
			return nil
		case err != nil || !isID(id):
			return errUnusual
		}
		values[name] = id
		return nil
	})
}

func isID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// isKnownParent reports whether the commit is a loose object, as a new one is, and names that parent.
func (c Checkout) isKnownParent(parent, commit string) bool {
	if !isID(commit) {
		return false
	}
	file, err := os.Open(filepath.Join(c.CommonDir, "objects", commit[:2], commit[2:]))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	object, err := zlib.NewReader(file)
	if err != nil {
		return false
	}
	// The first line has the object's header and the tree, and the parents come next.
	lines := bufio.NewScanner(io.LimitReader(object, 4<<10))
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "commit ") {
		return false
	}
	for lines.Scan() && strings.HasPrefix(lines.Text(), "parent ") {
		if lines.Text() == "parent "+parent {
			return true
		}
	}
	return false
}
