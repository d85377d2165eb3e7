package proc

import (
	"context"
	"io"
	"os"

	"github.com/lds/lds/sdk"
)

// A Child is a long-lived program, from [Start].
type Child struct {
	// Stdin is a pipe to the program, unless Cmd.Stdin was set. It is closed
	// when the program has exited.
	Stdin io.WriteCloser
	// Stdout is a pipe from the program, unless Cmd.Stdout was set. The caller
	// must read it and close it. It can still be read after the program has exited.
	Stdout io.ReadCloser

	done   chan struct{}
	result *Result
	err    error
}

// Start starts a program that may outlast the call, such as a server.
//
// It runs until it exits or ctx ends, so pass a context that outlasts the call
// too. It has no time limit unless Cmd.Timeout sets one, and reports no progress.
// It is confined and stopped as under [Run]. When it exits, the rest of its
// process group is killed.
func Start(ctx context.Context, s *sdk.Session, c Cmd) (*Child, error) {
	child := &Child{done: make(chan struct{})}
	var stdout *os.File
	if c.Stdin == nil && c.Terminal == nil {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer closeAll(read)
		c.Stdin, child.Stdin = read, write
	}
	if c.Stdout == nil && c.Terminal == nil {
		read, write, err := os.Pipe()
		if err != nil {
			closeAll(child.Stdin)
			return nil, err
		}
		defer closeAll(write)
		child.Stdout, stdout = read, write
	}
	p, err := launch(ctx, s, c, stdout)
	if err != nil {
		closeAll(child.Stdin, child.Stdout)
		return nil, err
	}
	go func() {
		defer close(child.done)
		child.result, child.err = p.wait(true)
		closeAll(child.Stdin)
	}()
	return child, nil
}

// Wait waits for the program's end, and returns what [Run] would. Any number of
// goroutines may call it, or none.
func (c *Child) Wait() (*Result, error) {
	<-c.done
	return c.result, c.err
}

func closeAll(pipes ...io.Closer) {
	for _, pipe := range pipes {
		if pipe != nil {
			_ = pipe.Close()
		}
	}
}
