package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// added is worktree for a test that needs the result too.
func (f fixture) added(name string) (fixture, worktreeAddResult) {
	f.t.Helper()
	result := sdktest.Get[worktreeAddResult](f.Host, "git_worktree_add", args{"name": name, "branch": name})
	return fixture{f.Host, f.t, result.Path}, result
}

func (f fixture) link(target, path string) {
	f.t.Helper()
	sdktest.Must(f.t, os.Symlink(target, filepath.Join(f.dir, path)))
}

func (f fixture) makeExecutable(path string) {
	f.t.Helper()
	sdktest.Must(f.t, os.Chmod(filepath.Join(f.dir, path), 0o755))
}

func TestWorktreeGetsIncludedFiles(t *testing.T) {
	f := setup(t)
	f.commit("Ignore", files{
		".gitignore":       ".env\nnode_modules/\nbuild/\n.venv\n.claude/\n",
		".worktreeinclude": "\ufeff.env\r\n# a comment\r\nnode_modules/\r\n.venv/\r\nnotes.txt\r\na.txt\r\n",
	})
	outside := sdktest.TempDir(t)
	f.write(files{
		".env": "secret", "pkg/.env": "inner", "node_modules/x/cli.js": "x", "build/out": "", "notes.txt": "",
		"a.txt": "edited", ".claude/settings.local.json": "{}", ".claude/other": "", ".zed/settings.json": "",
		".venv/pyvenv.cfg": "", ".venv/bin/pytest": "#!" + f.dir + "/.venv/bin/python\n" + f.dir + "-other/x",
		".venv/lib/python3/site-packages/app.pth": f.dir + "\n",
	})
	f.makeExecutable("node_modules/x/cli.js")
	f.link("x/cli.js", "node_modules/relative")
	f.link(filepath.Join(f.dir, "pkg"), "node_modules/absolute")
	f.link(outside, "node_modules/outside")
	f.git("init", "-q", "node_modules/clone")
	f.worktree("earlier")

	w, result := f.added("w")
	equal(t, result.Copied, 10)
	equal(t, result.Notes, []string{
		`These lines of .worktreeinclude match no ignored file of the main checkout: "notes.txt", "a.txt".`,
		"Repositories are not copied: node_modules/clone/.",
	})
	w.wantStatus()
	equal(t, []string{w.read(".env"), w.read("pkg/.env"), w.read("a.txt")}, []string{"secret", "inner", "a\n"})
	equal(t, w.read(".claude/settings.local.json"), "{}")
	equal(t, w.read(".venv/bin/pytest"), "#!"+w.dir+"/.venv/bin/python\n"+f.dir+"-other/x")
	equal(t, w.read(".venv/lib/python3/site-packages/app.pth"), w.dir+"\n")
	for link, want := range map[string]string{
		"relative": w.dir + "/node_modules/x/cli.js", "absolute": w.dir + "/pkg", "outside": outside,
	} {
		got, err := filepath.EvalSymlinks(filepath.Join(w.dir, "node_modules", link))
		sdktest.Must(t, err)
		equal(t, got, want)
	}
	info, err := os.Stat(filepath.Join(w.dir, "node_modules/x/cli.js"))
	sdktest.Must(t, err)
	equal(t, info.Mode().Perm(), 0o755)
	w.write(files{".env": "changed"})
	equal(t, f.read(".env"), "secret")
	equal(t, get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": "w"}).Saved, nil)
}

func TestCopiesExposeNothing(t *testing.T) {
	f := setup(t)
	f.git("branch", "old")
	f.commit("Ignore", files{".gitignore": "*.key\n", ".worktreeinclude": "*.key", "public/x": ""})
	f.git("switch", "-q", "-c", "linked")
	f.link("public", "secrets")
	f.commit("A link", nil)
	f.git("switch", "-q", "main")
	f.write(files{"secrets/a.key": ""})

	w, result := f.added("linked")
	equal(t, exists(w.dir, "public/a.key"), false)
	sdktest.Contains(t, strings.Join(result.Notes, "\n"), "Could not be copied: secrets/a.key")
	w, result = f.added("old")
	w.wantStatus()
	sdktest.Contains(t, strings.Join(result.Notes, "\n"), "does not ignore them: secrets/a.key")
}

// husky installs a failing pre-commit hook as husky 9 lays it out.
func (f fixture) husky() {
	f.commit("Hooks", files{".husky/pre-commit": "echo the hook says no; exit 1"})
	f.write(files{
		".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\n. \"$(dirname \"$0\")/h\"",
		".husky/_/h": `sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"`,
	})
	f.makeExecutable(".husky/_/pre-commit")
	f.git("config", "core.hooksPath", ".husky/_")
}

func TestHooksRunInAWorktree(t *testing.T) {
	f := setup(t)
	f.husky()
	w := f.worktree("w")
	w.write(files{"a.txt": "changed"})
	sdktest.Contains(t, f.Fail("git_commit", args{"working_dir": "w", "message": "m"}, "git_failed").Text, "hook says no")

	f.write(files{"hooks/pre-push": ""})
	f.git("config", "core.hooksPath", "hooks")
	_, result := f.added("x")
	sdktest.Contains(t, strings.Join(result.Notes, "\n"), "do not run here: hooks/pre-push")
}

func TestSetupOfAWorktree(t *testing.T) {
	f := setup(t)
	f.commit("Setup", files{checksFile: "setup", ".gitignore": "node_modules"})
	f.write(files{"node_modules/x": ""})
	f.SetProfile(sdk.ProfileCode)
	add := func(name string) string { return f.OK("git_worktree_add", args{"name": name, "branch": name}).Text }

	f.stubScript("test", "true")
	sdktest.Contains(
		t,
		add("absent"),
		"setup did not run: the test has no script",
		"lacks the main checkout's node_modules",
	)
	f.stubScript("setup", "echo no network; exit 1")
	sdktest.Contains(t, add("failed"), "setup failed", "no network")
	f.stubScript("setup", "mkdir node_modules")
	sdktest.Equal(t, strings.HasSuffix(add("passed"), "/passed [passed]\nsetup passed"), true)
	f.stubScript("setup", "slow=yes")
	sdktest.Contains(t, add("slow"), "still running")
}

func TestCodeProfileKeepsWorktreesOutOfTheProject(t *testing.T) {
	f := setup(t)
	verdict := func() sdk.Status { return Plugin().Inspect(t.Context(), f.Session()).Checks[0].Status }
	equal(t, verdict(), sdk.StatusOK)
	f.commit("JavaScript", files{"package.json": "{}"})
	equal(t, verdict(), sdk.StatusWarn)

	f.SetProfile(sdk.ProfileCode)
	path, _, _ := strings.Cut(f.OK("git_worktree_add", args{"name": "w", "branch": "w"}).Text, " [")
	sdktest.Contains(t, path, "/.local/share/lds/worktrees/"+filepath.Base(f.dir)+"-")
	equal(t, verdict(), sdk.StatusOK)
	fixture{f.Host, t, path}.commit("Work", files{"c.txt": ""})
	sdktest.Contains(t, f.OK("git_worktree_list", nil).Text, " [w] yours\n")
	sdktest.Contains(t, f.OK("git_land", args{"working_dir": "w", "cleanup": true}).Text, "Landed w on main", "Removed")
	equal(t, exists(f.dir, ".worktrees"), false)

}

func TestSubmodulesOfAWorktree(t *testing.T) {
	for _, version := range []string{"git-2.34.1", "git-2.56.0"} {
		t.Run(version, func(t *testing.T) {
			useGit(t, version)
			f := checked(t, "test -f dep/l.c -a -f dep/inner/l.c")
			dep := f.submodule("dep")
			dep.submodule("inner")
			f.commit("A commit that only the local copy has", nil)
			origin := dep.git("remote", "get-url", "origin")
			sdktest.Must(t, os.RemoveAll(origin))

			w, result := f.added("w")
			equal(t, result.Notes, nil)
			w.wantStatus()
			own := fixture{f.Host, t, filepath.Join(w.dir, "dep")}
			equal(t, []string{own.read("inner/l.c"), own.git("remote", "get-url", "origin")}, []string{"l\n", origin})
			for range 2 {
				w.git("commit", "-q", "--allow-empty", "-m", "Work")
				get[landResult](w, "git_land", args{})
			}

			own.write(files{"inner/l.c": "edited"})
			f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "in_use")
			own.git("-C", "inner", "stash", "-q")
			w.wantStatus()
			f.Fail("git_worktree_remove", args{"name": "w"}, "in_use")
			own.git("-C", "inner", "stash", "drop", "-q")
			f.OK("git_worktree_remove", args{"name": "w"})
			f.wantStatus()

			f.git("submodule", "deinit", "-q", "-f", "dep")
			_, result = f.added("x")
			sdktest.Contains(t, strings.Join(result.Notes, "\n"), "The submodule dep is not checked out")
		})
	}
}

