package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/patch"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// A patchedFile is one file's part of a patch, with its paths judged.
type patchedFile struct {
	patch.File
	path, to files.Path
}

// A patcher plans a patch.
type patcher struct {
	*Change
	encoding text.Encoding
	done     Batch
}

// Patch applies all of a patch, or none of it.
func (c *Change) Patch(parts []patch.File, encoding text.Encoding) (Batch, error) {
	var all []patchedFile
	var paths []string
	for _, part := range parts {
		f, err := c.resolvePatched(part)
		if err != nil {
			return Batch{}, fmt.Errorf("nothing was changed: %w", err)
		}
		all, paths = append(all, f), append(paths, cmp.Or(f.to.Abs(), f.path.Abs()))
		if f.Action == patch.Rename {
			paths = append(paths, f.path.Abs())
		}
	}
	// In git's diffs, a copy is of the file as it was before the patch.
	isCopy := func(f patchedFile) bool { return f.Action == patch.Copy }
	copies := slices.DeleteFunc(slices.Clone(all), func(f patchedFile) bool { return !isCopy(f) })
	all = append(copies, slices.DeleteFunc(all, isCopy)...)

	p := &patcher{Change: c, encoding: encoding}
	id, err := c.commit(paths, func() error {
		p.done = Batch{}
		for _, f := range all {
			if err := p.plan(f); err != nil {
				return fmt.Errorf("nothing was changed: %w", err)
			}
		}
		return nil
	})
	p.done.ID = id
	return p.done, err
}

func (c *Change) resolvePatched(part patch.File) (f patchedFile, err error) {
	f.File = part
	switch part.Action {
	case patch.Modify:
		f.path, err = c.resolve(part.Path, files.Write)
	case patch.Copy:
		f.path, err = c.place.Resolve(part.Path, files.Read) // c.resolve would allow changes to it
	default:
		f.path, err = c.entry(part.Path)
	}
	if err == nil && part.To != "" {
		f.to, err = c.entry(part.To)
	}
	if f.Action == patch.Rename && f.to.Abs() == f.path.Abs() {
		f.Action, f.to = patch.Modify, files.Path{}
	}
	return f, err
}

func (p *patcher) plan(f patchedFile) error {
	change := FileChange{Path: p.shown(f.path.Abs()), To: p.shown(f.to.Abs())}
	var err error
	switch f.Action {
	case patch.Add:
		change.Action, err = "added", p.planAdd(f)
	case patch.Delete:
		change.Action, err = "deleted", p.planDelete(f)
	case patch.Modify:
		change.Action, err = "modified", p.planModify(f, f.path)
	case patch.Copy:
		change.Action, err = "copied", p.planCopy(f)
	case patch.Rename:
		change.Action, err = "moved", p.planRename(f)
	}
	p.done.Files = append(p.done.Files, change)
	return err
}

// planNew plans the folders for a file that must not exist yet.
func (p *patcher) planNew(path files.Path) error {
	there, err := p.exists(path.Abs())
	if err == nil && there {
		const problem = "%s already exists; to replace it, delete it earlier in the same patch"
		err = sdk.Errorf(sdk.CodeAlreadyExists, problem, p.shown(path.Abs()))
	}
	if err != nil {
		return err
	}
	return p.addParents(path.Abs())
}

func (p *patcher) planAdd(f patchedFile) error {
	content, err := f.Apply(p.ctx, "")
	if err == nil {
		content, err = p.encoding.Encode(content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.shown(f.path.Abs()), err)
	}
	if err := cmp.Or(p.checkContentSize(len(content)), p.planNew(f.path)); err != nil {
		return err
	}
	mode := withExecutable(0o666&^history.Umask, f.Executable)
	return p.add(history.Op{Path: f.path.Abs(), After: history.Holding(mode, content)})
}

// lookAtFile returns the file or the link that will be at path.
func (p *patcher) lookAtFile(path files.Path) (history.State, error) {
	state, err := p.plannedState(path.Abs())
	switch {
	case err != nil:
	case state.Kind == history.Absent:
		err = p.notFound(path)
	case state.Kind != history.File && state.Kind != history.Link:
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a file; use delete_file or move_file", p.shown(path.Abs()))
	}
	return state, err
}

func (p *patcher) planDelete(f patchedFile) error {
	state, err := p.lookAtFile(f.path)
	if err != nil {
		return err
	}
	if f.Hunks != nil && state.Kind == history.File {
		_, left, err := p.applyHunks(f, f.path)
		if err != nil {
			return err
		}
		if left != "" {
			return sdk.Errorf(edit.CodeNoMatch, "%s has lines that the patch does not delete; read it again, or use "+
				"delete_file", p.shown(f.path.Abs()))
		}
	}
	return p.add(history.Op{Path: f.path.Abs(), Before: state})
}

// applyHunks returns the text file at path, and the text that the hunks make of it.
func (p *patcher) applyHunks(f patchedFile, path files.Path) (old textFile, after string, err error) {
	if old, err = p.readText(path, p.encoding); err != nil {
		return old, "", err
	}
	if after, err = f.Apply(p.ctx, old.Text); err != nil {
		err = fmt.Errorf("%s: %w", p.shown(f.path.Abs()), old.explainMiss(f.Text(), err))
	}
	return old, after, err
}

// planModify plans the hunks and the mode of f, for the file at path.
func (p *patcher) planModify(f patchedFile, path files.Path) error {
	if f.Hunks == nil {
		return p.planMode(f, path)
	}
	old, after, err := p.applyHunks(f, path)
	if err != nil {
		return err
	}
	if err := p.done.addText(p.shown(cmp.Or(f.to.Abs(), path.Abs())), old.Text, after); err != nil {
		return err
	}
	old.newMode = withExecutable(old.newMode, f.Executable)
	return p.addText(old, after)
}

// planMode sets the mode of a file, which may be binary.
func (p *patcher) planMode(f patchedFile, path files.Path) error {
	before, err := p.lookAtFile(path)
	if err != nil || before.Kind != history.File {
		return err
	}
	after := before
	after.Mode = withExecutable(before.Mode, f.Executable)
	return p.add(history.Op{Path: path.Abs(), Before: before, After: after})
}

func (p *patcher) planCopy(f patchedFile) error {
	source, err := p.lookAtFile(f.path)
	if err := cmp.Or(err, p.planNew(f.to)); err != nil {
		return err
	}
	if err := p.add(history.Op{Path: f.to.Abs(), After: source}); err != nil {
		return err
	}
	return p.planModify(f, f.to)
}

func (p *patcher) planRename(f patchedFile) error {
	if err := p.planModify(f, f.path); err != nil {
		return err
	}
	if err := p.planNew(f.to); err != nil {
		return err
	}
	return p.addRename(f.path.Abs(), f.to.Abs())
}
