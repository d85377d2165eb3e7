// Package herdr runs the few herdr commands that the tools need. Apart from
// the wait, they are ones that did not change at Herdr 0.7.5.
//
// A wait that expires is herdr_timeout, and so are 30 s without an answer.
package herdr

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// The error codes of the client.
const (
	CodeUnavailable = "herdr_unavailable"
	CodeFailed      = "herdr_failed"
	CodeTimeout     = "herdr_timeout"
)

const (
	commandTimeout = 30 * time.Second
	maxOutput      = 8 << 20
)

// A Client is the herdr program, run for one session.
type Client struct {
	Path    string
	session *sdk.Session
}

// New finds herdr: in HERDR_BIN, else on PATH, else in Homebrew's folders.
func New(s *sdk.Session) (*Client, error) {
	candidates := []string{
		"herdr",
		"/opt/homebrew/bin/herdr",
		"/usr/local/bin/herdr",
		"/home/linuxbrew/.linuxbrew/bin/herdr",
	}
	if named := os.Getenv("HERDR_BIN"); named != "" {
		candidates = []string{named}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return &Client{Path: path, session: s}, nil
		}
	}
	return nil, sdk.Errorf(CodeUnavailable,
		"herdr was not found (tried %s); install it from https://herdr.dev, or set HERDR_BIN",
		strings.Join(candidates, ", "))
}

func (c *Client) run(ctx context.Context, args ...string) (string, error) {
	return c.runFor(ctx, commandTimeout, args...)
}

func (c *Client) runFor(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	// herdr only talks to its server, which a sandbox would hide from it.
	result, err := proc.Run(ctx, c.session,
		proc.Cmd{Argv: append([]string{c.Path}, args...), Timeout: limit, MaxOutput: maxOutput, Unconfined: true})
	name := strings.Join(args[:min(2, len(args))], " ")
	switch {
	case err != nil && ctx.Err() == nil:
		return "", sdk.Errorf(CodeUnavailable, "%s could not be started: %w", c.Path, err)
	case err != nil:
		return "", err
	case result.TimedOut:
		return "", sdk.Errorf(CodeTimeout, "herdr %s did not answer in %s; see whether Herdr is running", name, limit)
	case result.ExitCode != 0:
		return "", failure(name, cmp.Or(result.Stderr, result.Stdout))
	}
	return result.Stdout, nil
}
