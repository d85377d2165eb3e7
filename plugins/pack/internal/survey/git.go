package survey

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// A checkout is a folder whose files git may track. It is asked only when a rule needs to know.
type checkout struct {
	dir   string
	asked bool
	// tracked is sorted, and starts from dir.
	tracked []string
	unknown bool
	// travels means that its repository is in the pack.
	travels bool
	// stamps has the time and size that the index has for each tracked file.
	stamps map[string]stamp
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

// A stamp is a file's time of modification, in seconds, and its size.
type stamp struct{ modTime, size int64 }

// isStaged reports whether the pack's copy of the repository holds the file as it is now. It goes by the stamps in
// the index, since asking git to compare could run a filter that the repository's config names.
func (w *walker) isStaged(c *checkout, item Item) bool {
	if c == nil || !c.travels || !w.tracks(c, item.Path) {
		return false
	}
	return c.stamps[strings.TrimPrefix(item.Path, c.dir+"/")] == stamp{item.ModTime, item.Size}
}

func (w *walker) isFolder(path string) bool {
	info, err := w.tree.Stat(path)
	return err == nil && info.Type.IsDir()
}

// readIndex reads the output of `git ls-files -z --debug`, in which five lines follow each name. A stamp that cannot
// be read is zero, and so matches no file.
func (c *checkout) readIndex(listing string) {
	c.stamps = map[string]stamp{}
	for listing != "" {
		name, rest, _ := strings.Cut(listing, "\x00")
		details, rest, _ := strings.Cut(rest, "\tflags: ")
		_, listing, _ = strings.Cut(rest, "\n")
		number := func(label, end string) int64 {
			_, text, _ := strings.Cut(details, label)
			text, _, _ = strings.Cut(text, end)
			n, _ := strconv.ParseInt(text, 10, 64)
			return n
		}
		c.tracked = append(c.tracked, name)
		c.stamps[name] = stamp{number("mtime: ", ":"), number("size: ", "\t")}
	}
	slices.Sort(c.tracked)
}

func (w *walker) ask(c *checkout) {
	c.asked = true
	var listing strings.Builder
	cmd := proc.Git(filepath.Join(w.Root, c.dir), "-c", "core.fsmonitor=false", "ls-files", "-z", "--debug")
	cmd.Stdout, cmd.Timeout, cmd.MaxOutput, cmd.Unconfined = &listing, time.Minute, 4096, true
	result, err := proc.Run(w.ctx, w.session, cmd)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s", clip.Line(strings.TrimSpace(result.Stderr), 200))
	}
	if err != nil {
		c.unknown = true
		w.warn(
			"git cannot list the tracked files of %s, so its cache folders are packed and its secrets count as tracked: %v",
			path.Join(".", c.dir),
			err,
		)
		return
	}
	c.readIndex(listing.String())
}

// isGitDir reports whether a folder with these sorted names looks like a repository, whatever it is called.
func isGitDir(names []string) bool {
	return holds(names, "HEAD") && holds(names, "objects") && holds(names, "refs")
}

// isGitsOwn reports whether a repository's folder of this name holds objects,
// or the names of branches, worktrees or submodules.
func isGitsOwn(name string) bool {
	return slices.Contains([]string{"objects", "refs", "logs", "worktrees", "modules"}, name)
}

// refStart matches how a ref or its log begins. An expired log is empty.
var refStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(ref: refs/|[0-9a-f]{40}|$)`) })

// isRef tells a branch called credentials from a file of them.
func (w *walker) isRef(path string) bool {
	return strings.Contains("/"+path, "/refs/") && refStart().Match(w.tree.Head(path, 40))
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
	return slices.ContainsFunc(
		w.Lists.Worktrees,
		func(t format.Worktree) bool { return t.Included && roots.Within(path, *t.Path) },
	)
}
