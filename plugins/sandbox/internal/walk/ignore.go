package walk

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
	"github.com/lds/lds/sdk/roots"
)

// maxIgnoreFile is how much of an ignore file is read.
const maxIgnoreFile = 4 << 20

// rules are the ignore files in force in one folder. They do not change.
type rules struct {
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

// rulesAbove returns the rules that apply in the folder start, short of its
// own .gitignore. If they ignore start itself, the caller has asked for it all
// the same, and they are dropped.
func rulesAbove(ctx context.Context, s *sdk.Session, start string) *rules {
	r := &rules{top: withSlash(s.Root), repo: &repository{}}
	if checkout, ok := roots.FindCheckout(start); ok {
		r.top, r.repo = withSlash(checkout.Path), openRepository(ctx, s, checkout)
		r = r.with(r.top, readFile(r.repo.excludesFile, os.Stat))
		r = r.with(r.top, readFile(filepath.Join(checkout.CommonDir, "info", "exclude"), os.Stat))
	}
	prefix := r.top
	for _, name := range strings.FieldsFunc(strings.TrimPrefix(withSlash(start), r.top), func(c rune) bool { return c == '/' }) {
		r = r.with(prefix, readFile(prefix+".gitignore", os.Lstat))
		prefix += name + "/"
	}
	if prefix != r.top && r.ignores(start, true) {
		return &rules{top: prefix, repo: &repository{}}
	}
	return r
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// with returns r and the patterns of the folder prefix, which take precedence.
func (r *rules) with(prefix string, patterns []byte) *rules {
	if len(patterns) == 0 {
		return r
	}
	dir := strings.TrimSuffix(prefix[len(r.top):], "/")
	if r.repo.ignoreCase {
		dir, patterns = strings.ToLower(dir), bytes.ToLower(patterns)
	}
	next := &rules{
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

// ignores reports whether git ignores the absolute path, which it never does
// to a tracked file.
func (r *rules) ignores(path string, isDir bool) bool {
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

func readIgnoreFile(e Entry) []byte {
	f, err := e.Open()
	if err != nil {
		return nil // git, too, goes on without it
	}
	defer func() { _ = f.Close() }()
	patterns, _ := io.ReadAll(io.NewSectionReader(f, 0, maxIgnoreFile))
	return patterns
}

// readFile reads an ignore file outside the walk, if stat finds a regular file.
func readFile(path string, stat func(string) (os.FileInfo, error)) []byte {
	if info, err := stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return nil
	}
	patterns, _ := os.ReadFile(path)
	return patterns
}
