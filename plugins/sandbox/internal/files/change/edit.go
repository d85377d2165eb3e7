package change

import (
	"fmt"
	"io/fs"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// diffLines bounds the diff of a change.
const diffLines = 60

// A textFile is a file that the plan has read whole.
type textFile struct {
	text.Document
	path  string
	state history.State
	// newMode is the mode that it is to have once changed.
	newMode fs.FileMode
}

// readText returns the text file that will be at p once the plan so far is applied.
func (c *Change) readText(p files.Path, encoding text.Encoding) (f textFile, err error) {
	state, err := c.plannedStat(p.Abs())
	if err != nil {
		return f, err
	}
	name, limit := c.shown(p.Abs()), int64(c.limits.MaxEdited)
	switch {
	case state.Kind == history.Absent:
		return f, c.notFound(p)
	case state.Kind != history.File:
		return f, sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder, a FIFO or the like, not a regular file", name)
	}
	data, err := readStart(state, limit+1)
	if err != nil {
		return f, err
	}
	f = textFile{path: p.Abs(), state: history.Holding(state.Mode, string(data)), newMode: state.Mode}
	f.state.Modified = state.Modified
	f.Document, err = text.NewDocument(name, data, encoding)
	if int64(len(data)) > limit && (err == nil || sdk.AsError(err).Code != text.CodeBinary) {
		return f, sdk.Errorf(sdk.CodeTooLarge, "%s is too large to edit: it has %d bytes, and the limit is %d "+
			"([sandbox] max_file)", name, state.Size, limit)
	}
	return f, err
}

// notFound returns the error for a file that is not at p, or that the plan has taken away.
func (c *Change) notFound(p files.Path) error {
	if _, err := p.Lstat(); err != nil {
		return c.place.Explain(p.Abs(), err)
	}
	return sdk.Errorf(sdk.CodeNotFound, "file not found: %s", c.shown(p.Abs()))
}

// addText plans to give f the text after.
func (c *Change) addText(f textFile, after string) error {
	data, err := f.Encoding.Encode(after)
	if err == nil {
		err = f.CheckChange(after)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.shown(f.path), err)
	}
	return c.add(history.Op{Path: f.path, Before: f.state, After: history.Holding(f.newMode, data)})
}

// explainMiss puts the likely cause first, when text was not found in a file of unknown encoding.
func (f textFile) explainMiss(sought string, err error) error {
	if !f.Unknown || text.IsASCII(sought) || sdk.AsError(err).Code != edit.CodeNoMatch {
		return err
	}
	return sdk.Errorf(edit.CodeNoMatch, "the text was not found, because the file is not UTF-8 and the text is not "+
		"ASCII; %s", text.NameEncoding)
}

// Edited is the outcome of a change to the text of files.
type Edited struct {
	ID           string
	Replacements int
	Diff         string
}

// Edit makes all of edits in a text file, each in the outcome of the one before, or none.
func (c *Change) Edit(name string, encoding text.Encoding, edits ...edit.Edit) (done Edited, err error) {
	p, err := c.resolve(name, files.Write)
	if err != nil {
		return done, err
	}
	var f textFile
	var after string
	done.ID, err = c.commit([]string{p.Abs()}, func() error {
		if f, err = c.readText(p, encoding); err != nil {
			return err
		}
		after, done.Replacements = f.Text, 0
		for i, e := range edits {
			var count int
			after, count, err = e.Apply(after, c.limits.MaxEdited)
			if err != nil && len(edits) > 1 {
				err = f.explainMiss(e.Old, err)
				return fmt.Errorf("%s: no edit was made, because edit %d of %d failed: %w", p, i+1, len(edits), err)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", p, f.explainMiss(e.Old, err))
			}
			done.Replacements += count
		}
		return c.addText(f, after)
	})
	if err == nil {
		done.Diff = edit.Diff(f.Text, after, diffLines)
	}
	return done, err
}
