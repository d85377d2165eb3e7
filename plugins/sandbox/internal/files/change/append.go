package change

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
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
		c.added = ""
		before, mode, err := c.planWrite(name, p, len(w.Content), c.plannedStat)
		if err != nil {
			return err
		}
		added, err := fitToEnd(p, before, w)
		if err != nil {
			return fmt.Errorf("nothing was added: %w", err)
		}
		done.Size = len(added)
		// A file that has other names has no HardLink. Those must keep the old content.
		if before.Size > maxRewritten && before.HardLink != nil {
			return c.addToLarge(p, before, added)
		}
		after := history.Holding(mode, added)
		if before.Kind == history.File {
			if before, err = c.plannedState(p.Abs()); err != nil || before.Kind != history.File {
				return cmp.Or(err, error(changedError{p.String()}))
			}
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
		return c.add(history.Op{Path: p.Abs(), Before: before, After: after})
	})
	return done, err
}

// maxRewritten is the size up to which adding to a file makes a new one.
const maxRewritten = 1 << 20

// addToLarge plans to add text to the file itself. The step then needs only its old length.
func (c *Change) addToLarge(p files.Path, before history.State, added string) error {
	f, _, err := p.Open()
	if err != nil || added == "" {
		return cmp.Or(err, f.Close())
	}
	defer func() { _ = f.Close() }()
	if before.Sum, err = history.TailSum(f, before.Size); err != nil {
		return changedError{p.String()}
	}
	before.Prefix, before.Open, before.HardLink = true, nil, nil
	after := history.State{
		Kind: history.File, Mode: before.Mode, Size: before.Size + int64(len(added)),
		Unread: true, Modified: time.Now().UnixNano(),
	}
	c.added = added
	return c.add(history.Op{Path: p.Abs(), Before: before, After: after})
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
