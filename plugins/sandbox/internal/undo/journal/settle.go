package journal

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

const (
	// maxSummed is the largest file whose new content is summed. A larger one is known by its size and time.
	maxSummed = 1 << 20
	// maxNewSummed bounds how many new files are summed, since a run may unpack thousands.
	maxNewSummed = 1000
)

// Pending reports whether the outcome of some change is not known yet.
func (w *Writer) Pending() bool { return len(w.pending) > 0 || w.rename != nil }

// Settle notes the outcome of the changes that are complete, and were made before
// the given time. Whatever happens at such a path from then on is someone else's
// doing, until the run touches it again. It stops early when interrupted returns true.
func (w *Writer) Settle(before time.Time, interrupted func() bool) {
	w.finishRename()
	const askEvery = 32
	stopped, count := false, 0
	w.pending = slices.DeleteFunc(w.pending, func(c *change) bool {
		count++
		stopped = stopped || count%askEvery == 0 && interrupted()
		if !stopped && c.Until == 0 && c.Last < before.UnixNano() && c.call.Done() {
			w.settle(c, false)
		}
		return c.Until != 0
	})
	_ = w.flush() // what is not written counts as in progress
}

// settle looks at what c has left at its path. Unless final is set, c stays
// pending while the file is open for writing.
func (w *Writer) settle(c *change, final bool) {
	if c.Until != 0 {
		return
	}
	e, err := w.Find(c.Path)
	if errors.Is(err, ErrLink) {
		e = &Entry{} // a link has taken the place of its folder
	} else if err != nil {
		return // the end of the run looks again
	}
	defer e.Close()
	if c.wasOvertaken(e) {
		w.finish(c)
		return
	}
	if c.After, err = e.state(); err != nil {
		return
	}
	c.seen, c.looked = e.Info, true
	if c.After.Kind == history.File && w.inspect(c, e, final) {
		return
	}
	w.finish(c)
}

// inspect sums c.After if that is worth it. It reports whether the file may still be written to.
func (w *Writer) inspect(c *change, e *Entry, final bool) (open bool) {
	wantsSum := c.After.Size <= maxSummed && !c.Before.Prefix && (c.Before.Kind == history.File || w.summed < maxNewSummed)
	asks := c.opened && !final
	if !wantsSum && !asks {
		return false
	}
	file, err := e.dir.Open(e.name)
	if err != nil {
		return asks
	}
	defer func() { _ = file.Close() }()
	if asks {
		if disk.MayHaveWriter(file) {
			return true
		}
		// The writer may have finished only just now.
		if e.Info, err = e.dir.Stat(e.name); err != nil || !isUnchanged(c.seen, e.Info) {
			return true
		}
	}
	if wantsSum {
		w.summed++
		c.After.Open = func() (io.ReadCloser, error) { return io.NopCloser(file), nil }
		_ = c.After.Measure(context.WithoutCancel(w.ctx)) // the program may have ended just now
		c.After.Open = nil
	}
	return false
}

// finish records c with the After that was last seen, or takes it back if nothing has changed.
func (w *Writer) finish(c *change) {
	if c.Until != 0 {
		return
	}
	c.Until, c.opened = time.Now().UnixNano(), false
	before, after := c.Before, c.After
	isSame := before.Kind == after.Kind && before.Mode == after.Mode && before.Target == after.Target
	if before.Kind == history.File {
		// The content of a recent file is compared when the run ends.
		isSame = isSame && c.seen.Inode == c.inode && before.Size == after.Size && before.Modified == after.Modified &&
			(!c.recent || c.linked || before.Kept == "")
	}
	if !isSame {
		w.writeLater(&c.Record)
		return
	}
	delete(w.changes, c.Path)
	// The record goes first, so that none is left which names a missing file.
	if w.writeLater(&Record{Kind: unchanged, number: c.number}); c.Before.Kept != "" && w.flush() == nil {
		w.discardKept(c)
	}
}
