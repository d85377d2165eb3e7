package tools

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	sdkfiles "github.com/lds/lds/sdk/files"
)

// commitPatch commits some hunks of the uncommitted changes. It writes no file.
func commitPatch(ctx context.Context, w *workspace.Workspace, args commitArgs, result *commitResult) error {
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	patched, err := w.Patched(ctx, args.Patch)
	if err != nil {
		return err
	}
	defer patched.Discard()
	if err := checkPatch(ctx, w, st, patched); err != nil {
		return err
	}
	result.off = args.ForceDot
	result.notice(git.Among(patched.Paths, st.Changed()))
	result.admit(git.Among(st.Untracked, patched.Paths))
	if len(result.Skipped) > 0 {
		const message = "patch adds new dotfiles (%s); pass force_dot to commit them"
		return aboutFiles(sdk.CodeInvalidArgument, message, result.Skipped)
	}
	staged := git.Paths(st.Staged)
	if others := git.Without(staged, patched.Paths); len(others) > 0 && args.OtherStaged == "stop" {
		return refuseOtherStaged(others)
	}
	if err := patched.Commit(ctx, git.CommitOptions{Message: args.Message, Amend: args.Amend}); err != nil {
		return err
	}
	// A file that was staged keeps what was staged. The others, and any that a hook added, follow HEAD.
	behind, err := w.StagedPaths(ctx)
	if err != nil {
		return err
	}
	return patched.Publish(ctx, git.Without(behind, staged))
}

// checkPatch keeps a patch to the files that the agent has changed, and may
// write. Otherwise a commit and a restore would change any file at all.
func checkPatch(ctx context.Context, w *workspace.Workspace, st *git.Status, patched *git.PatchedIndex) error {
	if len(patched.Paths) == 0 {
		return sdk.Errorf(codeNothingToCommit, "patch changes nothing")
	}
	if conflicts := st.Conflicts(); len(conflicts) > 0 {
		return aboutFiles(codeConflict, "there are conflicts in %s; resolve them, and commit with no patch", conflicts)
	}
	if same := git.Without(patched.Paths, append(st.Changed(), st.Untracked...)); len(same) > 0 {
		const message = "patch changes files that have no uncommitted changes (%s); " +
			"edit them first, and take it from git_diff"
		return aboutFiles(sdk.CodeInvalidArgument, message, same)
	}
	links, err := patched.NotPlainFiles(ctx)
	if err != nil {
		return err
	}
	if len(links) > 0 {
		return aboutFiles(sdk.CodeInvalidArgument, "a link or submodule has no parts (%s); commit it with paths", links)
	}
	scope := sdkfiles.NewScope(ctx, w.Session)
	absolute := make([]string, len(patched.Paths))
	for i, path := range patched.Paths {
		absolute[i] = filepath.Join(w.Path, path)
		if _, err := scope.Resolve(absolute[i], sdkfiles.Entry); err != nil {
			return fmt.Errorf("%s can be committed only whole, with paths: %w", path, err)
		}
	}
	_, err = w.Confine(ctx, absolute)
	return err
}
