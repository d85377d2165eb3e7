package claims_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

// twoAgents returns two agents on a repository, and a worktree that neither has claimed.
func twoAgents(t *testing.T) (first, second *sdktest.Host, worktree string) {
	first = sdktest.New(t, sdk.Plugin{Name: "test"})
	sdktest.InitRepo(t, first.Root(), nil)
	worktree = filepath.Join(sdktest.TempDir(t), "work")
	sdktest.Git(t, first.Root(), "worktree", "add", "-q", worktree)
	return first, first.Another(), worktree
}

func registry(h *sdktest.Host) *claims.Registry {
	checkout, _ := roots.FindCheckout(h.Root())
	return claims.Open(h.Session(), checkout)
}

func wantCode(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil && want != "" || err != nil && sdk.AsError(err).Code != want {
		t.Errorf("want the code %q, got %v", want, err)
	}
}

func TestAClaimBindsWhileItsOwnerLives(t *testing.T) {
	first, second, worktree := twoAgents(t)
	item, spare, file := claims.Worktree(worktree), claims.Branch("spare"), filepath.Join(worktree, "new/file")
	wantCode(t, claims.CheckWrite(first.Session(), file), sdk.CodeNotOwned)
	wantCode(t, registry(first).Take(t.Context(), item), "")
	wantCode(t, claims.CheckWrite(first.Session(), file), "")

	wantCode(t, claims.CheckWrite(second.Session(), file), sdk.CodeNotOwned)
	wantCode(t, registry(second).Drop(t.Context(), item), sdk.CodeNotOwned)
	wantCode(t, registry(second).Take(t.Context(), spare, item), sdk.CodeNotOwned)
	if claim, _ := registry(second).Look(spare); claim.Standing != claims.Free {
		t.Errorf("a refused Take left %+v", claim)
	}

	first.Stop()
	wantCode(t, registry(second).Take(t.Context(), item), "")
	wantCode(t, claims.CheckWrite(second.Session(), file), "")
}

func TestAResidentSharesAndOccupies(t *testing.T) {
	first, second, worktree := twoAgents(t)
	item := claims.Worktree(worktree)
	wantCode(t, registry(first).Take(t.Context(), item), "")
	wantCode(t, registry(second).Join(t.Context(), item), "")
	for _, h := range []*sdktest.Host{first, second} {
		if claim, _ := registry(h).Look(item); claim.Standing != claims.Mine || !claim.Occupied {
			t.Errorf("got %+v", claim)
		}
	}
	second.Stop()
	if claim, _ := registry(first).Look(item); claim.Occupied {
		t.Errorf("got %+v", claim)
	}
}

func TestWorkingDirsStayInTheRepository(t *testing.T) {
	first, _, worktree := twoAgents(t)
	for dir, want := range map[string]string{
		"": "", worktree: "", "work": "",
		"..": sdk.CodePathNotAllowed, ".git": sdk.CodePathNotAllowed, "absent": sdk.CodeNotFound,
	} {
		_, err := claims.ReadDir(first.Session(), dir)
		wantCode(t, err, want)
	}
	_, err := claims.WriteDir(first.Session(), worktree)
	wantCode(t, err, sdk.CodeNotOwned)
}

func TestAWorktreesNameOutlastsAFolderOfThatName(t *testing.T) {
	first, second, worktree := twoAgents(t)
	wantCode(t, registry(first).Take(t.Context(), claims.Worktree(worktree)), "")
	root := first.Session().Root
	resolves := func(h *sdktest.Host, name, want string) {
		t.Helper()
		dir, err := claims.ReadDir(h.Session(), name)
		sdktest.Must(t, err)
		sdktest.Equal(t, dir, want)
	}
	sdktest.WriteFiles(t, root, map[string]string{"work": ""})
	resolves(second, "work", worktree)

	sdktest.Must(t, os.Remove(root+"/work"))
	sdktest.WriteFiles(t, root, map[string]string{"work/file": ""})
	resolves(first, "work", worktree)
	resolves(first, "./work", root+"/work")
	resolves(second, "work", root+"/work")
}
