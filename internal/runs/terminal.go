package runs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	terminalRows, terminalColumns = 40, 120
	// lastOutput is how long a terminal is still read after its run. A program that has escaped could hold it open.
	lastOutput = time.Second
)

// A terminal is a pseudo-terminal for one run. Writing to it types.
type terminal struct {
	ours, theirs *os.File
	drained      chan struct{}
}

// openTerminal returns a terminal whose output goes to screen until finish is called.
func openTerminal(screen io.Writer) (*terminal, error) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer func() { _ = master.Close() }()
	// Closing a file ends a read or a write of it only if the file does not block.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		size := &pty.Winsize{Rows: terminalRows, Cols: terminalColumns}
		err = errors.Join(pty.Setsize(theirs, size), unix.SetNonblock(fd, true))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot set up a terminal: %w", err), theirs.Close())
	}
	t := &terminal{ours: os.NewFile(uintptr(fd), "terminal"), theirs: theirs, drained: make(chan struct{})}
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(screen, t.ours) // its end is an error
	}()
	return t, nil
}

func (t *terminal) Write(keys []byte) (int, error) { return t.ours.Write(keys) }

// Close types the end of input. The terminal stays open.
func (t *terminal) Close() error {
	_, err := t.ours.WriteString("\x04")
	return err
}

// finish passes on the rest of the output, and closes the terminal.
func (t *terminal) finish() {
	_ = t.theirs.Close()
	select {
	case <-t.drained:
	case <-time.After(lastOutput):
	}
	_ = t.ours.Close()
	<-t.drained
}
