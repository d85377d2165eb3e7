// Package prepare gives a new worktree what git leaves out of it: ignored files,
// hooks and submodules. Nothing that it does is vital, so each fault becomes a
// note that says what the worktree lacks.
//
// It copies from the main checkout the ignored files that .worktreeinclude names, the clients' settings and husky's
// hooks. Links and Python environments are rewritten for the new path, and a line that matches nothing is named.
// Submodules are cloned from the main checkout's, without the network. A dependency beside the project gets a link
// beside the worktree.
package prepare

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lds/lds/internal/clientfiles"
	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// IncludeName is the file that names, in .gitignore's syntax, the ignored files that a new worktree gets.
const IncludeName = ".worktreeinclude"

// A Source is the checkout from which worktrees are filled: the main one or, in
// a bare repository, the one that holds the session's root.
type Source struct {
	*git.Repo
	session *sdk.Session
	// project is the path of the session's root from the top of a checkout.
	project string
}

// Open returns the Source for a session whose root lies in a checkout.
func Open(s *sdk.Session) Source {
	home, _ := roots.FindCheckout(s.Root)
	project, _ := filepath.Rel(home.Path, s.Root)
	if main, ok := git.Open(s, home).MainCheckout(); ok {
		home = main
	}
	return Source{Repo: git.Open(s, home), session: s, project: project}
}

// Files are ignored files of the Source that a worktree needs.
type Files struct {
	source Source
	// paths start at the top of the checkout.
	paths []string
	notes []string
	// hooksDir is empty unless each checkout has hooks of its own.
	hooksDir string
}

// FilesForAgent adds to [Source.Files] the clients' settings, so that a client which is
// started in the worktree has no shell of its own either.
func (src Source) FilesForAgent(ctx context.Context) Files {
	f := src.Files(ctx)
	var settings []string
	for _, path := range clientfiles.Paths {
		if path := filepath.Join(src.project, path); src.Exists(path) {
			settings = append(settings, path)
		}
	}
	if len(settings) > 0 {
		f.add(src.IgnoredUnder(ctx, settings...))
	}
	return f
}

// Files lists the hooks, and what .worktreeinclude names.
func (src Source) Files(ctx context.Context) Files {
	f := src.hookFiles(ctx)
	for _, dir := range []string{".", src.project} {
		if include := filepath.Join(dir, IncludeName); src.Exists(include) {
			matched, err := src.IgnoredMatching(ctx, include)
			if f.add(matched, err); err == nil {
				f.notes = append(f.notes, src.unmatchedLines(include, matched)...)
			}
			break
		}
	}
	return f
}

// hookFiles lists the ignored files that the hooks need, if core.hooksPath names
// a folder of each checkout's own.
func (src Source) hookFiles(ctx context.Context) Files {
	f := Files{source: src}
	dir, err := src.OwnHooksDir(ctx)
	if err != nil || dir == "" {
		f.add(nil, err)
		return f
	}
	f.hooksDir = dir
	// husky's hooks in .husky/_ start the scripts one folder up.
	if filepath.Base(dir) == "_" && filepath.Dir(dir) != "." {
		dir = filepath.Dir(dir)
	}
	f.add(src.IgnoredUnder(ctx, dir))
	return f
}

func (f *Files) add(paths []string, err error) {
	if err != nil {
		f.notes = append(f.notes, "Some ignored files were not copied: "+err.Error())
	}
	f.paths = git.Union(f.paths, paths)
}

// Fingerprint returns a text that changes whenever one of the files does.
func (f Files) Fingerprint() string {
	sum := sha256.New()
	for _, path := range f.paths {
		if info, err := os.Lstat(filepath.Join(f.source.Path, path)); err == nil {
			_, _ = fmt.Fprintf(sum, "%q %d %d %d\n", path, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Lacking returns a note on the usual installed folders and settings that the
// Source has and a checkout does not, or none.
func (src Source) Lacking(checkout *git.Repo) []string {
	var lacking []string
	for _, name := range []string{"node_modules", ".venv", "venv", ".env"} {
		if path := filepath.Join(src.project, name); src.Exists(path) && !checkout.Exists(path) {
			lacking = append(lacking, path)
		}
	}
	return noteOn("The worktree lacks the main checkout's %s. The user can name ignored files in "+IncludeName+
		", or give the project a setup command that installs them.", lacking)
}

// noteOn returns a note about the first few of paths, or none if there are none. format has one %s.
func noteOn(format string, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, listing.FirstFew(paths, 5))}
}
