package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// streams are a program's standard input, output and error as files, which a process that is running can be given.
type streams struct {
	theirs []*os.File
	// opened are those of theirs that were opened here, and ours are the other ends of the pipes among them.
	opened  []io.Closer
	ours    []*os.File
	copying sync.WaitGroup
}

// openStreams returns the streams of c, whose Stdout and Stderr are set.
func openStreams(c Cmd) (*streams, error) {
	s := new(streams)
	if err := errors.Join(s.addInput(c.Stdin), s.addOutput(c.Stdout), s.addOutput(c.Stderr)); err != nil {
		s.closeTheirs()
		s.finish(0)
		return nil, err
	}
	return s, nil
}

func (s *streams) addInput(from io.Reader) error {
	if file, ok := from.(*os.File); ok {
		s.theirs = append(s.theirs, file)
		return nil
	}
	if from == nil {
		null, err := os.Open(os.DevNull)
		s.theirs, s.opened = append(s.theirs, null), append(s.opened, null)
		return err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	s.theirs, s.opened, s.ours = append(s.theirs, read), append(s.opened, read), append(s.ours, write)
	// Nobody waits for this, since from may never end.
	go func() {
		_, _ = io.Copy(write, from) // the program need not read it all
		_ = write.Close()
	}()
	return nil
}

func (s *streams) addOutput(to io.Writer) error {
	if file, ok := to.(*os.File); ok {
		s.theirs = append(s.theirs, file)
		return nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	s.theirs, s.opened, s.ours = append(s.theirs, write), append(s.opened, write), append(s.ours, read)
	s.copying.Go(func() {
		_, _ = io.Copy(to, read) // a failed write closes the stream
		_ = read.Close()
	})
	return nil
}

// closeTheirs is for when the program has its own copies.
func (s *streams) closeTheirs() { closeAll(s.opened...) }

// finish passes on the rest of the output, for at most patience.
func (s *streams) finish(patience time.Duration) {
	for _, file := range s.ours {
		_ = file.SetDeadline(time.Now().Add(patience))
	}
	s.copying.Wait()
	for _, file := range s.ours {
		_ = file.Close()
	}
}
