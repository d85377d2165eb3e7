package listen

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk/disk"
)

// A call is a system call that has been stopped.
type call struct {
	notification
	listener *listener
	answered time.Time
	done     bool
}

// Done implements [journal.Call].
func (c *call) Done() bool {
	// The kernel does not say where a thread is that is running. No call runs for this long.
	const longestCall = 2 * time.Second
	if !c.done {
		where, err := os.ReadFile(c.proc() + "/syscall")
		number, _, _ := strings.Cut(string(where), " ")
		isElsewhere := err == nil && number != "running\n" && number != strconv.Itoa(int(c.number))
		c.done = isElsewhere || disk.IsAbsent(err) || errors.Is(err, unix.ESRCH) || time.Since(c.answered) > longestCall
	}
	return c.done
}

// proc returns the thread's folder in /proc.
func (c *call) proc() string { return "/proc/" + strconv.Itoa(int(c.thread)) }

func (c *call) signature() signature {
	for _, arch := range c.listener.archs {
		if arch.id == c.arch {
			return signatures[arch.names[c.number]]
		}
	}
	return signature{}
}

// handle tells the journal of the call. It returns the error with which the call must fail, if any.
func (c *call) handle() error {
	sig := c.signature()
	var flags uint64
	if sig.flags != none {
		flags = c.arguments[sig.flags]
	}
	switch sig.action {
	case open:
		return c.open(sig.at, flags, false)
	case openHow:
		var how [24]byte
		if _, err := readMemory(int(c.thread), flags, how[:]); err != nil {
			return c.unreadable(err)
		}
		inRoot := binary.NativeEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0
		return c.open(sig.at, binary.NativeEndian.Uint64(how[:]), inRoot)
	case create:
		return c.open(sig.at, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, false)
	case truncate:
		return c.open(sig.at, unix.O_WRONLY, false)
	case setMode:
		return c.change(sig.at, flags&unix.AT_SYMLINK_NOFOLLOW == 0, journal.SetMode)
	case remove:
		return c.change(sig.at, false, journal.Remove)
	case makeEntry:
		return c.change(sig.at, false, journal.Create)
	case symlink:
		return c.at(sig.at, lookup{}, func(t target) error {
			if t.entry == nil {
				return nil
			}
			return c.listener.journal.Symlink(c, t.entry)
		})
	}
	how := lookup{follow: sig.action == link && flags&unix.AT_SYMLINK_FOLLOW != 0}
	return c.at(sig.at, how, func(from target) error {
		return c.at(sig.to, lookup{}, func(to target) error {
			if sig.action == link {
				return c.listener.journal.Link(c, from.entry, to.entry)
			}
			return c.rename(from, to, flags)
		})
	})
}

func (c *call) change(p place, follow bool, intent journal.Intent) error {
	return c.at(p, lookup{follow: follow}, func(t target) error {
		if t.entry == nil {
			return nil
		}
		return c.listener.journal.Change(c, t.entry, intent)
	})
}

func (c *call) open(p place, flags uint64, inRoot bool) error {
	if flags&writeFlags == 0 || flags&unix.O_PATH != 0 {
		return nil
	}
	intent, creates := journal.Write, flags&unix.O_CREAT != 0
	switch {
	case creates && flags&unix.O_EXCL != 0:
		intent = journal.Create
	case flags&(unix.O_ACCMODE|unix.O_APPEND|unix.O_TRUNC) == unix.O_WRONLY|unix.O_APPEND:
		intent = journal.Append
	}
	how := lookup{follow: flags&unix.O_NOFOLLOW == 0 && intent != journal.Create, inRoot: inRoot}
	return c.at(p, how, func(t target) error {
		switch {
		case t.entry == nil && t.sharedInode != 0 && intent != journal.Create:
			return c.listener.journal.ChangeShared(c, t.sharedInode, intent)
		case t.entry == nil, !t.entry.Exists && !creates:
			return nil
		case t.entry.Exists && flags&writeFlags == unix.O_CREAT:
			return nil // it is only read
		case !t.entry.Exists:
			// Unlike other ways to make an entry, this one leaves the file open.
			return c.listener.journal.Change(c, t.entry, journal.Write)
		}
		return c.listener.journal.Change(c, t.entry, intent)
	})
}

func (c *call) rename(from, to target, flags uint64) error {
	switch {
	case from.entry == nil && to.entry == nil:
		return nil
	case flags&unix.RENAME_NOREPLACE != 0 && to.entry != nil && to.entry.Exists:
		return nil
	case (from.entry == nil || to.entry == nil) && c.mountOf(from.path) != c.mountOf(to.path):
		return unix.EXDEV // as the kernel would say, after much had been saved for nothing
	}
	return c.listener.journal.Rename(c, from.entry, to.entry, from.path, flags&unix.RENAME_EXCHANGE != 0)
}

// mountOf returns the id of the mount that holds the folder of the resolved path, or 0.
func (c *call) mountOf(path string) uint64 {
	var stat unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, c.proc()+"/root"+filepath.Dir(path), 0, unix.STATX_MNT_ID, &stat)
	return stat.Mnt_id
}

// unreadable returns the error for a call whose arguments could not be read.
func (c *call) unreadable(err error) error {
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	c.listener.journal.Remark("a program has hidden its memory, so what it changes cannot be saved for undo; " +
		"its changes to files are refused")
	return unix.EPERM
}
