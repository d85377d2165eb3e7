// Package git drives the git program, and parses what it prints.
//
// It prefers plumbing, whose output no user setting changes. Text from an
// agent reaches git only after a check in names.go, behind "--", as the value
// of an --option=, or on standard input. It knows nothing of ownership.
package git

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/delegate"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	// CodeFailed is the code for a git command that failed for a reason of its own.
	CodeFailed = "git_failed"
	// CodeNoRepository is the code for a folder that git does not track.
	CodeNoRepository = "not_a_repository"

	// maxParsed bounds output that must be held whole to be understood.
	maxParsed = 64 << 20
	// maxMessage bounds what is kept of the output of a command that is streamed or fails.
	maxMessage = 8 << 10
)

// A Repo runs git at the top of one checkout.
type Repo struct {
	roots.Checkout
	session *sdk.Session
	// index is a file to use in place of the checkout's index.
	index string
	// settings are NAME=VALUE pairs that override the user's config.
	settings []string
	// identity, unless nil, replaces the variables that say who makes a commit.
	identity []string
	// prefix is the path of a submodule from the outermost checkout, with a slash.
	prefix string
}

// Open returns the Repo of checkout. It runs nothing.
func Open(s *sdk.Session, checkout roots.Checkout) *Repo {
	return &Repo{Checkout: checkout, session: s}
}

// Find returns the Repo whose checkout holds the resolved folder dir.
func Find(s *sdk.Session, dir string) (*Repo, error) {
	checkout, ok := roots.FindCheckout(dir)
	if !ok {
		return nil, sdk.Errorf(CodeNoRepository, "%s is not in a git repository; call session_start with one that is", dir)
	}
	return Open(s, checkout), nil
}

func (r *Repo) withSettings(settings ...string) *Repo {
	other := *r
	other.settings = slices.Concat(r.settings, settings)
	return &other
}

// A command is one run of git.
type command struct {
	args []string
	// writes marks a command that may take locks and run the user's hooks.
	writes bool
	stdin  string
	// input, if set, is read in place of stdin.
	input io.Reader
	env   []string
	// stream, if set, gets standard output. It may fail with errEnough.
	stream io.Writer
	// clipped cuts the output to the session's limit. Otherwise it is whole.
	clipped bool
	// anyStatus makes every exit status a result.
	anyStatus bool
}

// A failure is git's exit with a status other than 0, or with files cut short.
type failure struct {
	status   int
	output   string
	cutShort bool
}

func (f *failure) Error() string { return f.output }

// exitedWith reports whether err is git's exit with the given status.
func exitedWith(err error, status int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == status
}

// run is the only place where git is started.
func (r *Repo) run(ctx context.Context, c command) (*proc.Result, error) {
	cmd := proc.Git(r.Path, c.argv()...)
	if r.identity != nil {
		cmd.Env = append(slices.DeleteFunc(cmd.Env, NamesCommitter), r.identity...)
	}
	cmd.Env, cmd.Stdout, cmd.MaxOutput = append(cmd.Env, c.env...), c.stream, maxParsed
	if r.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+r.index)
	}
	for _, setting := range r.settings {
		cmd.Argv = slices.Insert(cmd.Argv, 1, "-c", setting)
	}
	guard, err := delegate.NewGuard(ctx, r.session, r.Checkout, c.writes, r.IsLanding())
	if err != nil {
		return nil, err
	}
	guard.Apply(&cmd)
	cmd.Stdin = c.input
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	switch {
	case c.stream != nil:
		cmd.MaxOutput = maxMessage
	case c.clipped:
		cmd.MaxOutput = r.session.MaxOutput
	}
	result, err := proc.Run(ctx, r.session, cmd)
	hookFault := guard.Close()
	if err != nil {
		return nil, err
	}
	name := c.args[0]
	cutShort := c.writes && leftFilesUnwritten(name, result.Stderr)
	switch {
	case result.TimedOut:
		return nil, sdk.Errorf(sdk.CodeTimeout, "git %s: timed out; raise timeout_secs with session_start", name)
	case result.ExitCode != 0 && !c.anyStatus || cutShort:
		output := result.Stderr
		if c.writes {
			output = result.Stdout + output
		}
		output = clip.String(Mask(strings.TrimSpace(output)), maxMessage)
		cause := &failure{status: result.ExitCode, output: output, cutShort: cutShort}
		code := CodeFailed
		if hookFault != nil {
			code = sdk.AsError(hookFault).Code
		}
		return nil, sdk.Errorf(code, "git %s: %w", name, cause)
	case result.Truncated && cmd.MaxOutput == maxParsed:
		return nil, sdk.Errorf(sdk.CodeTooLarge, "git %s printed over %d MB; ask for less", name, maxParsed>>20)
	}
	return result, nil
}

func (c command) argv() []string {
	if c.writes { // hooks would inherit the settings below
		return c.args
	}
	return append([]string{"--no-optional-locks", "-c", "core.quotePath=false",
		"-c", "diff.suppressBlankEmpty=false", "-c", "i18n.logOutputEncoding=UTF-8"}, c.args...)
}

// output runs c, and returns its standard output.
func (r *Repo) output(ctx context.Context, c command) (string, error) {
	result, err := r.run(ctx, c)
	if err != nil {
		return "", err
	}
	return result.Stdout, nil
}

// read returns the output of a command that changes nothing.
func (r *Repo) read(ctx context.Context, args ...string) (string, error) {
	return r.output(ctx, command{args: args})
}

// line is read for an answer of one line. Status 1, by which git says that
// there is no answer, gives "".
func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.read(ctx, args...)
	if exitedWith(err, 1) {
		return "", nil
	}
	return strings.TrimSuffix(out, "\n"), err
}

// write runs a command that changes something, and returns all that it said.
func (r *Repo) write(ctx context.Context, args ...string) (string, error) {
	result, err := r.run(ctx, command{args: args, writes: true, clipped: true})
	if err != nil {
		return "", err
	}
	return Mask(strings.TrimSpace(result.Stdout + result.Stderr)), nil
}

// writePaths is write for a command that takes pathspecs, of any number.
func (r *Repo) writePaths(ctx context.Context, specs []Pathspec, args ...string) error {
	args = append(slices.Clip(args), "--pathspec-from-file=-", "--pathspec-file-nul")
	_, err := r.run(ctx, command{args: args, writes: true, clipped: true, stdin: joinNUL(specs)})
	return err
}

// split returns the items of text, each of which ends with sep.
func split(text, sep string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, sep), sep)
}

func joinNUL[S ~string](items []S) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(string(item))
		b.WriteByte(0)
	}
	return b.String()
}

// Cleanup returns a context for undoing a half-done change, which must happen
// even if the call has timed out or been cancelled.
func Cleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
}
