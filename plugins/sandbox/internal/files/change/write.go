package change

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/seen"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// A Write is new content for a file.
type Write struct {
	Content  string
	Encoding text.Encoding
	// Executable, if set, sets or clears the x bits.
	Executable *bool
}

// Written is the outcome of a Write.
type Written struct {
	ID   string
	Size int
	// Warnings tell what the old file had that the agent may not have meant to drop.
	Warnings []string
}

// Write creates or replaces a file. It keeps the file's byte order mark and line
// endings, and refuses to replace someone else's change that the agent has not seen.
func (c *Change) Write(name string, w Write) (done Written, err error) {
	p, err := c.resolve(name, files.Write)
	if err != nil {
		return done, err
	}
	var after history.State
	id, err := c.commit([]string{p.Abs()}, func() error {
		done = Written{}
		before, mode, err := c.planWrite(name, p, len(w.Content), c.plannedState)
		if err != nil {
			return err
		}
		content, err := c.fitToFile(p, before, w, &done)
		if err != nil {
			return err
		}
		done.Size, after = len(content), history.Holding(withExecutable(mode, w.Executable), content)
		return c.add(history.Op{Path: p.Abs(), Before: before, After: after})
	})
	if err == nil {
		seen.Note(c.session, p.Abs(), seen.Version{Sum: after.Sum, Size: after.Size})
	}
	done.ID = id
	return done, err
}

// withExecutable sets or clears the x bits, unless executable is nil.
func withExecutable(mode fs.FileMode, executable *bool) fs.FileMode {
	switch {
	case executable == nil:
		return mode
	case *executable:
		return mode&^0o111 | mode&0o444>>2
	}
	return mode &^ 0o111
}

// checkContentSize refuses more text than one file may be given.
func (c *Change) checkContentSize(size int) error {
	if size <= c.limits.MaxFile {
		return nil
	}
	const problem = "the content is too large: it has %d bytes, and the limit is %d ([sandbox] max_file)"
	return sdk.Errorf(sdk.CodeTooLarge, problem, size, c.limits.MaxFile)
}

// planWrite plans the folders of a file that is to get size bytes of text. It
// returns what look finds there, and the mode for the new file.
func (c *Change) planWrite(
	name string, p files.Path, size int, look func(string) (history.State, error),
) (before history.State, mode fs.FileMode, err error) {
	if err := c.checkContentSize(size); err != nil {
		return before, 0, err
	}
	before, err = look(p.Abs())
	switch {
	case err != nil:
	case before.Kind == history.Folder || strings.HasSuffix(name, "/"):
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder; name a file", p)
	case before.Kind == history.Absent:
		return before, 0o666 &^ history.Umask, c.addParents(p.Abs())
	case before.Kind != history.File:
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%s is a FIFO, a socket or a device, not a regular file", p)
	}
	return before, before.Mode, err
}

// fitToFile returns the bytes that are to replace before, and adds the warnings to done.
func (c *Change) fitToFile(p files.Path, before history.State, w Write, done *Written) (string, error) {
	if before.Kind == history.Absent {
		return w.Encoding.Encode(w.Content)
	}
	data, err := readStart(before, int64(c.limits.MaxEdited))
	if err != nil {
		return "", err
	}
	content, encoding := w.Content, w.Encoding
	oldEncoding := encoding.For(data)
	old := oldEncoding.Decode(data)
	isText := text.IsText([]byte(old[:min(len(old), 8000)]))
	if isText && !oldEncoding.Converts() && wouldDamage(data, w) {
		return "", sdk.Errorf(text.CodeEncoding, "%s is not UTF-8, and writing this text would damage it. To read it "+
			"and write it, %s. To convert it, read it so, and write it with encoding utf-8", p, text.NameEncoding)
	}
	if isText && strings.HasPrefix(old, text.BOM) {
		switch {
		case encoding.Name == "" || encoding.Name == oldEncoding.Name:
			content, encoding = text.BOM+strings.TrimPrefix(content, text.BOM), oldEncoding
		case oldEncoding.Converts():
			done.Warnings = append(done.Warnings, "the file was "+oldEncoding.Name+", and no longer is")
		case !strings.HasPrefix(content, text.BOM):
			done.Warnings = append(done.Warnings, "the file had a byte order mark, and now has none")
		}
	}
	if isText && text.UsesCRLF(old) && strings.Contains(content, "\n") && !strings.Contains(content, "\r\n") {
		content = edit.ToCRLF(content)
	}
	if old != content {
		if unseen := seen.Unseen(c.ctx, c.session, p.Abs(), before); unseen != "" {
			diff := ""
			if isText {
				diff = " The write would have done this:\n" + edit.Diff(plain(old), plain(content), diffLines)
			}
			return "", sdk.Errorf(
				CodeConflict,
				"%s %s, so it was not written. Read it first, or use edit_file.%s",
				p,
				unseen,
				diff,
			)
		}
	}
	return encoding.Encode(content)
}

// wouldDamage reports whether old is not UTF-8, and w may come of reading it as if it were.
func wouldDamage(old []byte, w Write) bool {
	if utf8.Valid(text.WithoutPartialEnd(old)) {
		return false
	}
	if w.Encoding.Name == "" {
		return !text.IsASCII(w.Content)
	}
	const replaced = string(utf8.RuneError)
	return strings.Contains(w.Content, replaced) && !bytes.Contains(old, []byte(replaced))
}

// plain returns text without what a diff would not show.
func plain(content string) string {
	return strings.ReplaceAll(strings.TrimPrefix(content, text.BOM), "\r\n", "\n")
}

// readStart returns a file's content, or its first limit bytes.
func readStart(state history.State, limit int64) ([]byte, error) {
	content, err := state.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	data := bytes.NewBuffer(make([]byte, 0, min(state.Size, limit)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(content, limit))
	// An editor that saves in place empties the file first.
	if f, onDisk := content.(*os.File); onDisk && err == nil && data.Len() == 0 {
		awaitSave(f)
		_, err = data.ReadFrom(io.LimitReader(f, limit))
	}
	return data.Bytes(), err
}
