package git

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

// maxPicks bounds the commits of one cherry-pick.
const maxPicks = 1000

// Rebase replays the commits of HEAD that the commit onto lacks, on top of it.
// It moves no other branch. A failure may leave the rebase in progress.
func (r *Repo) Rebase(ctx context.Context, onto string) error {
	// Older gits do not know these as options.
	plain := r.withSettings("rebase.updateRefs=false", "rebase.rebaseMerges=false")
	_, err := plain.write(ctx, "rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash", "--no-fork-point",
		"--no-rerere-autoupdate", "--no-stat", onto)
	return cmp.Or(r.checkRebaseWroteAll(ctx), err)
}

// Replay runs a CherryPick or a Revert of the commits shas, in their order. A
// merge commit counts for what it brought to its first parent. A commit that
// would change nothing is skipped. A failure may leave the operation in progress.
func (r *Repo) Replay(ctx context.Context, operation Operation, shas []string) error {
	args := []string{string(operation), "--no-edit", "--mainline=1", "--no-rerere-autoupdate"}
	_, err := r.write(ctx, append(args, shas...)...)
	return r.skipEmpty(ctx, operation, err)
}

// skipEmpty goes on past each commit at which git has stopped, with err, only because it changes nothing.
func (r *Repo) skipEmpty(ctx context.Context, operation Operation, err error) error {
	for range maxPicks {
		if !exitedWith(err, 1) || CutShort(err) || operation == Rebase {
			break
		}
		if staged, failed := r.StagedPaths(ctx); failed != nil || len(staged) > 0 {
			break
		}
		if open, _ := r.Operation(ctx); open != operation {
			return nil // a revert leaves nothing open
		}
		_, err = r.write(ctx, string(operation), "--skip")
	}
	return err
}

// CommitStep commits the index as the step at which a rebase, a pick or a
// revert has stopped, with the message and the author that it is due.
func (r *Repo) CommitStep(ctx context.Context, operation Operation) error {
	args := []string{"commit", "--quiet", "--cleanup=whitespace", "--reuse-message=" + operation.stoppedAt()}
	if operation == Revert {
		args = []string{"commit", "--quiet", "--cleanup=strip", "--no-edit"}
	}
	_, err := r.write(ctx, args...)
	return err
}

// Continue goes on with a rebase, a pick or a revert that has nothing staged.
func (r *Repo) Continue(ctx context.Context, operation Operation) error {
	if open, _ := r.Operation(ctx); open == "" {
		return nil // the commit was its last step
	}
	how := "--continue"
	if operation != Rebase && r.hasPseudoRef(ctx, operation.stoppedAt()) {
		how = "--skip" // the conflicts were resolved to no change
	}
	_, err := r.write(ctx, string(operation), how)
	return r.skipEmpty(ctx, operation, err)
}

// stoppedAt names the ref of the commit that the operation is bringing in.
func (o Operation) stoppedAt() string {
	return strings.ToUpper(strings.ReplaceAll(string(o), "-", "_")) + "_HEAD"
}

// ResolveCommits returns the shas that revisions name, in their order. A range
// A..B gives its commits oldest first, without merges.
func (r *Repo) ResolveCommits(ctx context.Context, revisions []string) ([]string, error) {
	var shas []string
	for _, revision := range revisions {
		found, err := r.resolveRange(ctx, revision)
		if err != nil {
			return nil, err
		}
		shas = append(shas, Without(found, shas)...)
		if len(shas) > maxPicks {
			return nil, sdk.Errorf(sdk.CodeTooLarge, "that is over %d commits; use git_merge or git_rebase", maxPicks)
		}
	}
	return shas, nil
}

func (r *Repo) resolveRange(ctx context.Context, revision string) ([]string, error) {
	from, to, isRange := strings.Cut(revision, "..")
	if !isRange {
		sha, err := r.ResolveBranch(ctx, revision)
		return []string{sha}, err
	}
	if strings.HasPrefix(to, ".") {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "give a range with two dots: A..B is what B has and A lacks")
	}
	from, err := r.ResolveBranch(ctx, cmp.Or(from, "HEAD"))
	if err != nil {
		return nil, err
	}
	if to, err = r.ResolveBranch(ctx, cmp.Or(to, "HEAD")); err != nil {
		return nil, err
	}
	out, err := r.read(ctx, "rev-list", "--reverse", "--topo-order", "--no-merges",
		"--max-count="+strconv.Itoa(maxPicks+1), from+".."+to, "--")
	if err == nil && out == "" {
		return nil, sdk.Errorf(sdk.CodeNotFound, "the range %s holds no commit; the older end goes first", revision)
	}
	return split(out, "\n"), err
}

// A Span is the commits that Tip has and that none of Bases has.
type Span struct {
	Tip   string
	Bases []string
}

func (s Span) revList(options ...string) []string {
	args := append([]string{"rev-list", s.Tip}, "--not")
	return append(slices.Concat(args, s.Bases, options), "--")
}

// SpanCommits lists the commits of s, newest first, each as its sha and those of its parents.
func (r *Repo) SpanCommits(ctx context.Context, s Span) ([][]string, error) {
	out, err := r.read(ctx, s.revList("--parents")...)
	var commits [][]string
	for _, line := range split(out, "\n") {
		commits = append(commits, strings.Fields(line))
	}
	return commits, err
}

// OtherHolders returns the remote-tracking branches, and the local ones other
// than own, that have any commit of s.
func (r *Repo) OtherHolders(ctx context.Context, s Span, own string) (remote, local []string, err error) {
	commits, err := r.SpanCommits(ctx, s)
	if err != nil || len(commits) == 0 {
		return nil, nil, err
	}
	inSpan := map[string]bool{}
	for _, commit := range commits {
		inSpan[commit[0]] = true
	}
	// Whoever has a commit of the span has one of its oldest.
	args := []string{"for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)"}
	for _, commit := range commits {
		if !slices.ContainsFunc(commit[1:], func(parent string) bool { return inSpan[parent] }) {
			args = append(args, "--contains="+commit[0])
		}
	}
	out, err := r.read(ctx, append(args, "--", headsPrefix, remotesPrefix)...)
	for ref := range strings.FieldsSeq(out) {
		if strings.HasPrefix(ref, remotesPrefix) {
			remote = append(remote, shortRef(ref))
		} else if ref != headsPrefix+own {
			local = append(local, shortRef(ref))
		}
	}
	return remote, local, err
}
