package survey

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// A checkout is a folder whose files git may track. It is asked only if a rule would drop one.
type checkout struct {
	dir   string
	asked bool
	// tracked is sorted, and starts from dir.
	tracked []string
	unknown bool
}

// tracks reports whether git tracks path or anything below it. If git cannot say, it may.
func (w *walker) tracks(c *checkout, path string) bool {
	if c == nil {
		return false
	}
	if !c.asked {
		w.ask(c)
	}
	if c.dir != "" {
		path = path[len(c.dir)+1:]
	}
	_, found := slices.BinarySearch(c.tracked, path)
	below, _ := slices.BinarySearch(c.tracked, path+"/")
	return c.unknown || found || below < len(c.tracked) && strings.HasPrefix(c.tracked[below], path+"/")
}

func (w *walker) ask(c *checkout) {
	c.asked = true
	var names strings.Builder
	result, err := proc.Run(w.ctx, w.session, proc.Cmd{
		Argv: []string{"git", "-c", "core.fsmonitor=false", "ls-files", "-z"},
		Dir:  filepath.Join(w.Root, c.dir), Stdout: &names, Timeout: time.Minute, MaxOutput: 4096, Unconfined: true,
		Env: proc.Environ(func(name string) bool {
			return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
		}),
	})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s", clip.Line(strings.TrimSpace(result.Stderr), 200))
	}
	if err != nil {
		c.unknown = true
		w.warn("git cannot list the tracked files of %s, so its cache folders are packed and its secrets count as tracked: %v", path.Join(".", c.dir), err)
		return
	}
	c.tracked = strings.Split(names.String(), "\x00")
	slices.Sort(c.tracked)
}

// isGitDir reports whether a folder with these sorted names is a repository, whatever it is called.
func isGitDir(names []string) bool {
	return holds(names, "HEAD") && holds(names, "objects") && holds(names, "refs")
}

func holds(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// findWorktrees records how the root is tied to other checkouts.
func (w *walker) findWorktrees(c roots.Checkout) {
	if c.Linked() && !roots.Within(w.Root, c.GitDir) {
		parent := c.CommonDir
		if filepath.Base(parent) == ".git" {
			parent = filepath.Dir(parent)
		}
		w.Lists.WorktreeOf = &format.WorktreeOf{Name: filepath.Base(c.GitDir), AdminPath: c.GitDir, ParentRoot: parent}
	}
	if c.GitDir != filepath.Join(w.Root, ".git") {
		return
	}
	for _, other := range c.All() {
		if !other.Linked() {
			continue
		}
		worktree := format.Worktree{Name: filepath.Base(other.GitDir), SourcePath: other.Path}
		if rel, inside := strings.CutPrefix(other.Path, w.Root+"/"); inside {
			_, err := w.tree.Stat(rel + "/.git")
			worktree.Path, worktree.Included = &rel, err == nil
		}
		w.Lists.Worktrees = append(w.Lists.Worktrees, worktree)
	}
}

// leadsToWorktree reports whether a worktree is at or below path.
func (w *walker) leadsToWorktree(path string) bool {
	return slices.ContainsFunc(w.Lists.Worktrees, func(t format.Worktree) bool { return t.Included && roots.Within(path, *t.Path) })
}
