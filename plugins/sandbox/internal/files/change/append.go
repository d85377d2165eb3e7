package change

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Append adds content to the end of a text file, in the encoding and the line
// endings that the file has there.
func (c *Change) Append(name string, w Write) (done Written, err error) {
	p, err := c.resolve(name, files.Write)
	if err != nil {
		return done, err
	}
	done.ID, err = c.commit([]string{p.Abs()}, func() error {
		before, mode, err := c.planWrite(name, p, len(w.Content))
		if err != nil {
			return err
		}
		added, err := fitToEnd(p, before, w)
		if err != nil {
			return fmt.Errorf("nothing was added: %w", err)
		}
		after := history.Holding(mode, added)
		if before.Kind == history.File {
			after.Open = func() (io.ReadCloser, error) {
				old, err := before.Open()
				return struct {
					io.Reader
					io.Closer
				}{io.MultiReader(old, strings.NewReader(added)), old}, err
			}
			if err := after.Measure(c.ctx); err != nil {
				return err
			}
		}
		done.Size = len(added)
		return c.add(history.Op{Path: p.Abs(), Before: before, After: after})
	})
	return done, err
}

// fitToEnd returns the bytes to add to before.
func fitToEnd(p files.Path, before history.State, w Write) (string, error) {
	if before.Kind == history.Absent {
		return w.Encoding.Encode(w.Content)
	}
	f, err := text.Open(p, w.Encoding)
	if err != nil {
		return "", err
	}
	defer f.Close()
	end, err := text.Tail(f, 1<<30, 1<<20)
	if err == nil && f.Encoding.Name == "" && !utf8.ValidString(end.Text) && !text.IsASCII(w.Content) {
		err = sdk.Errorf(text.CodeEncoding, "%s is not UTF-8; %s", p, text.NameEncoding)
	}
	if err != nil {
		return "", err
	}
	last, _, err := f.End(4096)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(last[:strings.LastIndexByte(last, '\n')+1], "\r\n") {
		w.Content = edit.ToCRLF(w.Content)
	}
	return f.Encoding.Encode(w.Content)
}
