package files_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

const refused = sdk.CodePathNotAllowed

func newHost(t *testing.T, content map[string]string) *sdktest.Host {
	h := sdktest.New(t, sdk.Plugin{Name: "test", Config: files.Config()})
	sdktest.InitRepo(t, h.Root(), content)
	return h
}

func link(t *testing.T, h *sdktest.Host, name, target string) {
	t.Helper()
	sdktest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(h.Root(), name)), 0o755))
	sdktest.Must(t, os.Symlink(target, filepath.Join(h.Root(), name)))
}

func code(err error) string {
	if err == nil {
		return ""
	}
	return sdk.AsError(err).Code
}

func expect(t *testing.T, h *sdktest.Host, use files.Use, want string, names ...string) {
	t.Helper()
	scope := files.NewScope(t.Context(), h.Session())
	for _, name := range names {
		if _, err := scope.Resolve(name, use); code(err) != want {
			t.Errorf("%.80q for use %d: got %v, want code %q", name, use, err, want)
		}
	}
}

func rename(t *testing.T, h *sdktest.Host, from, to string) error {
	scope := files.NewScope(t.Context(), h.Session())
	source, err := scope.Resolve(from, files.Entry)
	if err != nil {
		return err
	}
	target, err := scope.Resolve(to, files.Entry)
	if err != nil {
		return err
	}
	return source.Rename(target)
}

func TestPathsStayInTheRoot(t *testing.T) {
	h := newHost(t, map[string]string{"a/b.txt": "b"})
	outside := sdktest.TempDir(t)
	link(t, h, "out", outside)
	link(t, h, "dangling", outside+"/new")
	link(t, h, "meta", ".git")
	link(t, h, "loop", "loop")
	link(t, h, "inside", h.Root()+"/a")
	sdktest.Must(t, os.Symlink(h.Root(), outside+"/alias"))
	for _, use := range []files.Use{files.Read, files.Write} {
		expect(t, h, use, refused, "..", "missing/../../x", "out/x", "dangling", outside, h.Root()+"x", "~/x", "loop",
			".git/config", "a/.GIT/x", "meta/config", ".git/../a/b.txt")
		expect(t, h, use, "", "a/b.txt", "a//./b.txt", "new/deep/c", "inside/b.txt", h.Root()+"/a", outside+"/alias/a",
			".gitignore")
		expect(t, h, use, sdk.CodeInvalidArgument, "a\x00b", strings.Repeat("a/", 3000))
	}
	expect(t, h, files.Entry, "", "out", "dangling", "loop")
	h.Wire.ReservedDirs = append(h.Wire.ReservedDirs, h.Root()+"/a")
	expect(t, h, files.Write, refused, "a/b.txt", "inside/new")
}

func TestAFolderSwappedForALinkIsNotFollowed(t *testing.T) {
	h := newHost(t, map[string]string{"a/config": "mine"})
	p, err := files.NewScope(t.Context(), h.Session()).Resolve("a/config", files.Write)
	sdktest.Must(t, err)
	sdktest.Must(t, os.RemoveAll(h.Root()+"/a"))
	link(t, h, "a", ".git")
	if _, err := p.ReadAll(1000); code(err) != refused {
		t.Errorf("read: %v", err)
	}
	if err := p.Write(strings.NewReader("x"), 0); code(err) != refused {
		t.Errorf("write: %v", err)
	}
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	h := newHost(t, map[string]string{"run": "#!old"})
	link(t, h, "alias", "run")
	p, err := files.WriteFile(t.Context(), h.Session(), "alias", []byte("new"))
	sdktest.Must(t, err)
	info, err := os.Stat(h.Root() + "/run")
	sdktest.Must(t, err)
	target, _ := os.Readlink(h.Root() + "/alias")
	if p.String() != "run" || info.Mode()&0o100 == 0 || target != "run" || sdktest.ReadFile(t, p.Abs()) != "new" {
		t.Errorf("wrote %s with mode %s; the link leads to %q", p, info.Mode(), target)
	}
}