func TestRemovalKeepsWhatGitCannotSave(t *testing.T) {
	f := setup(t)
	f.submodule("dep")
	f.git("submodule", "deinit", "-q", "-f", "dep")
	f.commit("Ignore", files{".gitignore": "vendor\n"})
	for name, fill := range map[string]func(w fixture) (kept string){
		"repository": func(w fixture) string {
			sdktest.InitRepo(t, filepath.Join(w.dir, "vendor/deep/lib"), files{"work": ""})
			return "vendor/deep/lib/.git/HEAD"
		},
		"bare": func(w fixture) string {
			w.git("init", "-q", "--bare", "vendor/lib.git")
			return "vendor/lib.git/HEAD"
		},
		"submodule": func(w fixture) string {
			w.write(files{"dep/notes": ""})
			return "dep/notes"
		},
	} {
		w := f.worktree(name)
		path := fill(w)
		w.wantStatus()
		f.Fail("git_worktree_remove", args{"name": name}, "in_use")
		equal(t, exists(w.dir, path), true)
		kept := get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": name, "force": true}).Kept
		equal(t, []bool{exists(w.dir, path), exists(kept, path)}, []bool{false, true})
	}
	f.wantStatus()
}

func TestRemovalLeavesAPersonsOperation(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	w.git("bisect", "start")
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "operation_in_progress")
	w.git("bisect", "reset")
	w.git("-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "-q", "-i", "HEAD^")
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "operation_in_progress")
	w.git("rebase", "--continue")
	f.OK("git_worktree_remove", args{"name": "w"})
}

