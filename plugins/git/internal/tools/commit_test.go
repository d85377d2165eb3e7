package tools

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestCommitAll(t *testing.T) {
	f := setup(t)
	f.commit("More", files{"dir/x": "x"})
	f.git("config", "commit.cleanup", "strip")
	f.remove("b.txt")
	f.remove("dir")
	f.write(files{"a.txt": "new\n", "-n é": "1", "b.txt/inner": "2", "dir": "3", ":(top)odd": "4"})
	sdktest.InitRepo(t, filepath.Join(f.dir, "nested"), files{"x": ""})
	result := get[commitResult](f, "git_commit", args{"message": "--amend\n\n#12 stays"})
	f.wantCommitted("-n é", ":(top)odd", "a.txt", "b.txt", "b.txt/inner", "dir", "dir/x")
	equal(
		t,
		result,
		commitResult{
			SHA:           f.git("rev-parse", "HEAD"),
			ShortSHA:      result.SHA[:7],
			Message:       "--amend\n\n#12 stays",
			FilesChanged:  7,
			NestedSkipped: []string{"nested/"},
		},
	)
	f.Fail("git_commit", args{"message": "Again"}, "nothing_to_commit")
	f.Fail("git_commit", args{"message": " \n"}, "invalid_argument")
}

func TestCommitPaths(t *testing.T) {
	f := setup(t)
	f.write(files{"[id].tsx": "1", "i.tsx": "2", "ignored.log": "", ".git/info/exclude": "*.log\n"})
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "m", "paths": []string{"i.tsx", "typo"}}, "not_found").Text,
		`["typo"]`)
	f.Fail("git_commit", args{"message": "m", "paths": "ignored.log"}, "invalid_argument")
	f.Fail("git_commit", args{"message": "m", "paths": "../x"}, "path_not_allowed")
	f.OK("git_commit", args{"message": "m", "paths": "[id].tsx"})
	f.wantCommitted("[id].tsx")
	f.remove("[id].tsx")
	f.OK("git_commit", args{"message": "m", "paths": "[id].tsx"})
	f.wantCommitted("[id].tsx")
	f.git("mv", "a.txt", "c.txt")
	f.OK("git_commit", args{"message": "m", "paths": []string{"a.txt", "c.txt"}})
	f.wantStatus("?? i.tsx")
}

func TestOtherStagedFilesKeepTheirState(t *testing.T) {
	f := setup(t)
	f.write(files{"a.txt": "staged\n"})
	f.git("add", "a.txt")
	f.write(files{"a.txt": "staged\nunstaged\n", "new": "n"})
	f.remove("b.txt")
	call := args{"message": "m", "paths": []string{"new", "b.txt"}}
	sdktest.Contains(t, f.Fail("git_commit", call, "other_staged").Text, "commit aborted", "a.txt")

	call["other_staged"] = "restage"
	f.write(files{".git/hooks/pre-commit": "#!/bin/sh\necho lint failed; exit 1\n"})
	sdktest.Contains(t, f.Fail("git_commit", call, "git_failed").Text, "lint failed")
	f.wantStatus("MM a.txt", " D b.txt", "?? new")

	f.remove(".git/hooks/pre-commit")
	f.OK("git_commit", call)
	f.wantCommitted("b.txt", "new")
	f.wantStatus("MM a.txt")
	equal(t, f.git("show", ":a.txt"), "staged")
}

func TestDotfileGuard(t *testing.T) {
	f := setup(t)
	f.commit("Dot", files{".tracked": "1"})
	f.write(files{
		".tracked": "2", ".gitignore": ".cache\n", ".gitattributes": "", ".editorconfig": "", ".github/ci.yml": "",
		".github/.env": "", "dir/.env": "", "dir/ok": "", ".cache": "",
	})
	for _, paths := range [][]string{{"dir/.env"}, {"*.env"}, {".cache"}} {
		sdktest.Contains(t, f.Fail("git_commit", args{"message": "m", "paths": paths}, "nothing_to_commit").Text, "force_dot")
	}
	result := get[commitResult](f, "git_commit", args{"message": "m", "paths": []string{"dir", ".cache"}})
	f.wantCommitted("dir/ok")
	equal(t, result.Skipped, []string{".cache", "dir/.env"})

	result = get[commitResult](f, "git_commit", args{"message": "m"})
	f.wantCommitted(".editorconfig", ".gitattributes", ".github/ci.yml", ".gitignore", ".tracked")
	equal(
		t,
		result.Warnings,
		[]dotfileWarning{
			{Path: ".tracked", Tracked: true},
			{Path: ".github/.env", Hint: forceDotHint},
			{Path: "dir/.env", Hint: forceDotHint},
		},
	)
	sdktest.Contains(t, result.Hint, "force_dot")

	equal(t, get[commitResult](f, "git_commit", args{"message": "m", "force_dot": true}).dotfileGuard, dotfileGuard{})
	f.wantCommitted(".github/.env", "dir/.env")
}

func TestHooksAndSigningRun(t *testing.T) {
	f := setup(t)
	f.write(files{
		"a.txt":                 "new",
		".git/hooks/commit-msg": "#!/bin/sh\nprintf '\\nChecked: yes\\n' >> \"$1\"\n",
		".git/sign": "#!/bin/sh\ncat >/dev/null\n" +
			"printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho made-up-signature\n",
	})
	f.git("config", "commit.gpgSign", "true")
	f.git("config", "gpg.program", filepath.Join(f.dir, ".git/sign"))
	equal(t, get[commitResult](f, "git_commit", args{"message": "m"}).Message, "m\n\nChecked: yes")
	sdktest.Contains(t, f.git("cat-file", "commit", "HEAD"), "gpgsig made-up-signature")
}

func TestCancelledCommitLeavesNothingBehind(t *testing.T) {
	f := setup(t)
	f.write(files{"new": "", ".git/hooks/pre-commit": "#!/bin/sh\ntouch .git/started\nsleep 600\n"})
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	calls.Go(func() { equal(t, f.CallContext(ctx, "git_commit", args{"message": "m"}).Code, "cancelled") })
	sdktest.Eventually(t, "the hook", func() bool { return exists(f.dir, ".git/started") })
	f.OK("git_status", nil)
	cancel()
	calls.Wait()
	f.wantStatus("?? new")
	f.remove(".git/hooks/pre-commit")
	f.OK("git_commit", args{"message": "m"})
}

func TestRootInsideACheckout(t *testing.T) {
	f := setup(t)
	f.write(files{"a.txt": "outside", "app/x": "inside"})
	f.Wire.Root = filepath.Join(f.dir, "app")
	f.OK("git_commit", args{"message": "m"})
	f.wantCommitted("app/x")
	f.Fail("git_restore", args{"paths": "a.txt"}, "path_not_allowed")
	f.worktree("w")
	f.wantStatus(" M a.txt")
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}
