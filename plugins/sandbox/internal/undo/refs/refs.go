// Package refs reads and moves the git refs that a step can hold: a checkout's
// HEAD, and branches. A ref's value is a commit, or "ref: " and a branch's full name.
package refs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	// Head is the name of the ref that says what a checkout is on.
	Head = "HEAD"

	symbolic, branches = "ref: ", "refs/heads/"
	allBranches        = "refs/heads"
	maxListing         = 256 << 20
)

// A Checkout is one whose refs can be read and moved.
type Checkout struct {
	roots.Checkout
	ctx     context.Context
	session *sdk.Session
}

// Open returns the checkout at top, if there is one.
func Open(ctx context.Context, s *sdk.Session, top string) (_ Checkout, ok bool) {
	checkout, ok := roots.FindCheckout(top)
	return Checkout{checkout, ctx, s}, ok && checkout.Path == top
}

// command runs no hook, since a hook may run code that an agent wrote.
func (c Checkout) command(args ...string) proc.Cmd {
	return git.Plumbing(c.Path, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
}

func (c Checkout) git(args ...string) (string, error) {
	out, err := git.Output(c.ctx, c.session, c.command(args...), maxListing)
	return strings.TrimSpace(out), err
}

// Values has the values of refs by their names.
type Values map[string]string

// BranchOf returns the full name of the branch that a value of HEAD names, or "" if it is detached.
func BranchOf(head string) string {
	if branch, ok := strings.CutPrefix(head, symbolic); ok {
		return branch
	}
	return ""
}

// Read returns HEAD and all branches.
func (c Checkout) Read() (Values, error) { return c.read(allBranches) }

// ReadAgain is Read for just the refs that [Moved] compares, of a repository that may have thousands.
func (c Checkout) ReadAgain(names []string, before Values) (Values, error) {
	wanted := append(slices.Clone(names), BranchOf(before[Head]), branches+c.Branch())
	isNoBranch := func(name string) bool { return name == branches || !strings.HasPrefix(name, branches) }
	return c.read(slices.DeleteFunc(wanted, isNoBranch)...)
}

// read returns HEAD, and at least the branches that have those full names or lie below them.
func (c Checkout) read(names ...string) (Values, error) {
	values, err := c.branchesInFiles(names)
	if err != nil {
		values, err = c.branchesByGit()
	}
	if branch := c.Branch(); branch != "" {
		values[Head] = symbolic + branches + branch
	} else if err == nil {
		values[Head], err = c.git("rev-parse", "--verify", Head)
	}
	return values, err
}

func (c Checkout) branchesByGit() (Values, error) {
	listed, err := c.git("for-each-ref", "--format=%(refname) %(objectname)", branches)
	values := Values{}
	for line := range strings.Lines(listed) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name] = commit
	}
	return values, err
}

// Moved returns those of the refs names that differ between before and after. HEAD
// takes in the branches that it was on, and comes after them.
func Moved(names []string, before, after Values) []string {
	if i := slices.Index(names, Head); i >= 0 {
		names = slices.Concat(names[:i], names[i+1:], slices.Compact([]string{BranchOf(before[Head]), BranchOf(after[Head])}))
		names = append(names, Head)
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return before[name] == after[name] })
}

// inProgress are the files by which git marks an operation that has stopped partway.
var inProgress = []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"}

// Obstacle says why the ref cannot get that value now, or returns "".
func (c Checkout) Obstacle(name, value string) string {
	for _, marker := range inProgress {
		if _, err := os.Lstat(c.GitDir + "/" + marker); err == nil {
			return "a merge, a rebase or the like is in progress in " + c.Path + "; finish or abort that first"
		}
	}
	branch := strings.TrimPrefix(cmp.Or(BranchOf(value), name), branches)
	for _, other := range c.All() {
		if other.Path != c.Path && other.Branch() == branch {
			return fmt.Sprintf("%s is checked out in %s", branch, other.Path)
		}
	}
	return ""
}

// Pack returns a way to read a pack of the commits that no branch or tag has once the
// ref has gone from one value to another. It is empty if there are none.
func (c Checkout) Pack(name, from, to string) func() (io.ReadCloser, error) {
	if from == "" || BranchOf(from) != "" {
		return nil
	}
	return func() (io.ReadCloser, error) {
		if c.isKnownParent(from, to) {
			return io.NopCloser(strings.NewReader("")), nil
		}
		query := []string{"rev-list", "--objects", "--ignore-missing", from, "--not"}
		if to != "" && BranchOf(to) == "" {
			query = append(query, to)
		}
		objects, err := c.git(
			append(query, "--exclude="+strings.TrimPrefix(name, branches), "--branches", "--tags", "--remotes")...)
		if objects == "" || err != nil {
			return io.NopCloser(strings.NewReader("")), err
		}
		reader, writer := io.Pipe()
		cmd := c.command("pack-objects", "--quiet", "--stdout")
		cmd.Stdin, cmd.Stdout = strings.NewReader(objects+"\n"), writer
		go func() {
			_, err := git.Output(c.ctx, c.session, cmd, 1000)
			_ = writer.CloseWithError(err)
		}()
		return reader, nil
	}
}
