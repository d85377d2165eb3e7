package delegate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// hookVariables are those by which git tells a hook what it is working on.
var hookVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_EDITOR", "GIT_REFLOG_ACTION",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE",
}

// relayScript is what git runs in place of a hook. It leaves its folder, variables,
// arguments and input in files, names those on the pipe of calls, and waits for the answer.
const relayScript = `#!/bin/sh
call=%[1]s/call.$$
printf '%%s\0' "$PWD" %[3]s -- "$@" > "$call.words" && cat > "$call.input" && mkfifo "$call.status" || exit 1
echo %[2]d $$ > %[1]s/calls.pipe
read status < "$call.status" || exit 1
cat "$call.output" >&2
exit "$status"
`

// A relay is a folder of scripts that stand in for hooks, and the server that they call.
// So each hook is a run of this process: confined, recorded and logged as any other.
type relay struct {
	session  *sdk.Session
	checkout roots.Checkout
	apart    bool
	dir      string
	hooks    []hook
	calls    *os.File

	ctx     context.Context
	cancel  func()
	serving sync.WaitGroup
	// fault is why a hook could not be run. The server's goroutine sets it.
	fault error
}

func startRelay(ctx context.Context, s *sdk.Session, checkout roots.Checkout, apart bool) (_ *relay, err error) {
	parent := filepath.Join(s.StateDir, "git", "hooks")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	r := &relay{session: s, checkout: checkout, apart: apart}
	if r.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return nil, err
	}
	pipe := filepath.Join(r.dir, "calls.pipe")
	if err = syscall.Mkfifo(pipe, 0o600); err == nil {
		r.calls, err = os.OpenFile(pipe, os.O_RDWR, 0) // as a writer too, so that it stays open between calls
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r, nil
}

// scriptFor returns the script that has the relay run h.
func (r *relay) scriptFor(h hook) string {
	var variables []string
	for _, name := range hookVariables {
		variables = append(variables, fmt.Sprintf(`${%s+"%[1]s=$%[1]s"}`, name))
	}
	r.hooks = append(r.hooks, h)
	return fmt.Sprintf(relayScript, shellquote.Word(r.dir), len(r.hooks)-1, strings.Join(variables, " "))
}

// write keeps other goroutines from forking meanwhile. A child that held the
// file open for writing would make it "busy" to git.
func (r *relay) write(name, script string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(filepath.Join(r.dir, name), []byte(script), 0o700)
}

// serve answers the scripts, one at a time, until close.
func (r *relay) serve() {
	r.serving.Go(func() {
		for lines := bufio.NewScanner(r.calls); lines.Scan(); {
			var number, pid int
			if _, err := fmt.Sscan(lines.Text(), &number, &pid); err != nil || number >= len(r.hooks) {
				return // the line that close writes
			}
			r.answer(r.hooks[number], filepath.Join(r.dir, "call."+strconv.Itoa(pid)))
		}
	})
}

// answer runs a hook for the script whose files begin with prefix.
func (r *relay) answer(h hook, prefix string) {
	status, output := 1, ""
	c, err := readCall(prefix)
	if err == nil {
		status, output, err = r.run(h, c)
	}
	if err != nil {
		r.fault, status = err, 1
		output += fmt.Sprintf("lds: the %s hook did not run: %v\n", h.name, err)
	}
	if os.WriteFile(prefix+".output", []byte(output), 0o600) != nil {
		status = max(status, 1)
	}
	// Opening for both never blocks. The pipe keeps the answer only while it is open, so it stays so until git ends.
	if pipe, err := os.OpenFile(prefix+".status", os.O_RDWR, 0); err == nil {
		_, _ = fmt.Fprintln(pipe, status)
		context.AfterFunc(r.ctx, func() { _ = pipe.Close() })
	}
}

// A call is how git has started a hook.
type call struct {
	dir             string
	variables, args []string
	input           []byte
}

func readCall(prefix string) (c call, err error) {
	text, err := os.ReadFile(prefix + ".words")
	if err != nil {
		return c, err
	}
	words := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
	c.dir = words[0]
	for i, word := range words {
		if word == "--" {
			c.variables, c.args = words[1:i], words[i+1:]
			break
		}
	}
	c.input, err = os.ReadFile(prefix + ".input")
	return c, err
}

func (r *relay) close() error {
	r.cancel()
	_, _ = r.calls.WriteString("end\n")
	r.serving.Wait()
	_ = r.calls.Close()
	_ = os.RemoveAll(r.dir)
	return r.fault
}
