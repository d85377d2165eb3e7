package tools

import (
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestFilesInASubmodule(t *testing.T) {
	f := setup(t)
	dep := f.submodule("lib/dep")
	dep.write(files{"l.c": "edited\n"})
	for _, call := range []args{
		nil, {"path": "lib/dep"}, {"path": "lib/dep/l.c"}, {"path": "lib/dep/*.c", "staged": false},
	} {
		result := get[diffResult](f, "git_diff", call)
		sdktest.Contains(t, result.Patch, "+++ b/lib/dep/l.c\n", "+edited")
		equal(t, result.Files[len(result.Files)-1].Path, "lib/dep/l.c")
	}
	equal(t, get[blameResult](f, "git_blame", args{"path": "lib/dep/l.c"}).Lines[0].Text, "edited")
	equal(t, *get[showResult](f, "git_show", args{"path": "lib/dep/l.c"}).Content, "l\n")
	equal(t, get[logResult](f, "git_log", args{"paths": "lib/dep/l.c"}).Commits[0].SHA, dep.git("rev-parse", "HEAD"))

	for _, path := range []string{"lib/dep", "lib/dep/l.c"} {
		sdktest.Contains(t, f.Fail("git_restore", args{"paths": path}, "in_submodule").Text, "session_start", dep.dir)
	}
	f.Fail("git_commit", args{"message": "m", "paths": "lib/dep/l.c"}, "in_submodule")
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "m"}, "nothing_to_commit").Text, "lib/dep")

	f.write(files{"a.txt": "edited\n"})
	restored := get[restoreResult](f, "git_restore", args{"paths": "."})
	equal(t, [][]string{restored.Restored, restored.SubmodulesSkipped}, [][]string{{"a.txt"}, {"lib/dep"}})
	reset := get[resetResult](f, "git_reset", args{"mode": "hard", "target": "HEAD"})
	equal(t, reset.SubmodulesSkipped, []string{"lib/dep"})
	equal(t, dep.read("l.c"), "edited\n")
}

func TestPathsFromARootBelowTheTop(t *testing.T) {
	f := setup(t)
	f.commit("Apps", files{
		"apps/web/src/a.ts": "web\n", "apps/web/src/gone.ts": "gone\n", "apps/web/both.ts": "inner\n",
		"apps/api/s.ts": "api\n", "both.ts": "top\n",
	})
	f.remove("apps/web/src/gone.ts")
	f.commit("Delete", nil)
	f.Wire.Root = filepath.Join(f.dir, "apps/web")
	h := f.Host
	f.write(files{"apps/web/src/a.ts": "edited\n"})

	for _, path := range []string{"src/a.ts", "src", "src/*.ts", "apps/web/src/a.ts"} {
		result := sdktest.Get[diffResult](h, "git_diff", args{"path": path})
		equal(t, []string{result.Files[0].Path, result.Note}, []string{"apps/web/src/a.ts", ""})
	}
	equal(t, sdktest.Get[blameResult](h, "git_blame", args{"path": "src/a.ts"}).Path, "apps/web/src/a.ts")
	equal(t, *sdktest.Get[showResult](h, "git_show", args{"path": "../api/s.ts"}).Content, "api\n")
	equal(t, len(sdktest.Get[logResult](h, "git_log", args{"paths": "src/gone.ts"}).Commits), 2)

	both := sdktest.Get[blameResult](h, "git_blame", args{"path": "both.ts"})
	equal(t, both.Lines[0].Text, "top")
	sdktest.Contains(t, both.Note, "pass apps/web/both.ts")
	h.Fail("git_restore", args{"paths": "both.ts"}, sdk.CodePathNotAllowed)
	h.Fail("git_restore", args{"paths": "../api/s.ts"}, sdk.CodePathNotAllowed)

	equal(t, sdktest.Get[restoreResult](h, "git_restore", args{"paths": "src/a.ts"}).Restored,
		[]string{"apps/web/src/a.ts"})
	f.write(files{"apps/web/src/new.ts": "new", "apps/web/src/later.ts": "later", "both.ts": "edited"})
	h.OK("git_commit", args{"message": "New", "paths": "src/new.ts"})
	f.wantCommitted("apps/web/src/new.ts")
	h.OK("git_commit", args{"message": "Rest", "paths": "."})
	f.wantStatus(" M both.ts")
}
