package proc

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/wrapper"
)

// wrapperGrace is how long the wrapper has to stop. It ends the program within
// the usual grace, and then has the project to look over.
const wrapperGrace = 30 * time.Second

func (c Cmd) confined(s *sdk.Session) bool {
	return s.Isolated && s.Effect == sdk.Exec && !c.Unconfined
}

// startConfined starts c behind the session's wrapper, which does the search on PATH, since confined code has
// programs of its own.
func (p *process) startConfined(s *sdk.Session, c Cmd) error {
	if len(s.Wrapper) == 0 {
		return sdk.Errorf(sdk.CodeIsolationUnavailable, "the host gave no way to confine a program")
	}
	if err := p.limited.Err(); err != nil {
		return err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	streams, err := openStreams(c)
	if err != nil {
		return err
	}
	defer streams.closeTheirs()
	job := wrapper.Job{Argv: wrappedArgv(s, c), Env: wrappedEnv(c), Dir: dir}
	key := wrapperKey{program: job.Argv[0], owner: s.Owner}
	running, err := idleWrappers.start(key, job, wrapper.Streams(streams.theirs))
	if err != nil {
		streams.finish(0)
		return err
	}
	ended := make(chan struct{})
	keep := context.AfterFunc(p.limited, func() {
		running.Stop()
		select {
		case <-ended:
		case <-time.After(wrapperGrace):
			running.Kill()
		}
	})
	p.await = func(endGroup bool) (syscall.WaitStatus, bool, error) {
		status, isIdle := running.Wait()
		close(ended)
		stopped := !keep()
		switch {
		case isIdle && !stopped:
			idleWrappers.put(key, running)
		case isIdle:
			running.Close()
		case stopped || endGroup:
			running.Kill()
		}
		streams.finish(wrapperGrace)
		return status, stopped, nil
	}
	return nil
}

func wrappedArgv(s *sdk.Session, c Cmd) []string {
	flags := []string{"--name=" + c.Name}
	if c.Apart {
		flags = append(flags, "--apart")
	}
	if c.Terminal != nil {
		flags = append(flags, "--terminal")
	}
	if c.LingerFile != "" {
		flags = append(flags, "--linger="+c.LingerFile)
	}
	return slices.Concat(s.Wrapper, flags, []string{"--"}, c.Argv)
}

// wrappedEnv returns the wrapper's variables. What c adds gets a prefix, so that it cannot affect the wrapper.
func wrappedEnv(c Cmd) []string {
	own, env := os.Environ(), os.Environ()
	for _, entry := range c.Env {
		// An entry that comes twice was set on purpose, to the value that it had.
		if i := slices.Index(own, entry); i >= 0 {
			own = slices.Delete(own, i, i+1)
		} else {
			env = append(env, protocol.SetPrefix+entry)
		}
	}
	return env
}

// A refusal finds the wrapper's reason for running nothing. The zero value finds none.
type refusal struct{ stderr *clip.Buffer }

func (r *refusal) watch(stderr io.Writer) io.Writer {
	r.stderr = clip.NewBuffer(8 << 10)
	return tee(r.stderr, stderr)
}

func (r *refusal) err(status int) error {
	if r.stderr == nil || status != wrapper.Refused {
		return nil
	}
	text := strings.TrimSpace(r.stderr.String())
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	for _, code := range []string{sdk.CodeIsolationUnavailable, sdk.CodeProgramNotFound} {
		if reason, ok := strings.CutPrefix(lastLine, code+": "); ok {
			return sdk.Errorf(code, "%s", reason)
		}
	}
	return nil
}
