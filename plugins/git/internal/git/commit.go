package git

import (
	"context"
	"errors"
	"os"
)

// CommitOptions describe a commit.
type CommitOptions struct {
	Message string
	// Amend replaces the last commit.
	Amend bool
	// Only commits just the relative Paths, and not the whole index.
	Only  bool
	Paths []string
}

// Commit makes a commit. Hooks and signing run as the user has set them up.
func (r *Repo) Commit(ctx context.Context, options CommitOptions) error {
	file, err := os.CreateTemp(r.GitDir, "lds-message-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(options.Message)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	args := []string{"commit", "--quiet", "--cleanup=whitespace", "--file=" + file.Name()}
	if options.Amend {
		args = append(args, "--amend", "--allow-empty")
	}
	if options.Only {
		args = append(args, "--only")
	}
	if len(options.Paths) > 0 {
		return r.writePaths(ctx, Literal(options.Paths...), args...)
	}
	_, err = r.write(ctx, args...)
	return err
}
