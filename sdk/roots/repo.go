package roots

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// A Checkout is the main checkout of a git repository, or a linked worktree.
// It is found by reading git's files. Its paths are absolute, with symlinks resolved.
type Checkout struct {
	// Path is the top folder.
	Path string
	// GitDir holds this checkout's HEAD and index.
	GitDir string
	// CommonDir is shared by all checkouts of the repository, and identifies it.
	CommonDir string
}

// FindCheckout returns the innermost checkout that holds the resolved path,
// which need not exist.
func FindCheckout(path string) (Checkout, bool) {
	for c := range Enclosing(path) {
		return c, true
	}
	return Checkout{}, false
}

// Enclosing yields the checkouts that hold the resolved path, from the inside
// out. A repository at / or the home folder holds only that folder itself.
func Enclosing(path string) iter.Seq[Checkout] {
	return func(yield func(Checkout) bool) {
		if !filepath.IsAbs(path) || len(path) > maxPath {
			return
		}
		for dir, h := path, sync.OnceValue(home); ; {
			if c, ok := checkoutAt(dir); ok && !yield(c) {
				return
			}
			dir = filepath.Dir(dir)
			if tooWide(dir, h()) {
				return
			}
		}
	}
}

func checkoutAt(dir string) (Checkout, bool) {
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Checkout{}, false
	}
	if !info.IsDir() {
		target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: ")
		if !ok {
			return Checkout{}, false
		}
		gitDir = Abs(dir, target)
	}
	c := Checkout{Path: dir, GitDir: Real(gitDir)}
	c.CommonDir = c.GitDir
	if common := readLine(filepath.Join(c.GitDir, "commondir")); common != "" {
		c.CommonDir = Real(Abs(c.GitDir, common))
	}
	return c, true
}

// Linked reports whether c was made by `git worktree add`.
func (c Checkout) Linked() bool { return c.GitDir != c.CommonDir }

// Branch returns the branch that is checked out, or "" if HEAD is detached.
// It runs git only in a repository that keeps its refs in the reftable format.
func (c Checkout) Branch() string {
	ref, _ := strings.CutPrefix(readLine(filepath.Join(c.GitDir, "HEAD")), "ref: ")
	if ref == reftablePlaceholder {
		ref = c.askGitForHead()
	}
	branch, ok := strings.CutPrefix(ref, "refs/heads/")
	if !ok {
		return ""
	}
	return branch
}

// reftablePlaceholder is what the file HEAD holds when the real HEAD is in a reftable.
const reftablePlaceholder = "refs/heads/.invalid"

// askGitForHead returns the ref that HEAD points to, or "".
func (c Checkout) askGitForHead() string {
	cmd := proc.Git(c.GitDir, "--git-dir="+c.GitDir, "symbolic-ref", "--quiet", "HEAD")
	result, err := proc.Run(context.Background(), &sdk.Session{}, cmd)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// All returns the checkouts that the repository knows, the main one first if
// it has one. A worktree whose folder was deleted is still among them.
func (c Checkout) All() []Checkout {
	var all []Checkout
	if !c.Linked() {
		all = append(all, c)
	} else if main, ok := checkoutAt(filepath.Dir(c.CommonDir)); ok && main.GitDir == c.CommonDir {
		all = append(all, main)
	}
	entries, _ := os.ReadDir(filepath.Join(c.CommonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(c.CommonDir, "worktrees", entry.Name())
		if pointer := readLine(filepath.Join(gitDir, "gitdir")); pointer != "" {
			path := Real(filepath.Dir(Abs(gitDir, pointer)))
			all = append(all, Checkout{Path: path, GitDir: gitDir, CommonDir: c.CommonDir})
		}
	}
	return all
}

// Holding returns the innermost checkout of c's repository that holds the
// resolved path.
func (c Checkout) Holding(path string) (found Checkout, ok bool) {
	for _, other := range c.All() {
		if Within(other.Path, path) && len(other.Path) > len(found.Path) {
			found, ok = other, true
		}
	}
	return found, ok
}

// readLine returns the text of one of git's one-line files, or "".
func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxPath {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n")
}
