package change

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// maxDepth is how many folders deep a new folder may lie.
const maxDepth = 100

// maxSummed is the largest file that a plan knows by its content, and not by its size and time.
const maxSummed = 32 << 20

// An overlay is the effect of the ops planned so far, in layers from the oldest.
type overlay []layer

// A layer is a rename, if from is set, and the states set after it. A folder
// that is deleted whole is a rename to nowhere.
type layer struct {
	from, to string
	states   map[string]history.State
}

// find returns the state that the plan gives path. If it gives none, onDisk is
// where the thing that will be at path is now.
func (o overlay) find(path string) (state history.State, onDisk string) {
	for _, l := range slices.Backward(o) {
		if state, ok := l.states[path]; ok {
			state.Prefix = false // by then it is the whole file
			return state, ""
		}
		if roots.Within(l.to, path) {
			path = l.from + path[len(l.to):]
		} else if roots.Within(l.from, path) {
			return history.State{}, ""
		}
	}
	return history.State{}, path
}

// add appends op to the plan, unless it would change nothing.
func (c *Change) add(op history.Op) error {
	if op.To == "" && op.Before.Same(op.After) && !op.SetsFolderMode() {
		return nil
	}
	isReadOnly := op.Before.Kind == history.File && op.Before.Mode == op.After.Mode && op.Before.Mode&0o200 == 0
	if isReadOnly && op.After.Kind == history.File && !c.undoing && os.Geteuid() != 0 {
		return sdk.Errorf(sdk.CodePermissionDenied, "%s is read-only; ask the user to make it writable", c.shown(op.Path))
	}
	op.Before.Kept, op.At = "", 0 // those may be another step's
	c.ops = append(c.ops, op)
	if op.To != "" || op.Whole {
		c.planned = append(c.planned, layer{op.Path, op.To, map[string]history.State{}})
		return nil
	}
	if len(c.planned) == 0 {
		c.planned = overlay{{states: map[string]history.State{}}}
	}
	c.planned[len(c.planned)-1].states[op.Path] = op.After
	return nil
}

// addParents plans the folders that path needs.
func (c *Change) addParents(path string) error {
	dir, base := filepath.Dir(path), c.folders.baseOf(path)
	if path == base || dir == base {
		return nil
	}
	switch state, err := c.plannedState(dir); {
	case err != nil || state.Kind == history.Folder:
		return err
	case state.Kind != history.Absent:
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a folder, so nothing can be put inside it", c.shown(dir))
	case strings.Count(dir[len(base):], "/") > maxDepth && !c.undoing:
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s would lie more than %d folders deep, which is the limit",
			clip.Line(c.shown(path), 200), maxDepth)
	}
	if err := c.addParents(dir); err != nil {
		return err
	}
	if _, err := c.allow(dir, false); err != nil && !c.ofProgram {
		return err
	}
	return c.add(history.Op{Path: dir, After: history.State{Kind: history.Folder, Mode: 0o777 &^ history.Umask}})
}

// plannedState returns what will be at path once the plan so far is applied.
func (c *Change) plannedState(path string) (history.State, error) {
	state, onDisk := c.planned.find(path)
	if onDisk == "" {
		return state, nil
	}
	state, err := c.diskStat(onDisk)
	if err != nil || state.Kind != history.File || state.Size > maxSummed {
		return state, err
	}
	if err := state.Measure(c.ctx); !disk.IsAbsent(err) {
		return state, err
	}
	return state, changedError{c.shown(path)}
}

// plannedStat is plannedState without reading a file's content.
func (c *Change) plannedStat(path string) (history.State, error) {
	state, onDisk := c.planned.find(path)
	if onDisk == "" {
		return state, nil
	}
	return c.diskStat(onDisk)
}

// exists reports whether anything will be at path once the plan so far is applied.
func (c *Change) exists(path string) (bool, error) {
	state, err := c.plannedStat(path)
	return state.Kind != history.Absent, err
}

// diskStat returns what is at path on the disk, without reading a file's content.
func (c *Change) diskStat(path string) (state history.State, err error) {
	dir, name, err := c.folders.parentOf(path)
	var info disk.Info
	if err == nil {
		info, err = dir.Stat(name)
	}
	if disk.IsAbsent(err) || disk.IsOtherKind(err) {
		return state, c.ctx.Err()
	}
	if err != nil {
		return state, err
	}
	state, err = history.StateOf(dir, name, info)
	if state.Kind != history.File {
		return state, err
	}
	state.Open = func() (io.ReadCloser, error) {
		dir, err := c.folders.open(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		return dir.Open(name)
	}
	if !info.Shared {
		state.HardLink = func(to *disk.Dir, newName string) error { return c.link(path, to, newName) }
	}
	return state, nil
}

// link gives the file at path a name in the history, unless a program could go on changing it.
func (c *Change) link(path string, to *disk.Dir, newName string) error {
	dir, name, err := c.folders.parentOf(path)
	if err != nil {
		return err
	}
	if isHeldOpen(dir, name) {
		return errors.ErrUnsupported
	}
	return dir.Link(name, to, newName)
}
