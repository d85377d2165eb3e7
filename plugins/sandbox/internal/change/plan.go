package change

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// maxEntries bounds a folder that is moved or deleted.
const maxEntries = 100_000

// An overlay is the effect of the ops planned so far, in layers from the oldest.
type overlay []layer

// A layer is a rename, if to is set, and the states set after it.
type layer struct {
	from, to string
	states   map[string]history.State
}

// find returns the state that the plan gives path. If it gives none, onDisk is
// where the thing that will be at path is now.
func (o overlay) find(path string) (state history.State, onDisk string) {
	for _, l := range slices.Backward(o) {
		if state, ok := l.states[path]; ok {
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
func (c *Change) add(op history.Op) {
	if op.To == "" && op.Before.Same(op.After) {
		return
	}
	c.ops = append(c.ops, op)
	if op.To != "" {
		c.planned = append(c.planned, layer{op.Path, op.To, map[string]history.State{}})
		return
	}
	if len(c.planned) == 0 {
		c.planned = overlay{{states: map[string]history.State{}}}
	}
	c.planned[len(c.planned)-1].states[op.Path] = op.After
}

// addParents plans the folders that path needs.
func (c *Change) addParents(path string) error {
	dir := filepath.Dir(path)
	if path == c.session.Root || dir == c.session.Root {
		return nil
	}
	switch state, err := c.look(dir); {
	case err != nil || state.Kind == history.Folder:
		return err
	case state.Kind != history.Absent:
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a file, so nothing can be put inside it", c.paths[dir])
	}
	if err := c.addParents(dir); err != nil {
		return err
	}
	c.add(history.Op{Path: dir, After: history.State{Kind: history.Folder, Mode: 0o777}})
	return nil
}

// look returns what will be at path once the plan so far is applied. It fails
// if path may not be changed.
func (c *Change) look(path string) (history.State, error) {
	if _, err := c.path(path); err != nil {
		return history.State{}, err
	}
	state, onDisk := c.planned.find(path)
	if onDisk == "" {
		return state, nil
	}
	p, err := c.path(onDisk)
	if err != nil {
		return state, err
	}
	return c.inspect(p)
}

func (c *Change) inspect(p files.Path) (state history.State, err error) {
	info, err := p.Lstat()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return state, nil
	}
	if err = cmp.Or(err, c.ctx.Err()); err != nil {
		return state, err
	}
	switch state.Mode = info.Mode() &^ fs.ModeType; info.Mode().Type() {
	case fs.ModeDir:
		state.Kind = history.Folder
	case fs.ModeSymlink:
		state.Kind = history.Link
		state.Target, err = p.Readlink()
	case 0:
		return c.describe(state.Mode, func() (io.ReadCloser, error) {
			f, _, err := p.Open()
			return f, err
		})
	default:
		state.Kind = history.Special
	}
	return state, err
}

// describe returns the state of a file with the content that open gives.
func (c *Change) describe(mode fs.FileMode, open func() (io.ReadCloser, error)) (history.State, error) {
	state := history.State{Kind: history.File, Mode: mode, Open: open}
	content, err := open()
	if err != nil {
		return state, err
	}
	defer func() { _ = content.Close() }()
	sum := sha256.New()
	for err == nil {
		var n int64
		n, err = io.CopyN(sum, content, 16<<20)
		state.Size, err = state.Size+n, cmp.Or(err, c.ctx.Err())
	}
	if sum.Sum(state.Sum[:0]); errors.Is(err, io.EOF) {
		err = nil
	}
	return state, err
}

// holding returns the state of a file with the given content.
func holding(mode fs.FileMode, content string) history.State {
	return history.State{
		Kind: history.File, Mode: mode, Size: int64(len(content)), Sum: sha256.Sum256([]byte(content)),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil },
	}
}

// descend returns p and all that is inside it, each folder after its content,
// and the size of the files. It fails if any of them may not be changed.
func (c *Change) descend(p files.Path, found []files.Path) (_ []files.Path, size int64, err error) {
	info, err := p.Lstat()
	if err = cmp.Or(err, c.ctx.Err()); err != nil {
		return nil, 0, err
	}
	if !info.IsDir() {
		return append(found, p), info.Size(), nil
	}
	dir, _, err := p.Open()
	if err != nil {
		return nil, 0, err
	}
	names, err := dir.Readdirnames(0)
	if err := cmp.Or(err, dir.Close()); err != nil {
		return nil, 0, err
	}
	if len(found)+len(names) > maxEntries {
		return nil, 0, sdk.Errorf(
			sdk.CodeTooLarge,
			"the folder has more than %d entries, which is too many for one undo step; take it in parts",
			maxEntries,
		)
	}
	slices.Sort(names)
	for _, name := range names {
		child, err := c.path(filepath.Join(p.Abs(), name))
		if err != nil {
			return nil, 0, err
		}
		var more int64
		if found, more, err = c.descend(child, found); err != nil {
			return nil, 0, err
		}
		size += more
	}
	return append(found, p), size, nil
}

// checkKeepable refuses to destroy more than the history can hold.
func (c *Change) checkKeepable(p files.Path, size int64) error {
	if size > int64(c.limits.HistoryMB)<<20 {
		return sdk.Errorf(
			sdk.CodeTooLarge,
			"%s holds %d bytes, which is more than the undo history can keep ([sandbox] history_mb = %d); ask the user to make this change",
			p,
			size,
			c.limits.HistoryMB,
		)
	}
	return nil
}
