package roots_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAGrantCoversItsTwinsInWorktrees(t *testing.T) {
	sdktest.ScratchHome(t)
	base := sdktest.TempDir(t)
	main := filepath.Join(base, "main")
	sdktest.InitRepo(t, main, map[string]string{"app/file": "", "apple/file": ""})
	sdktest.Git(t, main, "worktree", "add", "-q", "../linked")
	pointer := sdktest.ReadFile(t, base, "linked/.git")
	sdktest.WriteFiles(t, base, map[string]string{"forged/.git": pointer, "forged/app/file": ""})

	s := &sdk.Session{AllowedRoots: []string{filepath.Join(main, "app")}}
	for dir, want := range map[string]bool{
		"main/app": true, "linked/app": true, "main": false, "main/apple": false, "linked": false, "forged/app": false,
	} {
		if _, err := roots.Resolve(s, filepath.Join(base, dir)); (err == nil) != want {
			t.Errorf("%s: %v", dir, err)
		}
	}

	linked, _ := roots.FindCheckout(filepath.Join(base, "linked/not/made/yet"))
	all := linked.All()
	if !linked.Linked() || linked.Branch() != "linked" || len(all) != 2 || all[0].Path != main || all[1] != linked {
		t.Errorf("got %+v among %+v", linked, all)
	}
}

func TestReservedPaths(t *testing.T) {
	s := &sdk.Session{ReservedDirs: []string{"/p/state"}, Settings: sdk.Settings{HostPath: "/p/bin/lds"}}
	for path, want := range map[string]bool{
		"/p/STATE/x": true, "/p/states": false, "/p/bin/lds": true, "/p/bin/lds-plugin-new": true, "/p/bin/other": false,
	} {
		if roots.Reserved(s, path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
	if !roots.HoldsReserved(s, "/p/bin") || roots.HoldsReserved(s, "/p/src") {
		t.Error("HoldsReserved is wrong")
	}
}

func TestBranchInAReftableRepository(t *testing.T) {
	newGit, err := filepath.EvalSymlinks(sdktest.Need(t, "git-2.56.0"))
	sdktest.Must(t, err)
	t.Setenv("PATH", filepath.Dir(newGit)+string(os.PathListSeparator)+os.Getenv("PATH"))
	sdktest.ScratchHome(t)
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	base := sdktest.TempDir(t)
	main := filepath.Join(base, "main")
	sdktest.InitRepo(t, main, map[string]string{"file": ""})
	sdktest.Contains(t, sdktest.ReadFile(t, main, ".git/HEAD"), ".invalid")
	sdktest.Git(t, main, "worktree", "add", "-q", "-b", "fix/login", "../linked")
	sdktest.Git(t, main, "worktree", "add", "-q", "--detach", "../detached")

	for dir, want := range map[string]string{"main": "main", "linked": "fix/login", "detached": ""} {
		checkout, _ := roots.FindCheckout(filepath.Join(base, dir))
		sdktest.Equal(t, checkout.Branch(), want)
	}
}

func TestOnlyTheLaunchRootsWorktreesAreRootsInADotFolder(t *testing.T) {
	home := sdktest.ScratchHome(t)
	base := sdktest.TempDir(t)
	for _, name := range []string{"launched", "other"} {
		sdktest.InitRepo(t, filepath.Join(base, name), map[string]string{"file": ""})
		sdktest.Git(t, filepath.Join(base, name), "worktree", "add", "-q", filepath.Join(home, ".local", name))
	}
	s := &sdk.Session{LaunchRoot: filepath.Join(base, "launched")}
	for name, want := range map[string]bool{"launched": true, "other": false} {
		if _, err := roots.Resolve(s, filepath.Join(home, ".local", name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRealResolvesAsMuchAsExists(t *testing.T) {
	base := sdktest.TempDir(t)
	sdktest.WriteFiles(t, base, map[string]string{"dir/file": ""})
	for link, target := range map[string]string{"link": "dir", "dir/up": "..", "dangling": "gone", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(base, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"dir/file": "dir/file", "dir/new/new": "dir/new/new", "dir/file/new": "dir/file/new",
		"link": "dir", "link/file": "dir/file", "link/new/new": "dir/new/new", "dir/up/link/up/new": "new",
		"dangling": "dangling", "dangling/new": "dangling/new", "loop/new": "loop/new", "new/link": "new/link",
	} {
		sdktest.Equal(t, roots.Real(filepath.Join(base, path)), filepath.Join(base, want))
	}
}
