package journal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
)

// A Call is a system call that has been stopped.
type Call interface {
	// Done reports whether the call has returned, after it was let go on.
	Done() bool
}

// Intent says what a call is about to do to a path.
type Intent int

const (
	// Create makes an entry, and fails if there is one.
	Create Intent = iota
	// Write opens a file to change any of it.
	Write
	// Append opens a file to add to its end.
	Append
	// SetMode changes the mode.
	SetMode
	// Remove deletes the entry, or puts another in its place.
	Remove
	// move gives the entry another name, under which it can then be changed.
	move
)

// A Writer keeps the journal of one program. An error from its methods that is a
// [unix.Errno] is the one with which the call must fail. It is not safe for concurrent use.
type Writer struct {
	ctx   context.Context
	run   *Run
	areas []*area
	// remarks gets a line for the agent whenever something is refused.
	remarks  io.Writer
	remarked map[string]bool

	file *os.File
	size int64
	// unwritten holds the records that can wait for the next write.
	unwritten []byte
	// name tells this Writer's saved files from those of the run's other programs.
	name    string
	began   int64
	numbers int

	// changes has the last change of each path, and pending those whose After is not known yet.
	changes map[string]*change
	pending []*change
	// rename is one that has been let go on, and may yet fail.
	rename *rename
	// planted are the .git entries that the program has made.
	planted map[string]bool
	// newCheckouts has the folders that were empty when it made a .git there, each with its own protection once needed.
	newCheckouts map[string]*files.Protection
	// allowedForNow are the protected entries that it has made in those.
	allowedForNow map[string]bool
	// ownGitFile is the .git file that the checkout had before the run, once the program has touched it.
	ownGitFile string
	// sharedNames has the names of each file that has several. It is nil until it is needed.
	sharedNames map[uint64][]string
	// freeing says that the disk has been full, so that deletions must free their room.
	freeing bool
	summed  int
}

// A change is a Record that can still be added to.
type change struct {
	Record
	call Call
	// inode is Before's. linked says that Before is kept by a hard link to it.
	inode  uint64
	linked bool
	// recent says that Before could have been changed again and kept its times.
	recent bool
	// opened says that the file was opened for writing, and may still be.
	opened bool
	// seen is what was at the path when it was last looked at, if looked is set.
	seen   disk.Info
	looked bool
}

