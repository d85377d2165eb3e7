package git

import (
	"context"
	"io"
	"strings"
)

// Plain runs git on the checkout's own git folder, with no hook, and returns its standard output. It is for package
// private, which checks every name and id that it passes.
func (r *Repo) Plain(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := r.output(ctx, command{args: args, stdin: stdin, env: r.pinned()})
	return strings.TrimSuffix(out, "\n"), err
}

// PlainOn is Plain for a command that works on another index file.
func (r *Repo) PlainOn(ctx context.Context, index string, args ...string) error {
	_, err := r.withIndex(index).Plain(ctx, "", args...)
	return err
}

// Is is Plain for a question that git answers with status 0 or 1.
func (r *Repo) Is(ctx context.Context, args ...string) (bool, error) {
	_, err := r.Plain(ctx, "", args...)
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Talk is Plain for a command that reaches a remote. Its messages have no credentials in them.
func (r *Repo) Talk(ctx context.Context, stdin string, args ...string) (stdout, stderr string, ok bool, _ error) {
	result, err := r.run(ctx, command{args: args, stdin: stdin, env: r.pinned(), anyStatus: true})
	if err != nil {
		return "", "", false, err
	}
	return result.Stdout, Mask(result.Stderr), result.ExitCode == 0, nil
}

// Filtered returns a blob as git would write it to path.
func (r *Repo) Filtered(ctx context.Context, path, id string) ([]byte, error) {
	out, err := r.output(ctx, command{args: []string{"cat-file", "--filters", "--path=" + path, id}, env: r.pinned()})
	return []byte(out), err
}

// ReceivePack checks a pack, and adds it to the repository's.
func (r *Repo) ReceivePack(ctx context.Context, pack io.Reader) error {
	_, err := r.run(ctx, command{args: []string{"index-pack", "--stdin"}, input: pack, env: r.pinned()})
	return err
}

// pinned returns the variables that keep git from looking for the repository among files that an agent can write.
func (r *Repo) pinned() []string { return []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + r.Path} }
