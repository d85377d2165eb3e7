package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

func TestListedFoldersAreReadWithoutTheirCredentials(t *testing.T) {
	h := newHost(t, nil)
	home := os.Getenv("HOME")
	h.SetConfig("[files]\nread = ['~']\nhide = ['*.secret']")
	link(t, h, "docs", home+"/notes")
	expect(t, h, files.Read, "", "~/notes/a", "docs/a", "~/lib/credentials/tls.go")
	expect(t, h, files.Write, refused, "~/notes/a", "docs/a")
	expect(t, h, files.Read, refused, "~/.ssh/config", "~/.config/gh/hosts.yml", "~/.cargo/credentials.toml",
		"~/app/.env.local", "~/app/.git/config", "~/a.secret", h.Session().StateDir+"/x", "~/../other")
	equalProblems := func(config string, want int) { sdktest.Equal(t, len(h.SetConfig(config)), want) }
	equalProblems("[files]\nread = ['relative']", 1)
	equalProblems("[files]\nread = ['dependencies', '/opt']", 0)
}

func TestTheProjectHasNoSayInWhatDependenciesAre(t *testing.T) {
	sdktest.Need(t, "go")
	sdktest.Need(t, "python3")
	private, cargo := sdktest.TempDir(t), sdktest.TempDir(t)
	planted := "#!/bin/sh\necho " + private
	h := newHost(t, map[string]string{"bin/go": planted, "bin/python3": planted, "go.mod": "module m\ngo 1.999"})
	sdktest.WriteFiles(t, cargo, map[string]string{"registry/src/lib.rs": ""})
	for _, program := range []string{"go", "python3"} {
		sdktest.Must(t, os.Chmod(h.Root()+"/bin/"+program, 0o755))
	}
	link(t, h, "modules", private)
	t.Setenv("PATH", h.Root()+"/bin:"+os.Getenv("PATH"))
	t.Setenv("VIRTUAL_ENV", h.Root())
	t.Setenv("GOMODCACHE", h.Root()+"/modules")
	t.Setenv("CARGO_HOME", cargo)
	readable := func() []string { return files.NewScope(t.Context(), h.Session()).ReadableFolders() }

	has := func(file string) bool {
		return slices.ContainsFunc(readable(), func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, file))
			return err == nil
		})
	}
	sdktest.Equal(t, fmt.Sprint(has("src/fmt/print.go"), has("json/decoder.py"), has("src/lib.rs")), "true true true")
	sdktest.Equal(t, slices.Contains(readable(), private), false)
	h.SetConfig("[files]\nread = []")
	sdktest.Equal(t, len(readable()), 0)
}

func TestWhatIsHiddenStaysHiddenInAWorktree(t *testing.T) {
	h := newHost(t, map[string]string{"app/secrets/a": "", "app/keys/b": "", "app/plain": ""})
	main := h.Root()
	h.SetConfig(fmt.Sprintf("[files]\nhide = ['%s/app/secrets', '/keys']", main))
	repo, _ := roots.FindCheckout(main)
	beside := sdktest.TempDir(t) + "/beside"
	for _, worktree := range []string{main + "/app/.worktrees/inside", beside} {
		sdktest.Git(t, main, "worktree", "add", "-q", worktree)
		sdktest.Must(t, claims.Open(h.Session(), repo).Take(t.Context(), claims.Worktree(worktree)))
		h.Wire.Root = main + "/app"
		expect(t, h, files.Read, refused, worktree+"/app/secrets/a", worktree+"/app/keys/b")
		expect(t, h, files.Read, "", worktree+"/app/plain")
	}
	h.Wire.Root = beside
	expect(t, h, files.Read, refused, "app/secrets/a")
}

func TestClientsSettingsAreProtected(t *testing.T) {
	expect(t, newHost(t, nil), files.Write, refused, strings.Fields(`.claude/settings.json .claude/settings.local.json
		.claude/settings.team.json .mcp.json .codex/config.toml .gemini/settings.json .cursor/mcp.json .cursor/hooks.json
		.vscode/mcp.json .github/agents/lds.agent.md .zed/settings.json`)...)
}

// FuzzResolve requires that an allowed path is where the OS would take the name,
// and is inside the root, outside .git, not hidden and, for a write, not protected.
func FuzzResolve(f *testing.F) {
	for _, name := range []string{"d/up/d/f", "out/../x", "loop", "git/config", "d/../key.pem", "alias", "./d//.Git"} {
		f.Add(name, true)
	}
	h := sdktest.New(f, sdk.Plugin{Name: "test", Config: files.Config()})
	root := h.Root()
	sdktest.InitRepo(f, root, map[string]string{"d/f": "", "key.pem": "", "justfile": ""})
	h.SetConfig("[files]\nhide = ['*.pem']")
	for name, target := range map[string]string{
		"d/up": "..", "out": sdktest.TempDir(f), "loop": "loop", "git": ".git", "alias": "justfile", "key": "key.pem",
	} {
		sdktest.Must(f, os.Symlink(target, filepath.Join(root, name)))
	}
	f.Fuzz(func(t *testing.T, name string, writes bool) {
		use := files.Read
		if writes {
			use = files.Write
		}
		p, err := files.NewScope(t.Context(), h.Session()).Resolve(name, use)
		if err != nil {
			sdktest.Contains(t, refused+" "+sdk.CodeInvalidArgument, code(err))
			return
		}
		lower := strings.ToLower(p.Abs()) + "/"
		if !roots.Within(root, p.Abs()) || roots.Real(p.Abs()) != p.Abs() || strings.Contains(lower, "/.git/") ||
			strings.Contains(lower, ".pem/") || writes && strings.Contains(lower, "/justfile/") {
			t.Fatalf("%q was allowed as %s", name, p.Abs())
		}
		if byOS, err := filepath.EvalSymlinks(root + "/" + name); err == nil && !filepath.IsAbs(name) {
			sdktest.Equal(t, p.Abs(), byOS)
		}
	})
}
