package listen

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
)

// The outcome of a change is looked at once the program has made no call for
// firstPause. The pause doubles while a file stays open. A program that never
// pauses has its older changes looked at every busyPause.
const firstPause, longestPause, busyPause = 2 * time.Millisecond, 250 * time.Millisecond, 2 * time.Second

// A notification is the kernel's seccomp_notif, and a response its seccomp_notif_resp.
type (
	notification struct {
		id           uint64
		thread, _    uint32
		number, arch uint32
		_            uint64
		arguments    [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

// A listener answers the stopped calls of one program.
type listener struct {
	fd      int
	journal *journal.Writer
	archs   []architecture
	// last has each thread's latest call.
	last   map[uint32]*call
	buffer [unix.PathMax]byte
}

func newListener(fd int, writer *journal.Writer) *listener {
	// From Linux 6.6 on, the two sides can hand the processor straight to each other.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return &listener{fd: fd, journal: writer, archs: architectures(), last: map[uint32]*call{}}
}

// serve answers calls until the descriptor stop can be read.
func (l *listener) serve(stop int) error {
	watched := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
	isBusy := func() bool {
		ready, _ := unix.Poll(watched, 0)
		return ready > 0
	}
	pause, settled := firstPause, time.Now()
	for {
		timeout := -1
		if l.journal.Pending() {
			timeout = int(pause.Milliseconds())
		}
		switch ready, err := unix.Poll(watched, timeout); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case ready == 0:
			pause, settled = min(2*pause, longestPause), time.Now()
			l.journal.Settle(settled, isBusy)
		case watched[1].Revents != 0:
			return nil
		case watched[0].Revents&unix.POLLIN == 0:
			watched[0].Fd = -1 // no process has the filter any more
		default:
			if err := l.answerOne(); err != nil {
				return err
			}
			pause = firstPause
			if time.Since(settled) > busyPause {
				l.journal.Settle(settled, func() bool { return false })
				settled = time.Now()
			}
		}
	}
}

func (l *listener) answerOne() error {
	c := &call{listener: l}
	if err := l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); err != nil {
		return err
	}
	if c.thread == 0 {
		return nil // the call was interrupted
	}
	const maxThreads = 4096
	if earlier := l.last[c.thread]; earlier != nil {
		earlier.done = true
	} else if len(l.last) == maxThreads {
		clear(l.last)
	}
	l.last[c.thread] = c

	reply := response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if err := c.handle(); err != nil {
		errno, ok := errors.AsType[unix.Errno](err)
		if !ok {
			errno = unix.EIO
		}
		reply.errno, reply.flags, c.done = -int32(errno), 0, true
	}
	c.answered = time.Now()
	return l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
}

// control makes a request of the kernel. It is no error if the call's thread has gone meanwhile.
func (l *listener) control(request uintptr, data unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(data)); errno {
		case unix.EINTR:
		case 0, unix.ENOENT:
			return nil
		default:
			return os.NewSyscallError("ioctl", errno)
		}
	}
}
