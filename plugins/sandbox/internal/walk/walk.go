// Package walk lists a folder's tree as git sees it. It opens each folder from
// a handle on the one above and follows no link, so it cannot leave the tree.
package walk

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/disk"
	"github.com/lds/lds/plugins/sandbox/internal/ignore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// Options say what to leave out, besides .git, hidden paths and nested worktrees.
type Options struct {
	// MaxDepth is 1 for the folder's own entries, and 0 for no limit.
	MaxDepth int
	// GitIgnore leaves out what git ignores.
	GitIgnore bool
	// Include, if not empty, picks files; Exclude drops files and folders.
	Include, Exclude []string
}

// An Entry is something found.
type Entry struct {
	// Path is as the agent should see it.
	Path, Name string
	Type       fs.FileMode

	dir *dir
}

// Hold lets e be opened after its visit, from any goroutine, until Release.
func (e Entry) Hold() { e.dir.holders.Add(1) }

// Release ends a Hold.
func (e Entry) Release() { e.dir.release() }

var errStop = errors.New("the visitor has seen enough")

type walker struct {
	ctx              context.Context
	session          *sdk.Session
	start            files.Path
	maxDepth         int
	include, exclude globs
	visit            func(Entry) bool
	unreadable       []string
}

// Walk calls visit for each entry under the folder start, by name and with a
// folder before its content, until it returns false. It returns the folders
// that could not be read.
func Walk(
	ctx context.Context,
	s *sdk.Session,
	start files.Path,
	o Options,
	visit func(Entry) bool,
) (unreadable []string, err error) {
	w := &walker{ctx: ctx, session: s, start: start, maxDepth: o.MaxDepth, visit: visit}
	var err1, err2 error
	w.include, err1 = compile(o.Include)
	w.exclude, err2 = compile(o.Exclude)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	f, info, err := start.Open()
	if err != nil {
		return nil, err
	}
	top := newDir(disk.NewDir(f))
	defer top.release()
	if !info.IsDir() {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "%s is a file, not a folder; use read_file", start)
	}
	var rules *ignore.Rules
	if o.GitIgnore {
		rules, _ = ignore.Above(ctx, s, start.Abs())
	}
	if err = w.walk(top, strings.TrimSuffix(start.Abs(), "/")+"/", rules, 1); errors.Is(err, errStop) {
		err = nil
	}
	return w.unreadable, err
}

// walk visits the content of d, whose absolute path, with a final slash, is prefix.
func (w *walker) walk(d *dir, prefix string, rules *ignore.Rules, depth int) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	entries, err := d.List()
	if err != nil {
		w.unreadable = append(w.unreadable, w.shown(prefix))
	}
	if rules != nil {
		if depth > 1 && has(entries, ".git") {
			rules, _ = ignore.Above(w.ctx, w.session, strings.TrimSuffix(prefix, "/"))
		}
		if has(entries, ".gitignore") {
			rules = rules.In(d.Dir)
		}
	}
	for _, entry := range entries {
		path := prefix + entry.Name()
		e := Entry{Path: w.shown(path), Name: entry.Name(), Type: entry.Type(), dir: d}
		switch {
		case w.omits(e, path) || rules != nil && rules.Ignores(path, entry.IsDir()):
		case entry.IsDir():
			if err := w.enter(e, path, rules, depth); err != nil {
				return err
			}
		case !w.visit(e):
			return errStop
		}
	}
	return nil
}

// enter visits the folder e, and its content.
func (w *walker) enter(e Entry, path string, rules *ignore.Rules, depth int) error {
	d, err := e.dir.child(e.Name)
	if err == nil {
		defer d.release()
		if isWorktree(d, path) {
			return nil
		}
	}
	switch {
	case !w.visit(e):
		return errStop
	case depth == w.maxDepth:
		return nil
	case err != nil:
		w.unreadable = append(w.unreadable, e.Path+"/")
		return nil
	}
	return w.walk(d, path+"/", rules, depth+1)
}

func isWorktree(d *dir, path string) bool {
	marker, err := Entry{dir: d, Name: ".git"}.Open()
	if err != nil {
		return false
	}
	_ = marker.Close()
	checkout, ok := roots.FindCheckout(path)
	return ok && checkout.Path == path && checkout.Linked()
}

func (w *walker) omits(e Entry, path string) bool {
	fromStart := strings.TrimPrefix(path[len(w.start.Abs()):], "/")
	return strings.EqualFold(e.Name, ".git") || w.start.Hides(path) || w.exclude.match(e, fromStart) ||
		len(w.include) > 0 && !e.Type.IsDir() && !w.include.match(e, fromStart)
}

func (w *walker) shown(path string) string {
	if root := w.session.Root; roots.Within(root, path) {
		return strings.TrimPrefix(path[len(root):], "/")
	}
	return path
}

func has(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(
		sorted,
		name,
		func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) },
	)
	return found
}
