// Package ignore tells which files git ignores. Outside a repository, the
// .gitignore files still apply.
package ignore

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// FileName is the name of a folder's own ignore file.
const FileName = ".gitignore"

// maxIgnoreFile is how much of an ignore file is read.
const maxIgnoreFile = 4 << 20

// Rules are the ignore files in force in one folder. They do not change.
type Rules struct {
	// top is the folder that patterns start from, with a final slash.
	top     string
	repo    *repository
	sources []source
	matcher *gitignore.Matcher
}

type source struct {
	dir      string
	patterns []byte
}

// Above returns the rules that apply in the folder start, short of its own
// .gitignore. If they ignore start itself, the caller has asked for it all the
// same: they are dropped, and ignored is true.
func Above(ctx context.Context, s *sdk.Session, start string) (_ *Rules, ignored bool) {
	r := &Rules{top: withSlash(start), repo: &repository{}}
	if checkout, ok := roots.FindCheckout(start); ok {
		r.top, r.repo = withSlash(checkout.Path), openRepository(ctx, s, checkout)
		r = r.with(r.top, readFile(r.repo.excludesFile, os.Stat))
		r = r.with(r.top, readFile(filepath.Join(checkout.CommonDir, "info", "exclude"), os.Stat))
	} else if roots.Within(s.Root, start) {
		r.top = withSlash(s.Root)
	}
	prefix := r.top
	for name := range strings.FieldsFuncSeq(withSlash(start)[len(r.top):], func(c rune) bool { return c == '/' }) {
		r = r.with(prefix, readFile(prefix+FileName, os.Lstat))
		prefix += name + "/"
	}
	if prefix != r.top && r.Ignores(start, true) {
		return &Rules{top: prefix, repo: &repository{}}, true
	}
	return r, false
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// In returns r and the patterns of the folder d, which take precedence.
func (r *Rules) In(d *disk.Dir) *Rules { return r.with(withSlash(d.Path()), patternsIn(d)) }

func patternsIn(d *disk.Dir) []byte {
	f, err := d.Open(FileName)
	if err != nil {
		return nil // git, too, goes on without it
	}
	defer func() { _ = f.Close() }()
	patterns, _ := io.ReadAll(io.LimitReader(f, maxIgnoreFile))
	return patterns
}

func (r *Rules) with(prefix string, patterns []byte) *Rules {
	if len(patterns) == 0 {
		return r
	}
	dir := strings.TrimSuffix(prefix[len(r.top):], "/")
	if r.repo.ignoreCase {
		dir, patterns = strings.ToLower(dir), bytes.ToLower(patterns)
	}
	next := &Rules{
		top:     r.top,
		repo:    r.repo,
		sources: append(slices.Clip(r.sources), source{dir, patterns}),
		matcher: gitignore.New(""),
	}
	for _, s := range next.sources {
		next.matcher.AddPatterns(s.patterns, s.dir)
	}
	return next
}

// Ignores reports whether git ignores the absolute path, which it never does
// to a tracked file.
func (r *Rules) Ignores(path string, isDir bool) bool {
	if r.matcher == nil {
		return false
	}
	rel := path[len(r.top):]
	name := rel
	if r.repo.ignoreCase {
		name = strings.ToLower(rel)
	}
	return r.matcher.MatchPath(name, isDir) && !r.repo.tracks(rel)
}

// readFile reads an ignore file by its path, if stat finds a regular file.
func readFile(path string, stat func(string) (os.FileInfo, error)) []byte {
	if info, err := stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return nil
	}
	patterns, _ := os.ReadFile(path)
	return patterns
}
