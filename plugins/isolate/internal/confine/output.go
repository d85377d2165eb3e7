package confine

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/lds/lds/sdk/clip"
)

const (
	// keptOutput is how much of each stream is searched for signs of a refusal.
	keptOutput = 32 << 10
	// lastOutput is how long a stream may stay silent after the run before it is
	// given up. A program that has escaped its run could hold it open.
	lastOutput = 200 * time.Millisecond
)

// A stream passes on what the code prints, and keeps its head and its tail.
type stream struct {
	// writer is the code's end of the pipe.
	writer, reader *os.File
	kept           *clip.Buffer
	midLine        bool
	runEnded       atomic.Bool
	done           chan struct{}
}

func watchStream(to *os.File) (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{reader: reader, writer: writer, kept: clip.NewBuffer(keptOutput), done: make(chan struct{})}
	go s.copy(to)
	return s, nil
}

func (s *stream) copy(to *os.File) {
	defer close(s.done)
	defer func() { _ = s.reader.Close() }()
	buffer := make([]byte, 64<<10)
	for {
		if s.runEnded.Load() {
			_ = s.reader.SetReadDeadline(time.Now().Add(lastOutput))
		}
		n, err := s.reader.Read(buffer)
		if err != nil {
			return
		}
		_, _ = s.kept.Write(buffer[:n])
		s.midLine = buffer[n-1] != '\n'
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (s *stream) finish() string {
	_ = s.writer.Close()
	s.runEnded.Store(true)
	_ = s.reader.SetReadDeadline(time.Now().Add(lastOutput))
	<-s.done
	return s.kept.String()
}

// watchedOutput is the code's two streams. They are one if the wrapper's are.
type watchedOutput struct{ stdout, stderr *stream }

func watchOutput() (o watchedOutput, err error) {
	if o.stderr, err = watchStream(os.Stderr); err != nil {
		return o, err
	}
	out, outErr := os.Stdout.Stat()
	errOut, errErr := os.Stderr.Stat()
	if errors.Join(outErr, errErr) == nil && os.SameFile(out, errOut) {
		o.stdout = o.stderr
		return o, nil
	}
	o.stdout, err = watchStream(os.Stdout)
	return o, err
}

// finish passes on the rest of the output, once the run has ended.
func (o watchedOutput) finish() (kept string, stderrMidLine bool) {
	kept = o.stderr.finish()
	if o.stdout != o.stderr {
		kept += "\n" + o.stdout.finish()
	}
	return kept, o.stderr.midLine
}