func TestRemovalSeesEditsThatStatusHides(t *testing.T) {
	f := setup(t)
	f.git("config", "filter.strip.clean", "head -1")
	f.commit("A filter", files{".gitattributes": "b.txt filter=strip"})
	for _, flag := range []string{"--assume-unchanged", "--skip-worktree"} {
		w := f.worktree("w")
		w.git("update-index", flag, "a.txt")
		w.write(files{"a.txt": "a local edit", "b.txt": "b\nstripped"})
		w.git("add", "b.txt")
		w.wantStatus()
		saved := get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": "w"}).Saved
		equal(t, f.git("show", saved.Ref+":a.txt", saved.Ref+":b.txt"), "a local editb\nstripped")
	}
}

func TestFailedAddLeavesNothingOrSaysWhat(t *testing.T) {
	f := setup(t)
	f.commit("Filtered", files{".gitattributes": "b.txt filter=broken"})
	f.git("branch", "existing")
	f.breakFilter()
	for _, branch := range []string{"new", "existing"} {
		f.Fail("git_worktree_add", args{"name": "w", "branch": branch}, "git_failed")
	}
	equal(t, f.git("branch", "--format=%(refname:short)"), "existing\nmain")
	equal(t, exists(f.dir, ".worktrees/w"), false)

	f.git("config", "--remove-section", "filter.broken")
	f.write(files{".git/hooks/post-checkout": "#!/bin/sh\nexit 1"})
	f.makeExecutable(".git/hooks/post-checkout")
	other := f.another()
	sdktest.Contains(t, other.Fail("git_worktree_add", args{"name": "w", "branch": "new"}, "git_failed").Text, "stay")
	other.OK("git_worktree_remove", args{"name": "w"})
}

func TestHooksRunInAWorktreeThatAPersonMade(t *testing.T) {
	f := setup(t)
	f.husky()
	w := fixture{f.Host, t, filepath.Join(sdktest.TempDir(t), "theirs")}
	f.git("worktree", "add", "-q", w.dir)
	f.Wire.Root = w.dir
	w.write(files{"a.txt": "changed"})
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "m"}, "git_failed").Text, "hook says no")
}

func TestANameThatIsAlsoInTheRoot(t *testing.T) {
	f := setup(t)
	f.commit("Docs", files{"docs/a.md": "", "src/a.c": ""})
	f.Fail("git_worktree_add", args{"name": "src"}, "already_exists")
	f.OK("git_worktree_add", args{"name": "src-work", "branch": "src"})
}

func TestRemovalRefusesWhatGitWould(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	f.git("worktree", "lock", w.dir)
	sdktest.Contains(t, f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "git_failed").Text, "locked")
	f.git("worktree", "unlock", w.dir)

	w.remove(".git")
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "git_failed")
	w.git("init", "-q")
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "git_failed")
	equal(t, w.read("a.txt"), "a\n")
}

func TestRemovalOfTheWorktreeThatHoldsTheRoot(t *testing.T) {
	f := setup(t)
	t.Setenv("LDS_WORKTREES_DIR", sdktest.TempDir(t))
	w := f.worktree("w")
	f.Wire.Root = w.dir
	f.OK("git_worktree_remove", args{"name": w.dir})
	equal(t, strings.Count(f.git("worktree", "list"), "\n"), 0)
}

func TestWorktreeOfARootBelowTheTop(t *testing.T) {
	f := setup(t)
	f.commit("App", files{"apps/web/a.ts": ""})
	f.Wire.Root = filepath.Join(f.dir, "apps/web")
	_, result := f.added("w")
	sdktest.Contains(t, strings.Join(result.Notes, "\n"), "under apps/web/")
}
