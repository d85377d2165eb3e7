package restore

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk/roots"
)

// Git ties a worktree to its repository by two pointers: the checkout's .git
// file names an admin folder, and the file gitdir in there names the .git file.
const gitFilePrefix = "gitdir: "

func pointerTarget(text string) string {
	return strings.TrimPrefix(strings.TrimRight(text, "\r\n"), gitFilePrefix)
}

func isPointer(index *format.Index, path string) bool {
	dir, name := format.Split(path)
	return index.Find(path).Kind == format.File && (name == ".git" || name == "gitdir" && isGitDir(index, dir))
}

// from returns where path leads from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// A pointer is a file outside the destination, and the text to give it.
type pointer struct{ path, text string }

// readPointer returns where the regular file at path points, or "".
func readPointer(path string) string {
	tree, err := disk.Open(filepath.Dir(path))
	if err != nil {
		return ""
	}
	defer tree.Close()
	target := pointerTarget(string(tree.Head(filepath.Base(path), 8<<10)))
	if target == "" {
		return ""
	}
	return from(filepath.Dir(path), target)
}

// write replaces the file, and follows no link on the way to it.
func (p pointer) write() error {
	tree, err := disk.Open("/")
	if err != nil {
		return err
	}
	defer tree.Close()
	return tree.Replace(p.path[1:], 0o644, func(w io.Writer) error { _, err := io.WriteString(w, p.text); return err })
}

// rewire plans the pointers that tie the restored checkouts together.
func (p *plan) rewire() {
	// A submodule or a nested repository can have worktrees that no manifest lists.
	for path, text := range p.gitFiles.text {
		target := pointerTarget(text)
		rel, isInside := strings.CutPrefix(target, p.manifest.SourceRoot+"/")
		if isInside && isPointer(p.index, path) && p.index.Find(rel).Kind != 0 {
			p.inside[path] = strings.Replace(text, target, filepath.Join(p.Dest, rel), 1)
		}
	}
	for _, w := range p.manifest.Worktrees {
		admin := ".git/worktrees/" + w.Name
		switch {
		case !isPointer(p.index, admin+"/gitdir"), w.Path != nil && !isPointer(p.index, *w.Path+"/.git"):
			p.result.MissingWorktrees = append(p.result.MissingWorktrees, w.Name)
		case w.Path == nil:
			p.rewireSibling(w, admin)
		default:
			p.inside[admin+"/gitdir"] = filepath.Join(p.Dest, *w.Path, ".git") + "\n"
			p.inside[*w.Path+"/.git"] = gitFilePrefix + filepath.Join(p.Dest, admin) + "\n"
			p.result.RewrittenWorktrees = append(p.result.RewrittenWorktrees, w.Name)
		}
	}
	if of := p.manifest.WorktreeOf; of != nil && isPointer(p.index, ".git") {
		p.rewireToParent(of)
	}
}

// moved returns the place that is to the destination as the absolute path old was to the source.
func (p *plan) moved(old string) string {
	offset, err := filepath.Rel(filepath.Dir(p.manifest.SourceRoot), old)
	if err != nil {
		return ""
	}
	return roots.Real(filepath.Join(filepath.Dir(p.Dest), offset))
}

func (p *plan) rewireSibling(w format.Worktree, admin string) {
	checkout := p.moved(w.SourcePath)
	gitFile := filepath.Join(checkout, ".git")
	if checkout == "" || roots.Within(p.Dest, checkout) || !disk.Exists(gitFile) {
		p.result.MissingWorktrees = append(p.result.MissingWorktrees, w.Name)
		return
	}
	oldAdmin, newAdmin := filepath.Join(p.manifest.SourceRoot, admin), filepath.Join(p.Dest, admin)
	inUse := readPointer(filepath.Join(oldAdmin, "gitdir")) == gitFile
	if p.claim(w.Name, checkout, gitFile, oldAdmin, newAdmin, inUse) {
		p.inside[admin+"/gitdir"] = gitFile + "\n"
		p.outside = append(p.outside, pointer{gitFile, gitFilePrefix + newAdmin + "\n"})
	}
}

func (p *plan) rewireToParent(of *format.WorktreeOf) {
	parent := p.moved(of.ParentRoot)
	admin := filepath.Join(parent, ".git", "worktrees", of.Name)
	if of.AdminPath == filepath.Join(of.ParentRoot, "worktrees", of.Name) { // a bare repository
		admin = filepath.Join(parent, "worktrees", of.Name)
	}
	gitdir := filepath.Join(admin, "gitdir")
	if parent == "" || roots.Within(p.Dest, admin) || !disk.Exists(gitdir) || roots.Real(admin) != admin {
		p.result.MissingWorktreeParent = &of.ParentRoot
		return
	}
	oldFile, newFile := filepath.Join(p.manifest.SourceRoot, ".git"), filepath.Join(p.Dest, ".git")
	if p.claim(of.Name, parent, gitdir, oldFile, newFile, readPointer(oldFile) == admin) {
		p.inside[".git"] = gitFilePrefix + admin + "\n"
		p.outside = append(p.outside, pointer{gitdir, newFile + "\n"})
	}
}

// claim decides whether the pointer at file, in another checkout, is ours to
// move from before to after, and records the outcome. inUse says that the
// original is still there and points back, so that this restore is only a copy.
func (p *plan) claim(name, checkout, file, before, after string, inUse bool) bool {
	found := readPointer(file)
	switch info, err := os.Lstat(file); {
	case err != nil || !info.Mode().IsRegular():
		found = file + " is not a pointer file"
	case found != before && found != after:
	case found != after && inUse:
		found += " (which still uses it)"
	default:
		if p.MayRewire != nil {
			err = p.MayRewire(checkout)
		}
		if err == nil {
			p.result.RewrittenWorktrees = append(p.result.RewrittenWorktrees, name)
			return true
		}
		found = err.Error()
	}
	p.result.ConflictingWorktrees = append(p.result.ConflictingWorktrees, Conflict{name, checkout, found})
	return false
}
