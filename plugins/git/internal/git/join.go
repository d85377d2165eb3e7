package git

import (
	"context"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// The methods of this file are for a checkout that is lds's own and has a
// detached HEAD. They discard what is in their way.

// joinSettings keep git from moving a branch, replaying an old resolution of a
// conflict, or starting upkeep that would outlast the checkout.
const joinSettings = "GIT_CONFIG_PARAMETERS='rebase.updateRefs=false' 'rebase.rebaseMerges=false' " +
	"'rerere.enabled=false' 'maintenance.auto=false' 'submodule.recurse=false'"

func (r *Repo) join(ctx context.Context, stdin string, args ...string) error {
	// A program that ran here may have removed .git. git would then work on the checkout around this one.
	if found, _ := roots.FindCheckout(r.Path); found != r.Checkout {
		return sdk.Errorf(CodeFailed, "%s is no longer a checkout, since its .git was changed", r.Path)
	}
	_, err := r.run(ctx, command{args: args, writes: true, clipped: true, stdin: stdin, env: []string{joinSettings}})
	return err
}

// As returns a Repo whose commits are made by the one that the variables name,
// such as GIT_AUTHOR_NAME=..., and not by those of this process.
func (r *Repo) As(identity []string) *Repo {
	other := *r
	other.identity = append([]string{}, identity...)
	return &other
}

// NamesCommitter reports whether an entry of the environment says who makes a commit.
func NamesCommitter(entry string) bool {
	return strings.HasPrefix(entry, "GIT_AUTHOR_") || strings.HasPrefix(entry, "GIT_COMMITTER_")
}

// ResetHard makes HEAD, the index and the tracked files those of the commit sha.
func (r *Repo) ResetHard(ctx context.Context, sha string) error {
	return r.join(ctx, "", "reset", "--quiet", "--hard", sha, "--")
}

// ResetClean is ResetHard that also deletes the untracked files, but for the ignored ones.
func (r *Repo) ResetClean(ctx context.Context, sha string) error {
	if err := r.ResetHard(ctx, sha); err != nil {
		return err
	}
	return r.join(ctx, "", "clean", "--quiet", "-ffd")
}

// RemoveUntrackedBut deletes all untracked files, ignored ones too, that none
// of the patterns matches. Those have the syntax of .gitignore.
func (r *Repo) RemoveUntrackedBut(ctx context.Context, patterns []string) error {
	args := []string{"clean", "--quiet", "-ffdx"}
	for _, pattern := range patterns {
		args = append(args, "--exclude="+pattern)
	}
	return r.join(ctx, "", args...)
}

// JoinByMerge commits a merge of sha into HEAD, unless HEAD has it already.
func (r *Repo) JoinByMerge(ctx context.Context, sha, message string) error {
	return r.join(ctx, "", "merge", "--quiet", "--no-ff", "--no-edit", "--no-log", "--no-stat", "--no-autostash",
		"--message="+message, sha)
}

// StageMerge stages the changes that a merge of sha would bring, and returns the resulting tree.
func (r *Repo) StageMerge(ctx context.Context, sha string) (tree string, err error) {
	if err := r.join(ctx, "", "merge", "--quiet", "--squash", "--ff", "--no-stat", "--no-autostash", sha); err != nil {
		return "", err
	}
	out, err := r.output(ctx, command{args: []string{"write-tree"}, writes: true})
	return strings.TrimSpace(out), err
}

// CommitStaged commits the index.
func (r *Repo) CommitStaged(ctx context.Context, message string) error {
	return r.join(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
}

// JoinByRebase replays on the commit onto those of sha's commits that it lacks,
// and leaves HEAD at the last. After a conflict, the index shows it.
func (r *Repo) JoinByRebase(ctx context.Context, sha, onto string) error {
	err := r.join(ctx, "", "rebase", "--quiet", "--no-autosquash", "--no-autostash", "--no-fork-point", onto, sha)
	if err != nil {
		_ = r.join(ctx, "", "rebase", "--quit") // which fails if the rebase never began
	}
	return err
}

// TreeOf returns the sha of a commit's tree.
func (r *Repo) TreeOf(ctx context.Context, sha string) (string, error) {
	return r.line(ctx, "rev-parse", sha+"^{tree}")
}

// MessagesSince returns the messages of the commits that sha has and base
// lacks, oldest first, but for those of merges.
func (r *Repo) MessagesSince(ctx context.Context, base, sha string) ([]string, error) {
	out, err := r.read(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=%B%x00",
		sha, "^"+base, "--")
	messages := strings.Split(out, "\x00")
	for i, message := range messages {
		messages[i] = strings.TrimSpace(message)
	}
	return slices.DeleteFunc(messages, func(message string) bool { return message == "" }), err
}

// HasMergesSince reports whether sha has a merge commit that base lacks.
func (r *Repo) HasMergesSince(ctx context.Context, base, sha string) (bool, error) {
	found, err := r.line(ctx, "rev-list", "--merges", "--max-count=1", sha, "^"+base, "--")
	return found != "", err
}