func TestReadFileNamesTheCause(t *testing.T) {
	h := newHost(t, map[string]string{"d/five": "12345"})
	sdktest.Must(t, syscall.Mkfifo(h.Root()+"/pipe", 0o600))
	for name, want := range map[string]string{
		"d/five": "too large", "d": "folder", "pipe": "FIFO", "none": "not found", "d/five/x": "is a file",
	} {
		if _, err := files.ReadFile(t.Context(), h.Session(), name, 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestStrictModeProtects(t *testing.T) {
	h := newHost(t, map[string]string{
		"later.cfg": "[include]\npath = deeper.cfg\n", "pkg/justfile": "", "draft/settings.json": "", "plain": "",
	})
	sdktest.Git(t, h.Root(), "config", "include.path", "../shared.cfg")
	sdktest.Git(t, h.Root(), "config", "includeIf.onbranch:other.path", "../later.cfg")
	sdktest.Git(t, h.Root(), "config", "core.hooksPath", "tools/hooks")
	link(t, h, "alias", "pkg/justfile")
	link(t, h, "svc/.env", "../hop")
	link(t, h, "hop", "vars.txt")
	link(t, h, ".cursor", "editor")
	link(t, h, "shortcut", "draft")
	link(t, h, ".git/hooks/pre-push", "../../check.sh")
	protected := []string{
		"Justfile",
		"x/y.JUST",
		".safe-dev.toml",
		".mcp.json",
		"a/.claude/settings.json",
		".envrc",
		"alias",
		"vars.txt",
		"editor/mcp.json",
		"shared.cfg",
		"later.cfg",
		"deeper.cfg",
		"tools/hooks/pre-commit",
		"check.sh",
	}
	expect(t, h, files.Write, refused, protected...)
	expect(t, h, files.Entry, refused, "hop", ".cursor", "svc/.env")
	expect(t, h, files.Read, "", protected...)
	expect(t, h, files.Write, "", "config.toml", ".env.example", "editor/notes.md", "tools/x", "justfile.md")
	for _, move := range [][2]string{
		{"pkg", "lib"}, {"draft", ".claude"}, {"shortcut", ".claude"}, {"shortcut", "tools"}, {"plain", "justfile"},
	} {
		if err := rename(t, h, move[0], move[1]); code(err) != refused {
			t.Errorf("moving %v: %v", move, err)
		}
	}
	sdktest.Must(t, rename(t, h, "draft", "new/place"))

	protection, err := files.NewScope(t.Context(), h.Session()).Protection(h.Root())
	sdktest.Must(t, err)
	if paths := protection.Paths(); !slices.Contains(paths, h.Root()+"/tools/hooks") ||
		!slices.Contains(paths, h.Root()+"/vars.txt") {
		t.Errorf("Paths() = %v", paths)
	}
	h.SetMode(sdk.Yolo)
	expect(t, h, files.Write, "", protected...)
}

func TestConfig(t *testing.T) {
	h := newHost(t, map[string]string{"keys/a.pem": ""})
	link(t, h, "alias", "keys/a.pem")
	problems := h.SetConfig("trusted_projects = ['" + h.Root() + "']\n" +
		"[files]\nprotect = ['Makefile', '/ci/']\nunprotect = ['.env']\nhide = ['*.pem', 'private/**']")
	if len(problems) > 0 || !files.Trusted(h.Session().Settings, h.Root()) {
		t.Fatalf("problems: %v", problems)
	}
	expect(t, h, files.Write, refused, "config.toml", "sub/makefile", "ci/run.sh", "keys/a.pem")
	expect(t, h, files.Write, "", ".env", "sub/ci/x", "sub/config.toml")
	expect(t, h, files.Read, refused, "keys/A.PEM", "alias", "private", "private/x")
	if err := rename(t, h, "keys", "open"); code(err) != refused {
		t.Errorf("moving a hidden file's folder: %v", err)
	}
	if h.SetConfig(""); files.Trusted(h.Session().Settings, h.Root()) {
		t.Error("the old config still counts")
	}
	expect(t, h, files.Read, "", "private")
	if problems := h.SetConfig("trusted_projects = ['here']\n[files]\nhide = ['[']"); len(problems) != 2 {
		t.Errorf("problems: %v", problems)
	}
}

func TestWorktrees(t *testing.T) {
	h := newHost(t, nil)
	other := h.Another()
	beside, nested := sdktest.TempDir(t)+"/beside", h.Root()+"/.worktrees/nested"
	repo, _ := roots.FindCheckout(h.Root())
	for _, dir := range []string{beside, nested} {
		sdktest.Git(t, h.Root(), "worktree", "add", "-q", dir)
		sdktest.Must(t, claims.Open(h.Session(), repo).Take(t.Context(), claims.Worktree(dir)))
	}
	h.SetConfig("[files]\nhide = ['private/key']")
	expect(t, h, files.Write, "", beside+"/a", nested+"/a")
	expect(t, h, files.Write, refused, beside+"/.git", beside+"/justfile", nested+"/private/key")
	expect(t, other, files.Write, sdk.CodeNotOwned, beside+"/a", nested+"/a")
	expect(t, other, files.Read, refused, beside+"/a")
	expect(t, other, files.Read, "", nested+"/a")
}

func TestWhatAMergeWouldCarryIsProtectedInAWorktree(t *testing.T) {
	h := newHost(t, map[string]string{"team.gitconfig": "", "scripts/check": "", "dotfiles/lds/config.toml": ""})
	sdktest.Git(t, h.Root(), "config", "include.path", "../team.gitconfig")
	link(t, h, ".git/hooks/pre-commit", "../../scripts/check")
	h.Wire.ReservedDirs = append(h.Wire.ReservedDirs, h.Root()+"/dotfiles/lds")
	h.Wire.Settings.HostPath = h.Root() + "/bin/lds"
	worktree := filepath.Join(sdktest.TempDir(t), "work")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", worktree)
	h.Wire.Root = worktree
	expect(t, h, files.Write, refused, "team.gitconfig", "scripts/check", "dotfiles/lds/config.toml", "bin/lds-plugin-new")
	expect(t, h, files.Write, "", "scripts/other", "dotfiles/other", "bin/other")
}
