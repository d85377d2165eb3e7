package change

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/edit"
	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/plugins/sandbox/internal/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// diffLines bounds the diff of an edit.
const diffLines = 60

// Write creates or replaces a file. executable, if given, sets or clears its x bits.
func (c *Change) Write(name, content string, executable *bool) (id string, err error) {
	return c.replace(name, len(content), func(_ files.Path, _ history.State, mode fs.FileMode) (history.State, error) {
		if executable != nil {
			if mode &^= 0o111; *executable {
				mode |= mode & 0o444 >> 2
			}
		}
		return holding(mode, content), nil
	})
}

// Append adds content to the end of a text file, in the line endings that the
// file has there, and returns how many bytes that took.
func (c *Change) Append(name, content string) (id string, written int, err error) {
	id, err = c.replace(
		name,
		len(content),
		func(p files.Path, before history.State, mode fs.FileMode) (history.State, error) {
			if before.Kind == history.Absent {
				return holding(mode, content), nil
			}
			crlf, err := endsInCRLF(p)
			if err != nil {
				return before, err
			}
			if crlf {
				content = edit.ToCRLF(content)
			}
			return c.describe(mode, func() (io.ReadCloser, error) {
				old, err := before.Open()
				return struct {
					io.Reader
					io.Closer
				}{io.MultiReader(old, strings.NewReader(content)), old}, err
			})
		},
	)
	return id, len(content), err
}

func endsInCRLF(p files.Path) (bool, error) {
	const window = 4096
	f, err := text.Open(p)
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	end, err := io.ReadAll(io.NewSectionReader(f, max(0, f.Size()-window), window))
	return bytes.HasSuffix(end[:bytes.LastIndexByte(end, '\n')+1], []byte("\r\n")), err
}

// replace gives a file the state that next returns. size is that of the new text.
func (c *Change) replace(
	name string,
	size int,
	next func(p files.Path, before history.State, mode fs.FileMode) (history.State, error),
) (string, error) {
	p, err := c.resolve(name, files.Write)
	if err != nil {
		return "", err
	}
	return c.commit(func() error {
		if size > c.limits.MaxFile {
			return sdk.Errorf(
				sdk.CodeTooLarge,
				"the content is too large: it has %d bytes, and the limit is %d (LOCALMCP_MAX_FILE)",
				size,
				c.limits.MaxFile,
			)
		}
		if info, err := p.Lstat(); err == nil {
			if err := c.checkKeepable(p, info.Size()); err != nil {
				return err
			}
		}
		before, err := c.inspect(p)
		mode := before.Mode
		switch {
		case err != nil:
			return err
		case before.Kind == history.Folder || strings.HasSuffix(name, "/"):
			return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder; name a file", p)
		case before.Kind == history.Absent:
			mode, err = 0o666&^umask, c.addParents(p.Abs())
		case before.Kind != history.File:
			return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a FIFO, a socket or a device, not a regular file", p)
		}
		if err != nil {
			return err
		}
		after, err := next(p, before, mode)
		c.add(history.Op{Path: p.Abs(), Before: before, After: after})
		return err
	})
}

// Edited is the outcome of Edit.
type Edited struct {
	ID           string
	Replacements int
	Diff         string
}

// Edit makes all of edits in a text file, each in the outcome of the one before, or none.
func (c *Change) Edit(name string, edits ...edit.Edit) (done Edited, err error) {
	p, err := c.resolve(name, files.Write)
	if err != nil {
		return done, err
	}
	var before, after string
	done.ID, err = c.commit(func() error {
		data, err := text.ReadAll(p, c.limits.MaxFile)
		if err != nil {
			return err
		}
		info, err := p.Lstat()
		if err != nil {
			return err
		}
		before = string(data)
		after = before
		for i, e := range edits {
			var count int
			if after, count, err = e.Apply(after, c.limits.MaxFile); err != nil && len(edits) > 1 {
				return fmt.Errorf("%s: no edit was made, because edit %d of %d failed: %w", p, i+1, len(edits), err)
			} else if err != nil {
				return fmt.Errorf("%s: %w", p, err)
			}
			done.Replacements += count
		}
		c.add(history.Op{Path: p.Abs(), Before: holding(info.Mode(), before), After: holding(info.Mode(), after)})
		return nil
	})
	if err == nil {
		done.Diff = edit.Diff(before, after, diffLines)
	}
	return done, err
}
