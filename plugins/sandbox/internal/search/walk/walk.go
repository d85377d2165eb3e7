// Package walk lists a folder's tree as git sees it. It opens each folder from
// a handle on the one above and follows no link, so it cannot leave the tree.
//
// It leaves out what git ignores, and nested worktrees, unless it is asked for them or starts inside one. Brackets
// in a glob, as in app/[id]/page.tsx, also match themselves.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/plugins/sandbox/internal/search/ignore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// Options say what to leave out, besides git's folder, hidden paths and nested worktrees.
type Options struct {
	// Base is the call's folder. Paths are shown, and globs are read, from there.
	Base string
	// MaxDepth is 1 for the folder's own entries, and 0 for no limit.
	MaxDepth int
	// GitIgnore leaves out what git ignores.
	GitIgnore bool
	// Include, if not empty, picks files; Exclude drops files and folders. A glob
	// that matches a folder covers its content.
	Include, Exclude []string
	// WildcardsNameFiles makes an exception of a glob in Include whose last part
	// has a wildcard, so that src/* does not reach into the folders of src.
	WildcardsNameFiles bool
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
	Options
	ctx     context.Context
	session *sdk.Session
	start   files.Path
	filter  filter
	visit   func(Entry) bool
	// segment takes what is left out. pool is nil unless several goroutines walk.
	segment *segment
	pool    *pool
	// gitDir is the repository's git folder, which may have any name.
	gitDir string
	// isBare says that the walk starts in a bare repository's folder, whose worktrees are all it has.
	isBare func() bool
}

// A position is a folder of the walk.
type position struct {
	// path is absolute, and depth is 0 for the start.
	path  string
	depth int
	// rules are those of the folder above, or nil if nothing is ignored.
	rules *ignore.Rules
}

// Walk calls visit for each entry under the folder start, by name and with a
// folder before its content, until it returns false.
func Walk(ctx context.Context, s *sdk.Session, start files.Path, o Options, visit func(Entry) bool) (Omitted, error) {
	w, err := newWalker(ctx, s, start, o)
	if err != nil {
		return Omitted{}, err
	}
	w.visit = visit
	if err = w.run(); errors.Is(err, errStop) {
		return w.segment.omitted, nil
	}
	w.segment.omitted.unusedGlobs = w.filter.unused()
	return w.segment.omitted, err
}

func newWalker(ctx context.Context, s *sdk.Session, start files.Path, o Options) (*walker, error) {
	filter, err := newFilter(o, o.Base)
	checkout, inGit := roots.FindCheckout(start.Abs())
	return &walker{
		Options: o, ctx: ctx, session: s, start: start, filter: filter, segment: &segment{}, gitDir: checkout.CommonDir,
		isBare: sync.OnceValue(func() bool { return inGit && git.IsBare(ctx, s, checkout) }),
	}, err
}

func (w *walker) run() error {
	f, info, err := w.start.Open()
	if err != nil {
		return err
	}
	top := newDir(disk.NewDir(f))
	defer top.release()
	if !info.IsDir() {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a file, not a folder; use read_file", w.start)
	}
	at := position{path: strings.TrimSuffix(w.start.Abs(), "/")}
	if w.GitIgnore {
		at.rules, _ = ignore.Above(w.ctx, w.session, w.start.Abs())
	}
	entries, err := top.Entries()
	if err != nil {
		return err
	}
	return w.walk(top, entries, at)
}

// walk visits the entries of d.
func (w *walker) walk(d *dir, entries []disk.Entry, at position) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	rules := at.rules
	if rules != nil && at.depth > 0 && has(entries, ".git") {
		rules, _ = ignore.Above(w.ctx, w.session, at.path)
	}
	if rules != nil && has(entries, ignore.FileName) {
		rules = rules.In(d.Dir)
	}
	// Most files of a search by name can go before they are sorted, or given a path.
	entries = slices.DeleteFunc(entries, func(e disk.Entry) bool { return !e.Type.IsDir() && w.filter.rulesOut(e.Name) })
	slices.SortFunc(entries, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		path := at.path + "/" + entry.Name
		e := Entry{Path: w.shown(path), Name: entry.Name, Type: entry.Type, dir: d}
		inside := position{path, at.depth + 1, rules}
		switch {
		case !w.admits(e, path, rules):
		case !entry.Type.IsDir():
			if !w.visit(e) {
				return errStop
			}
		case !w.enterInParallel(e, inside):
			if err := w.enter(e, inside); err != nil {
				return err
			}
		}
	}
	return nil
}

// admits reports whether e is to be visited, and notes why if it is not.
func (w *walker) admits(e Entry, path string, rules *ignore.Rules) bool {
	fromStart, isDir := strings.TrimPrefix(path[len(w.start.Abs()):], "/"), e.Type.IsDir()
	switch {
	case strings.EqualFold(e.Name, ".git") || path == w.gitDir:
	case !isDir && w.filter.include != nil && !anySelects(w.filter.include, e.Path, fromStart):
	case w.start.Hides(path):
		w.segment.omitted.hidden++
	case anySelects(w.filter.exclude, e.Path, fromStart):
		w.segment.omitted.excluded.Add(e.WithSlash())
	case rules != nil && rules.Ignores(path, isDir):
		w.segment.omitted.ignored.Add(e.WithSlash())
	case isDir:
		return true
	default:
		w.filter.noteUse(e.Path, fromStart)
		return true
	}
	return false
}

// WithSlash returns e.Path, and a slash after it if e is a folder.
func (e Entry) WithSlash() string {
	if e.Type.IsDir() {
		return e.Path + "/"
	}
	return e.Path
}

// enter visits the folder e, and its content.
func (w *walker) enter(e Entry, at position) error {
	var entries []disk.Entry
	isLast, hasGit := at.depth == w.MaxDepth, false
	d, err := e.dir.child(e.Name)
	if err == nil {
		defer d.release()
		if !isLast {
			entries, err = d.Entries()
		}
		hasGit = has(entries, ".git") || isLast && d.Has(".git")
	}
	omitted := &w.segment.omitted
	switch {
	case hasGit && w.isOtherWorktree(at.path):
		omitted.worktrees.Add(e.WithSlash())
	case !w.visit(e):
		return errStop
	case isLast:
	case err != nil:
		omitted.Unreadable = append(omitted.Unreadable, e.WithSlash())
	default:
		return w.walk(d, entries, at)
	}
	return nil
}

// isOtherWorktree reports whether path is a linked worktree inside a checkout, whose files it would repeat.
func (w *walker) isOtherWorktree(path string) bool {
	enclosing := slices.Collect(roots.Enclosing(path))
	if len(enclosing) < 2 || enclosing[0].Path != path || !enclosing[0].Linked() {
		return false
	}
	return enclosing[1].Linked() || !w.isBare()
}

func (w *walker) shown(path string) string {
	if roots.Within(w.Base, path) {
		return strings.TrimPrefix(path[len(w.Base):], "/")
	}
	return path
}

func has(entries []disk.Entry, name string) bool {
	return slices.ContainsFunc(entries, func(e disk.Entry) bool { return e.Name == name })
}
