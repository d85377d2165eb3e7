package proc

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
)

const (
	// wrapperGrace is how long the wrapper has to obey SIGTERM. It ends the
	// program within the usual grace, and then has the project to look over.
	wrapperGrace = 30 * time.Second
	// refusedStatus is the wrapper's exit status when it has run nothing.
	refusedStatus = 125
)

func (c Cmd) confined(s *sdk.Session) bool {
	return s.Isolated && s.Effect == sdk.Exec && !c.Unconfined
}

// wrapped returns the command that runs c behind the session's wrapper. What c
// adds to the environment gets a prefix, so that it cannot affect the wrapper.
func wrapped(ctx context.Context, s *sdk.Session, c Cmd) (*exec.Cmd, error) {
	if len(s.Wrapper) == 0 {
		return nil, sdk.Errorf(sdk.CodeIsolationUnavailable, "the host gave no way to confine a program")
	}
	args := append(slices.Clone(s.Wrapper[1:]), "--name="+c.Name)
	if c.Apart {
		args = append(args, "--apart")
	}
	if c.Terminal != nil {
		args = append(args, "--terminal")
	}
	if c.LingerFile != "" {
		args = append(args, "--linger="+c.LingerFile)
	}
	own, env := os.Environ(), os.Environ()
	for _, entry := range c.Env {
		// An entry that comes twice was set on purpose, to the value that it had.
		if i := slices.Index(own, entry); i >= 0 {
			own = slices.Delete(own, i, i+1)
		} else {
			env = append(env, protocol.SetPrefix+entry)
		}
	}
	cmd := exec.CommandContext(ctx, s.Wrapper[0], slices.Concat(args, []string{"--"}, c.Argv)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = cmp.Or(c.Dir, s.Root), env, wrapperGrace
	return cmd, nil
}

// A refusal finds the wrapper's reason for running nothing. The zero value finds none.
type refusal struct{ stderr *clip.Buffer }

func (r *refusal) watch(stderr io.Writer) io.Writer {
	r.stderr = clip.NewBuffer(8 << 10)
	return tee(r.stderr, stderr)
}

func (r *refusal) err(status int) error {
	if r.stderr == nil || status != refusedStatus {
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
