package tools

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

type (
	args  = sdktest.Args
	files = map[string]string

	sessionReleaseResult = adoptResult
)

// A fixture is an agent, and a checkout that the test changes behind its back.
type fixture struct {
	*sdktest.Host
	t   *testing.T
	dir string
}

// unborn returns an agent in a repository with no commit.
func unborn(t *testing.T) fixture {
	h := sdktest.New(t, Plugin())
	f := fixture{Host: h, t: t, dir: h.Root()}
	f.git("init", "-q", "-b", "main")
	return f
}

// setup returns an agent in a repository whose one commit has a.txt and b.txt.
func setup(t *testing.T) fixture {
	f := unborn(t)
	f.commit("First", files{"a.txt": "a\n", "b.txt": "b\n"})
	return f
}

// another returns a second agent, which has the project's checks too.
func (f fixture) another() fixture {
	other := fixture{f.Another(), f.t, f.dir}
	other.StubChecks(f.checker())
	return other
}

// worktree adds a worktree and a branch of that name, and returns the fixture for it.
func (f fixture) worktree(name string) fixture {
	f.t.Helper()
	return fixture{
		f.Host,
		f.t,
		sdktest.Get[worktreeAddResult](f.Host, "git_worktree_add", args{"name": name, "branch": name}).Path,
	}
}

func (f fixture) git(argv ...string) string {
	f.t.Helper()
	return sdktest.Git(f.t, f.dir, argv...)
}

func (f fixture) write(content files) { sdktest.WriteFiles(f.t, f.dir, content) }

func (f fixture) read(name string) string { return sdktest.ReadFile(f.t, f.dir, name) }

func (f fixture) remove(name string) { sdktest.Must(f.t, os.RemoveAll(filepath.Join(f.dir, name))) }

func (f fixture) commit(message string, content files) string {
	f.t.Helper()
	f.write(content)
	f.git("add", "-A")
	f.git("commit", "-q", "--allow-empty", "-m", message)
	return f.git("rev-parse", "HEAD")
}

// wantStatus compares the lines of git status --porcelain.
func (f fixture) wantStatus(lines ...string) {
	f.t.Helper()
	equal(f.t, f.git("-c", "core.quotePath=false", "status", "--porcelain", "-uall"), strings.Join(lines, "\n"))
}

// wantCommitted compares the paths that HEAD changed.
func (f fixture) wantCommitted(paths ...string) {
	f.t.Helper()
	equal(f.t, f.git("diff-tree", "--root", "-r", "--no-commit-id", "--name-only", "-z", "HEAD"),
		strings.Join(paths, "\x00")+"\x00")
}

// get calls a tool that must succeed, in the fixture's checkout.
func get[T any](f fixture, tool string, a args) T {
	f.t.Helper()
	if f.dir != f.Root() {
		a = maps.Collect(maps.All(a))
		a["working_dir"] = f.dir
	}
	return sdktest.Get[T](f.Host, tool, a)
}

// equal compares values by their JSON, as an agent would see them.
func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	g, _ := sdk.Marshal(got)
	w, _ := sdk.Marshal(want)
	if !bytes.Equal(g, w) {
		t.Errorf("\n got %s\nwant %s", g, w)
	}
}

// try runs a git command that may fail, as one that stops at a conflict does.
func (f fixture) try(argv ...string) error {
	cmd := exec.CommandContext(f.t.Context(), "git", argv...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "GIT_EDITOR=true")
	return cmd.Run()
}

// submodule commits a submodule that has the file l.c, and returns the fixture for its checkout.
func (f fixture) submodule(path string) fixture {
	f.t.Helper()
	origin := sdktest.TempDir(f.t)
	sdktest.InitRepo(f.t, origin, files{"l.c": "l\n"})
	f.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, path)
	f.commit("Add "+path, nil)
	return fixture{f.Host, f.t, filepath.Join(f.dir, path)}
}

// breakFilter makes git fail to write any file that has the attribute filter=broken.
func (f fixture) breakFilter() {
	f.git("config", "filter.broken.clean", "cat")
	f.git("config", "filter.broken.smudge", "false")
	f.git("config", "filter.broken.required", "true")
}

// onEachGit runs a test with the installed git, the oldest that is supported, and the newest on reftables.
func onEachGit(t *testing.T, test func(*testing.T)) {
	t.Run("installed", test)
	t.Run("oldest", func(t *testing.T) {
		useGit(t, "git-2.34.1")
		test(t)
	})
	t.Run("reftable", func(t *testing.T) {
		dir := t.TempDir()
		program, err := filepath.EvalSymlinks(sdktest.Need(t, "git-2.56.0")) // git must be run by the name git
		sdktest.Must(t, err)
		sdktest.WriteFiles(t, dir, files{"git": "#!/bin/sh\nGIT_DEFAULT_REF_FORMAT=reftable exec " + program + ` "$@"`})
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
		test(t)
	})
}

// useGit puts another version of git, such as git-2.34.1, first on PATH.
func useGit(t *testing.T, program string) {
	dir := t.TempDir()
	sdktest.Must(t, os.Symlink(sdktest.Need(t, program), filepath.Join(dir, "git")))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}
