package tools

import (
	"archive/tar"
	"os"
	"testing"

	"github.com/lds/lds/plugins/pack/internal/guard"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestStrictPlaces(t *testing.T) {
	h, _ := project(t, texts{"a": "a"})
	home, elsewhere := os.Getenv("HOME"), sdktest.TempDir(t)+"/deep"
	sdktest.InitRepo(t, home+"/proj", texts{"a": "a"})
	sdktest.WriteFiles(t, elsewhere, texts{"a": "a"})
	shell(t, h.Root(), "git config core.hooksPath tools/hooks; ln -s "+elsewhere+" link")
	h.SetConfig("trusted_projects = ['~/trusted']\n[files]\nhide = ['private']")
	h.OK("pack_create", args{"out": "backups/p.pack"})
	h.Fail("pack_create", args{"root": home + "/proj", "out": home + "/p.pack"}, "approval_needed")
	h.Wire.AllowedRoots = []string{home + "/proj"}
	h.OK("pack_create", args{"root": home + "/proj", "out": home + "/p.pack"})

	h.Fail("pack_create", args{"root": elsewhere, "out": "q.pack"}, sdk.CodePathNotAllowed)
	h.Fail("pack_create", args{"out": "backups/p.pack"}, sdk.CodeAlreadyExists)
	sdktest.Contains(t, h.Fail("pack_create", args{"out": "q.pack", "force": true}, sdk.CodePermissionDenied).Text,
		"lds pack create --force")
	for _, out := range []string{
		"justfile", ".git/q.pack", "link/q.pack", elsewhere + "/q.pack", "~/.ssh/q.pack", "~/.q.pack",
	} {
		h.Fail("pack_create", args{"out": out}, sdk.CodePathNotAllowed)
	}
	h.Fail("pack_restore", args{"archive": "backups/p.pack", "into": "new", "force": true}, sdk.CodePermissionDenied)
	h.Fail("pack_restore", args{"archive": "backups/p.pack", "into": "backups"}, sdk.CodeAlreadyExists)
	for _, into := range []string{
		elsewhere + "/new", "link/new", "~/.ssh", "~/.config/lds", "~/trusted", "sub/.git", ".git/modules",
		".claude", "sub/.vscode", ".claude/hooks/x", "tools", "tools/hooks", "private/x",
	} {
		equal(t, into, h.Call("pack_restore", args{"archive": "backups/p.pack", "into": into}).Code, sdk.CodePathNotAllowed)
	}
	for _, into := range []string{"new", "a b/c", "../beside", "~/beside"} {
		h.OK("pack_restore", args{"archive": "backups/p.pack", "into": into})
	}
	h.SetMode(sdk.Yolo)
	h.OK("pack_restore", args{"archive": "backups/p.pack", "into": elsewhere, "force": true})
}

func TestForgedPackGrantsNothing(t *testing.T) {
	h, around := project(t, texts{"a": "a"})
	for name, text := range map[string]string{
		".git/config": "", "sub/.GIT": "", "Justfile": "", ".safe-dev.toml": "", ".claude/hooks/x": "", "bare/HEAD": "",
	} {
		sdktest.Must(
			t,
			os.WriteFile(h.Root()+"/p.pack", forge(t, manifest(2, 1, 0, 0, ""), member{tar.TypeReg, "payload/" + name, text}),
				0o644),
		)
		before := picture(t, around)
		equal(t, name, h.Call("pack_restore", args{"archive": "p.pack", "into": "../new"}).Code, guard.CodeUntrusted)
		equal(t, name, picture(t, around), before)
	}

	// A pack inside a harmless one gains nothing by being unpacked outside the project.
	inner := string(forge(t, manifest(2, 1, 0, 0, ""), member{tar.TypeReg, "payload/justfile", ""}))
	sdktest.Must(
		t,
		os.WriteFile(h.Root()+"/p.pack",
			forge(t, manifest(2, 1, 0, len(inner), ""), member{tar.TypeReg, "payload/inner.pack", inner}), 0o644),
	)
	h.OK("pack_restore", args{"archive": "p.pack", "into": "../outer"})
	h.Fail("pack_restore", args{"archive": "../outer/inner.pack", "into": "../new"}, guard.CodeUntrusted)

	sdktest.Must(t, os.Rename(around+"/outer/inner.pack", around+"/moved by the user.pack"))
	sdktest.Contains(t, h.OK("pack_restore", args{"archive": "../moved by the user.pack", "into": "../new"}).Text,
		`"protected_files":["justfile"]`)
}

func TestRestoreReportsWhatRuns(t *testing.T) {
	h, around := project(t, texts{"target/a": "a"})
	sdktest.WriteFiles(t, h.Root(), texts{".git/hooks/pre-commit": "#!/bin/sh\n"})
	shell(t, h.Root(), `git config core.fsmonitor 'touch ../ran'; git config alias.st status; git config alias.x '!id'
		git config filter.f.clean cat; git config include.path ../more`)
	h.OK("pack_create", args{"out": "p.pack"})
	r := sdktest.Get[restore.Result](h, "pack_restore", args{"archive": "p.pack", "into": "../new"})
	equal(t, "hooks", r.Hooks, "[.git/hooks/pre-commit]")
	equal(
		t,
		"commands",
		r.GitConfigCommands,
		"[{.git/config core.fsmonitor touch ../ran} {.git/config alias.x !id} {.git/config filter.f.clean cat} "+
			"{.git/config include.path ../more}]",
	)
	if _, err := os.Stat(around + "/ran"); err == nil || !r.NeedsAttention {
		t.Error("a command ran, or needs no attention")
	}
	sdktest.Contains(t, h.Resource("lds://docs/pack"), "git_config_commands")
}
