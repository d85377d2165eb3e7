package tools

import (
	"bufio"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

const (
	loopbackURL = "http://127.0.0.1:"
	// publishWait is how long the wrapper has to print its address.
	publishWait = 20 * time.Second
)

// publish returns the address at which the user reaches a port of the agent's
// loopback. It is forwarded until stop is called, which is nil if it needs no forwarding.
func publish(ctx context.Context, s *sdk.Session, port int) (url string, stop func(), err error) {
	if !s.Isolated {
		return loopbackURL + strconv.Itoa(port), nil, nil
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	argv := append(slices.Clone(s.Wrapper), "--publish", strconv.Itoa(port), "--name=shell")
	forwarder, err := proc.Start(life, s, proc.Cmd{Argv: argv, Unconfined: true})
	if err != nil {
		end()
		return "", nil, err
	}
	stop = func() {
		end()
		_, _ = forwarder.Wait()
		_ = forwarder.Stdout.Close()
	}

	starting, cancel := context.WithTimeout(ctx, publishWait)
	defer cancel()
	keep := context.AfterFunc(starting, end)
	line, _ := bufio.NewReader(forwarder.Stdout).ReadString('\n')
	if keep() && strings.HasPrefix(line, loopbackURL) {
		return strings.TrimSpace(line), stop, nil
	}

	stop()
	if ctx.Err() != nil {
		return "", nil, ctx.Err()
	}
	reason := "lds printed no address"
	if ended, _ := forwarder.Wait(); ended != nil && strings.TrimSpace(ended.Stderr) != "" {
		stderr := strings.TrimSpace(ended.Stderr)
		reason = strings.TrimPrefix(stderr[strings.LastIndexByte(stderr, '\n')+1:], sdk.CodeIsolationUnavailable+": ")
	}
	return "", nil, sdk.Errorf(
		sdk.CodeIsolationUnavailable, "the command was not run, as port %d cannot be published: %s", port, reason,
	)
}
