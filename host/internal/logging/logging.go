// Package logging makes the host's log.
package logging

import (
	"bytes"
	"io"
	"time"

	"github.com/hashicorp/go-hclog"
)

// New returns a logger that writes to out, and a function that flushes it.
//
// Some clients never read a server's stderr. So lines pass through a queue,
// and are dropped when it is full, rather than stop the server.
func New(out io.Writer, level hclog.Level) (log hclog.Logger, flush func()) {
	q := make(queue, 4096)
	flushed := make(chan struct{}, 1)
	go func() {
		for line := range q {
			if line == nil {
				flushed <- struct{}{}
			} else {
				_, _ = out.Write(line)
			}
		}
	}()
	return hclog.New(&hclog.LoggerOptions{Name: "lds", Level: level, Output: q}), func() {
		giveUp := time.After(time.Second)
		select {
		case q <- nil:
		case <-giveUp:
			return
		}
		select {
		case <-flushed:
		case <-giveUp:
		}
	}
}

// A queue carries lines. A nil line asks for word that all before it are written.
type queue chan []byte

func (q queue) Write(line []byte) (int, error) {
	if len(line) > 0 {
		select {
		case q <- bytes.Clone(line):
		default:
		}
	}
	return len(line), nil
}
