package refs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

func newCheckout(t *testing.T) (Checkout, func(args ...string) string) {
	sdktest.ScratchHome(t)
	s := &sdk.Session{Root: roots.Real(t.TempDir()), Timeout: time.Minute}
	git := func(args ...string) string { return strings.TrimSpace(sdktest.Git(t, s.Root, args...)) }
	git("init", "-q", "-b", "main")
	git("commit", "-q", "--allow-empty", "-m", "One")
	c, ok := Open(t.Context(), s, s.Root)
	sdktest.Equal(t, ok, true)
	return c, git
}

func TestBranchesAreReadAsGitListsThem(t *testing.T) {
	c, git := newCheckout(t)
	git("branch", "packed/only")
	git("tag", "-a", "-m", "Tag", "tag")
	git("pack-refs", "--all")
	git("commit", "-q", "--allow-empty", "-m", "Two")
	git("branch", "loose/é")
	sdktest.WriteFiles(t, c.CommonDir, map[string]string{"refs/heads/main.lock": "", "refs/heads/.DS_Store": ""})
	inFiles, err := c.branchesInFiles([]string{allBranches})
	sdktest.Must(t, err)
	byGit, err := c.branchesByGit()
	sdktest.Must(t, err)
	sdktest.Equal(t, len(byGit), 3)
	sdktest.Equal(t, fmt.Sprint(inFiles), fmt.Sprint(byGit))

	before, err := c.Read()
	sdktest.Must(t, err)
	git("switch", "-q", "packed/only")
	git("commit", "-q", "--allow-empty", "-m", "Three")
	after, err := c.ReadAgain([]string{Head}, before)
	sdktest.Must(t, err)
	sdktest.Equal(t, fmt.Sprint(Moved([]string{Head}, before, after)), "[refs/heads/packed/only HEAD]")

	git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
	all, err := c.Read()
	sdktest.Must(t, err)
	sdktest.Equal(t, all["refs/heads/alias"], git("rev-parse", "main"))
}

func TestOnlyACommitsOwnParentIsKnown(t *testing.T) {
	c, git := newCheckout(t)
	first := git("rev-parse", "HEAD")
	git("commit", "-q", "--allow-empty", "-m", "Two")
	second := git("rev-parse", "HEAD")
	git("commit", "-q", "--allow-empty", "--amend", "-m", "parent "+second)
	amended := git("rev-parse", "HEAD")
	sdktest.Equal(t, c.isKnownParent(first, amended), true)
	sdktest.Equal(t, c.isKnownParent(second, amended), false)
	sdktest.Equal(t, c.isKnownParent(amended, first), false)
	sdktest.Equal(t, c.isKnownParent(first, ""), false)
}
