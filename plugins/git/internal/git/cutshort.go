package git

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/internal/programs"
	"github.com/lds/lds/sdk"
)

// leftFilesUnwritten reports whether a git command has complained of a file of
// the working tree that it could not write, as on a full disk. Some commands
// then go on, and exit with 0. git does not translate these words.
func leftFilesUnwritten(name, stderr string) bool {
	writers := []string{"checkout", "switch", "restore", "reset", "stash", "merge", "rebase", "cherry-pick", "revert"}
	signs := []string{
		": unable to write file ", ": unable to create file ", ": unable to create symlink ", ": unable to unlink old ",
	}
	return slices.Contains(writers, name) &&
		slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(stderr, sign) })
}

// CutShort reports whether err is that of a command which left files missing or
// half written. It may have moved HEAD, or finished its operation, all the same.
func CutShort(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.cutShort
}

// checkRebaseWroteAll looks for files that a rebase from a clean checkout has
// cut short. An old git says nothing of them.
func (r *Repo) checkRebaseWroteAll(ctx context.Context) error {
	if version, _ := programs.VersionOf(ctx, "git"); version.AtLeast("2.39") {
		return nil
	}
	st, err := r.Status(ctx)
	if err != nil {
		return err
	}
	for _, path := range Without(Paths(st.Unstaged), st.SubmodulePaths()) {
		out, _ := r.line(ctx, "cat-file", "-s", ":0:"+path)
		size, _ := strconv.ParseInt(out, 10, 64)
		if info := r.lstat(path); info == nil || info.Size() < size {
			cause := &failure{output: "could not write all of " + path + "; the disk may be full", cutShort: true}
			return sdk.Errorf(CodeFailed, "git rebase: %w", cause)
		}
	}
	return nil
}