// NewWriter begins the journal of a program that the process parent is starting.
func NewWriter(ctx context.Context, run *Run, parent int, remarks io.Writer) (*Writer, error) {
	w := &Writer{
		ctx: ctx, run: run, remarks: remarks, began: time.Now().UnixNano(),
		remarked: map[string]bool{}, changes: map[string]*change{}, planted: map[string]bool{},
		newCheckouts: map[string]*files.Protection{}, allowedForNow: map[string]bool{},
	}
	w.name = strconv.Itoa(os.Getpid()) + "-" + strconv.FormatInt(w.began%1e9, 36)
	for i, described := range run.Areas {
		// A worktree may have been removed since the run began.
		if dir, err := disk.OpenDir(described.Top, ""); err == nil {
			w.areas = append(w.areas, &area{Area: described, index: i, dir: dir, covers: map[string]bool{"": true}})
		}
	}
	path := fmt.Sprintf("%s/%s%016x-%d", run.Folder, journalPrefix, w.began, parent)
	err := w.withReserve(func() (err error) {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, unix.Flock(int(w.file.Fd()), unix.LOCK_EX)
}

// Change is told that call is about to change the entry.
func (w *Writer) Change(call Call, e *Entry, intent Intent) error {
	w.finishRename()
	isFolder, isFile := e.Info.Mode.IsDir(), e.Info.Mode.IsRegular()
	switch {
	case e.Exists && intent == Create, !e.Exists && (intent == Remove || intent == SetMode):
		return nil // the call will fail
	case e.Exists && (intent == Write || intent == Append) && (isFolder || !isFile):
		return nil // no content lies there
	}
	if err := w.guard(e, e.IsLink()); err != nil {
		return err
	}
	if e.Exists && e.Info.Shared && intent != Remove && (e.covered || intent != SetMode) {
		if err := w.ChangeShared(call, e.Info.Inode, intent); err != nil {
			return err
		}
	}
	if !e.covered {
		return nil
	}
	return w.touch(call, e, intent)
}

// Symlink is told that call is about to make the entry a symbolic link.
func (w *Writer) Symlink(call Call, e *Entry) error {
	if e.Exists {
		return nil
	}
	if err := w.guard(e, true); err != nil {
		return err
	}
	return w.Change(call, e, Create)
}

// touch saves what call would destroy at the entry, and notes that it is being changed.
func (w *Writer) touch(call Call, e *Entry, intent Intent) error {
	if w.run.GuardOnly {
		return nil
	}
	c := w.changes[e.Path]
	if c != nil && c.wasOvertaken(e) {
		w.finish(c)
		c = nil
	}
	if c == nil {
		before, err := e.state()
		if err != nil {
			return err
		}
		c = &change{Record: w.newRecord(Changed, e), inode: e.Info.Inode, recent: e.Info.Recent(time.Now())}
		c.Before, c.Until = before, c.At
		if before.Kind == history.Folder && intent == Remove && !w.coversFolder(e.area, e.rel) {
			c.Loss = Rebuildable
		}
	}
	was := *c
	err := w.save(c, e, intent)
	c.date(e)
	// A change that is pending has its record already, unless more has been saved.
	if err == nil && (was.Until != 0 || c.Before.Kept != was.Before.Kept || c.Loss != was.Loss) {
		err = w.write(&c.Record, e.Exists)
	}
	if err != nil {
		c.Until = was.Until
		return w.refuse(e, err)
	}
	c.call, c.looked = call, false
	c.opened = c.opened || intent == Write || intent == Append
	w.changes[e.Path] = c
	if was.Until != 0 {
		w.pending = append(w.pending, c)
	}
	return nil
}

// date notes that c is touched now. The times must put a folder's making before
// that of its content, and its deletion after, even if some calls have failed.
func (c *change) date(e *Entry) {
	now := time.Now().UnixNano()
	if c.looked && c.Until != 0 && !e.Exists {
		c.Vacated, c.Refilled = c.Until, now
	}
	if c.Before.Kind == history.Absent && !e.Exists {
		c.At = now
	}
	if c.Before.Kind == history.Absent || e.dir != nil {
		c.Last = now
	}
	c.Until = 0
}

// wasOvertaken reports whether someone else has changed the path since the run did.
func (c *change) wasOvertaken(e *Entry) bool {
	switch {
	case !c.looked:
		return false
	case c.Until == 0: // the run still has it open
		return c.seen.Inode != e.Info.Inode
	}
	return !isUnchanged(c.seen, e.Info)
}

// isUnchanged passes over the change time, which a new hard link moves too.
func isUnchanged(was, now disk.Info) bool {
	return was.Inode == now.Inode && was.Mode == now.Mode &&
		(now.Mode.IsDir() || was.Size == now.Size && was.Modified == now.Modified)
}

func (w *Writer) newRecord(kind Kind, e *Entry) Record {
	w.numbers++
	op := history.Op{Path: e.Path, At: time.Now().UnixNano()}
	return Record{Kind: kind, number: w.numbers, Area: e.area.index, Op: op, Last: op.At}
}

// write puts r in the journal now. On a full disk, only an urgent record may use the reserve.
func (w *Writer) write(r *Record, urgent bool) error {
	waiting := len(w.unwritten)
	w.unwritten = r.appendTo(w.unwritten)
	err := w.flush()
	if err != nil && urgent {
		err = w.withReserve(w.flush)
	}
	if err != nil {
		w.unwritten = w.unwritten[:waiting]
	}
	return err
}

func (w *Writer) writeLater(r *Record) { w.unwritten = r.appendTo(w.unwritten) }

func (w *Writer) flush() error {
	// After a write that failed halfway, the next starts at the same place.
	if _, err := w.file.WriteAt(w.unwritten, w.size); err != nil {
		return err
	}
	w.size, w.unwritten = w.size+int64(len(w.unwritten)), w.unwritten[:0]
	return nil
}

func (w *Writer) withReserve(do func() error) error {
	err := do()
	for disk.IsFull(err) && history.UseReserve(w.run.StateDir) {
		err = do()
	}
	return err
}

// Remark tells the agent something, unless it has been told that or much else.
func (w *Writer) Remark(format string, args ...any) {
	const maxRemarks = 20
	if text := fmt.Sprintf(format, args...); !w.remarked[text] && len(w.remarked) < maxRemarks {
		w.remarked[text] = true
		fmt.Fprintln(w.remarks, "lds:", text)
	}
}

// Close completes the journal, once the program has ended.
func (w *Writer) Close() error {
	w.ctx = context.WithoutCancel(w.ctx)
	w.closeRename()
	w.removeAllowedForNow()
	for _, c := range w.pending {
		w.settle(c, true)
	}
	w.moveOutPlanted()
	for _, a := range w.areas {
		a.dir.Close()
		if a.kept != nil {
			a.kept.Close()
		}
	}
	return cmp.Or(w.withReserve(w.flush), w.file.Close())
}
