package restore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
)

// A stage is where a pack is unpacked until it has proved sound.
type stage struct {
	holder, path string
	tree         *disk.Tree
	// granted holds the permission bits that the umask lets a new file have.
	granted uint32
}

func newStage(dir string) (*stage, error) {
	holder, err := os.MkdirTemp(dir, ".lds-restore-")
	if err != nil {
		return nil, err
	}
	// Below a folder named .git, no tool can read it or take it for a root.
	s := &stage{holder: holder, path: filepath.Join(holder, ".git", "stage")}
	if err = os.MkdirAll(s.path, 0o777); err == nil {
		s.tree, err = disk.Open(s.path)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(holder))
	}
	info, _ := s.tree.Stat("")
	s.granted = info.Mode & 0o777
	return s, nil
}

// remove deletes what is left of the stage. It can be called again.
func (s *stage) remove() {
	s.tree.Close()
	_ = os.RemoveAll(s.holder)
}

// write makes a file through tree, which is open on the stage.
func (s *stage) write(tree *disk.Tree, e format.Entry, fill func(io.Writer) error) error {
	err := tree.Create(e.Path, e.Mode, fill)
	if err == nil && e.Mode&^s.granted != 0 {
		err = tree.Chmod(e.Path, e.Mode)
	}
	if err != nil {
		return err
	}
	return tree.SetModTime(e.Path, e.ModTime)
}

// commit puts the staged pack in place.
func (p *plan) commit(s *stage) error {
	for path, text := range p.inside {
		_ = s.tree.Remove(path) // if one is left, write fails
		e := p.index.Find(path)
		if err := s.write(s.tree, e, func(w io.Writer) error { _, err := io.WriteString(w, text); return err }); err != nil {
			return err
		}
	}
	if !p.result.DestinationExists {
		if err := os.MkdirAll(filepath.Dir(p.Dest), 0o777); err != nil {
			return err
		}
		parent, err := filepath.EvalSymlinks(filepath.Dir(p.Dest))
		if err != nil || parent != filepath.Dir(p.Dest) || disk.Exists(p.Dest) {
			return destinationExists(p.Dest)
		}
		if mode := p.manifest.RootMode; mode != 0 {
			if err := s.tree.Chmod("", mode&0o3777|0o700); err != nil {
				return err
			}
		}
		if err := os.Rename(s.path, p.Dest); err != nil {
			return err
		}
	}
	dest, err := disk.Open(p.Dest)
	if err != nil {
		return err
	}
	defer dest.Close()
	if p.result.DestinationExists {
		if err := p.merge(s.tree, dest); err != nil {
			return fmt.Errorf("%s is partly restored; fix this and restore again: %w", p.Dest, err)
		}
	}
	s.remove()
	// Folders come last and from the inside out, since writing in one changes its time and needs its permission.
	for _, e := range slices.Backward(p.index.Entries) {
		if e.Kind == format.Dir {
			if err := errors.Join(dest.SetModTime(e.Path, e.ModTime), dest.ChmodDir(e.Path, e.Mode)); err != nil {
				return err
			}
		}
	}
	for _, outside := range p.outside {
		if err := outside.write(); err != nil {
			return fmt.Errorf("%s is restored, but a worktree is not wired; run `git worktree repair` there: %w", p.Dest, err)
		}
	}
	return nil
}

// merge moves each entry from the stage over its counterpart.
func (p *plan) merge(stage, dest *disk.Tree) error {
	for _, e := range p.index.Entries {
		if e.Kind == format.HardLink {
			continue
		}
		old, err := dest.Stat(e.Path)
		there := err == nil
		if there && (old.Type == fs.ModeDir) != (e.Kind == format.Dir) {
			if err := dest.Remove(e.Path); err != nil {
				return err
			}
			there = false
		}
		switch {
		case e.Kind != format.Dir:
			err = stage.MoveTo(dest, e.Path)
		case !there:
			err = dest.Mkdir(e.Path, 0o700)
		case old.Mode&0o700 != 0o700:
			err = dest.Chmod(e.Path, old.Mode|0o700)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
