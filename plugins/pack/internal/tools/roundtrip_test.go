package tools

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/pack/internal/create"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestWhateverGitHad(t *testing.T) {
	h, around := project(
		t,
		texts{"a.txt": "a\n", "target/kept.txt": "tracked", "run.sh": "#!/bin/sh\n", ".DS_Store": "tracked"},
	)
	sdktest.InitRepo(t, around+"/lib", texts{"node_modules/x.js": "tracked by the submodule"})
	noise := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	sdktest.WriteFiles(t, h.Root(),
		texts{"big": string(noise), strings.Repeat("long name é/", 30) + "f": "deep", "none": ""})
	shell(t, h.Root(), `
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib
		git branch credentials; git branch target/x; git tag x.pem
		git commit -q --allow-empty -m lost; git reset -q --hard HEAD^; git commit-tree -m dangling HEAD^{tree}
		echo b >a.txt; git stash -q; echo c >a.txt
		git worktree add -q venv/wt; echo d >venv/wt/a.txt; git -C lib worktree add -q ../libwt
		mkdir -p empty/too locked; echo x >locked/f; ln -s a.txt link; ln -s /nowhere gone
		chmod 666 none; chmod 555 locked; chmod 700 .; touch -t 200102030405 empty big`)
	const state = `git fsck 2>&1 | sort; git stash list; git reflog; git for-each-ref; git submodule status
		for d in . lib libwt venv/wt; do git --no-optional-locks -C $d status --short --branch; done`
	want, before := shell(t, h.Root(), state), picture(t, h.Root())
	sdktest.Contains(t, want, "dangling commit", "stash@{0}")

	if reply := h.OK("pack_create", args{"out": "../p.pack"}); len(reply.Progress) == 0 {
		t.Error("no progress")
	}
	dest := around + "/nöw hére"
	t.Cleanup(func() { shell(t, around, "chmod -R u+w .") })
	dry := sdktest.Get[restore.Result](h, "pack_restore", args{"archive": "../p.pack", "into": dest, "dry_run": true})
	got := sdktest.Get[restore.Result](h, "pack_restore", args{"archive": "../p.pack", "into": dest})
	for _, r := range []restore.Result{dry, got} {
		equal(t, "report", []any{r.RewrittenWorktrees, r.DanglingSymlinks, r.GitConfigCommands, r.Hooks, r.ChecksumsVerified},
			"[[wt] [{gone /nowhere true}] [] [] true]")
	}
	equal(t, "files", picture(t, dest), before)
	sdktest.Contains(t, lds(t, h, 0, "verify", around+"/p.pack", "--against", dest), "holds all of it")
	sdktest.Must(t, os.Rename(h.Root(), around+"/moved away"))
	equal(t, "git", shell(t, dest, state), want)
	sdktest.Contains(t, shell(t, dest, "ls -ld ."), "drwx------")

	sdktest.WriteFiles(t, dest, texts{"a.txt": "x\n"})
	sdktest.Contains(t, lds(t, h, 1, "verify", around+"/p.pack", "--against", dest), "  a.txt\n")
}

func TestRules(t *testing.T) {
	h, _ := project(t, texts{"cert.PEM": "tracked", "target/kept": "k"})
	equal(t, "bad glob",
		strings.Contains(strings.Join(h.SetConfig("[pack]\nkeep = ['[']"), ""), "invalid pack pattern '['"), "true")
	h.SetConfig(
		"[pack]\nsecret_globs = ['*.vault']\ncache_dirs = ['out/dist/']\n" +
			"keep = ['.npmrc', 'node_modules/mine/*.js']\nno_link_report = ['links/**']\n[files]\nhide = ['private']",
	)
	sdktest.WriteFiles(t, h.Root(), texts{
		".env":                           "",
		".envrc":                         "",
		".env.example":                   "",
		".npmrc":                         "",
		"a.vault":                        "",
		".sandbox-snapshots/snap-1.snap": "",
		"Thumbs.db":                      "",
		"private/x":                      "",
		"target/junk":                    "123",
		"target/id_rsa":                  "4",
		"out/dist/a":                     "",
		"dist/a":                         "",
		"node_modules/mine/a.js":         "",
		"node_modules/b/b.js":            "",
		".mcp.json":                      `{"env":{"API_KEY":"0123456789abcdef"}}`,
		"sub/.mcp.json":                  `{"env":{"API_KEY":"${API_KEY}"}}`,
	})
	shell(
		t,
		h.Root(),
		`mkfifo pipe; mkdir links .claude; ln -s x links/a; ln -s /opt/s/a/1 .claude/a
		ln -s /opt/s/b .claude/b; ln -s dist .venv
		git remote add origin https://me:hunter2@example.com/r.git`,
	)
	h.OK("pack_create", args{"out": "first.pack"})
	dry := sdktest.Get[create.Result](h, "pack_create", args{"out": "p.pack", "dry_run": true})
	h.OK("pack_create", args{"out": "p.pack"})
	got := sdktest.Get[restore.Inspection](h, "pack_inspect", args{"archive": "p.pack", "files": true})
	equal(t, "version", got.LDSVersion, h.Manifest().GetVersion())
	equal(t, "dry run", dry.Stats == got.Stats && dry.CompressedBytes == 0, "true")
	equal(t, "secrets", paths(got.SkippedSecret),
		"[.env .envrc .git/config .mcp.json .sandbox-snapshots/snap-1.snap a.vault cert.PEM]")
	equal(t, "tracked", []bool{got.SkippedSecret[0].Tracked, got.SkippedSecret[6].Tracked}, "[false true]")
	equal(t, "kept", got.KeptOverSecret, "[{.env.example .env.example .env.*} {.npmrc .npmrc .npmrc}]")
	equal(t, "noise", paths(got.SkippedNoise), "[Thumbs.db]")
	equal(t, "other", paths(got.SkippedOther), "[first.pack pipe private]")
	equal(
		t,
		"caches",
		got.SkippedCache,
		"[{node_modules cache directory: node_modules 1 0 []} {out/dist cache directory: dist 1 0 []} "+
			"{target cache directory: target 2 4 [{target/id_rsa secret pattern: id_rsa false}]}]",
	)
	equal(t, "links", []any{got.Symlinks, *got.ClaudeLinks, got.NoLinkReportApplied},
		"[[{.venv dist false}] {2 /opt/s} [links/**]]")
	sdktest.Contains(t, strings.Join(got.Files, " "), " target/kept", " dist/a", " node_modules/mine/a.js")

	r := sdktest.Get[restore.Result](h, "pack_restore", args{"archive": "p.pack", "into": "../new"})
	equal(t, "restored", []any{r.DanglingSymlinks, r.DanglingClaudeLinks, r.NeedsAttention, r.ProtectedFiles},
		"[[] 2 true [sub/.mcp.json]]")
}

func TestLookingLikeARepositoryCarriesNoSecret(t *testing.T) {
	h, _ := project(t, texts{"a": "a"})
	for _, dir := range []string{"", "sub/"} {
		sdktest.WriteFiles(t, h.Root(), texts{
			dir + "HEAD":             "ref: refs/heads/main\n",
			dir + "a.pem":            "secret",
			dir + "objects/b.pem":    "secret",
			dir + "refs/heads/c.pem": "secret",
			dir + "node_modules/x":   "",
		})
	}
	got := sdktest.Get[create.Result](h, "pack_create", args{"out": "../p.pack", "dry_run": true})
	equal(t, "secrets", paths(got.SkippedSecret),
		"[a.pem objects/b.pem refs/heads/c.pem sub/a.pem sub/objects/b.pem sub/refs/heads/c.pem]")
	equal(t, "caches", len(got.SkippedCache), "2")
}

func TestABareRepositoryArrivesWhole(t *testing.T) {
	h, around := project(t, texts{"a": "a"})
	shell(t, h.Root(), `git clone -q --bare . bare; cd bare; git config core.logAllRefUpdates true
		git branch credentials; git branch target/x; git branch Thumbs.db; git tag x.pem
		git symbolic-ref refs/heads/id_rsa refs/heads/main
		git remote set-url origin https://me:hunter2@example.com/r.git
		git worktree add -q checkout main; echo secret >checkout/.env`)
	got := sdktest.Get[create.Result](h, "pack_create", args{"out": "../p.pack"})
	equal(t, "secrets", paths(got.SkippedSecret), "[bare/checkout/.env bare/config]")
	h.OK("pack_restore", args{"archive": "../p.pack", "into": "../new"})
	const state = "cd bare; git fsck; git for-each-ref; git reflog --all"
	equal(t, "git", shell(t, around+"/new", state), shell(t, h.Root(), state))
}

func TestAPackWithNoOptionsHoldsNoSecret(t *testing.T) {
	const token = "ghp" + "_16C7e42F292c6912E7710c838347Ae178B4a"
	h, around := project(t, texts{"a": "a", "edited.js": "", "fixture.js": "'sk_test" + "_4eC39HqLyjWDarjtT1'"})
	sdktest.WriteFiles(t, h.Root(), texts{
		"prod.env": "A=" + token, "infra/terraform.tfstate.backup": token, ".env.example": "TOKEN=" + token,
		"edited.js": "login('" + token + "')", "notes.md": "Set TOKEN=${TOKEN}.",
		"deploy": "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\n",
	})
	shell(t, h.Root(), `git branch fix/credentials; echo `+token+` >.git/credentials
		git remote add origin https://x:`+token+`@example.com/r.git
		git config http.extraheader "Authorization: Bearer `+token+`"
		git update-ref --create-reflog -m "pull https://`+token+`@example.com/r.git" refs/heads/pulled HEAD`)
	got := sdktest.Get[create.Result](h, "pack_create", args{"out": "../p.pack"})
	equal(t, "secrets", paths(got.SkippedSecret), "[.env.example .git/config .git/credentials "+
		".git/logs/refs/heads/pulled deploy edited.js infra/terraform.tfstate.backup prod.env]")
	h.OK("pack_restore", args{"archive": "../p.pack", "into": "../new"})
	equal(t, "files with the token", shell(t, around+"/new", "git fsck; grep -rl "+token+" . || true"), "")
	sdktest.Contains(t, shell(t, around+"/new", "git remote get-url origin; git branch; ls"),
		"https://example.com/r.git", "fix/credentials", "fixture.js", "notes.md")
}

func TestWorktreeBeside(t *testing.T) {
	h, around := project(t, texts{"a": "a"})
	name := filepath.Base(h.Root())
	shell(t, h.Root(), "git worktree add -q ../side; echo b >../side/a")
	for _, checkout := range []string{name, "side"} {
		lds(t, h, 0, "create", "--root", around+"/"+checkout, "-o", around+"/"+checkout+".pack")
	}
	for _, order := range [][]string{{name, "side"}, {"side", name}} {
		to := sdktest.TempDir(t)
		sdktest.Contains(t, lds(t, h, 0, "restore", around+"/"+order[0]+".pack", "--into", to+"/"+order[0]), "not found")
		sdktest.Contains(t, lds(t, h, 0, "restore", around+"/"+order[1]+".pack", "--into", to+"/"+order[1]),
			"wired to the new place:\n  side")
		equal(t, "side", shell(t, to+"/side", "git status -s; git rev-parse --git-common-dir"),
			" M a\n"+to+"/"+name+"/.git\n")
		sdktest.Contains(t, sdktest.Git(t, to+"/"+name, "worktree", "list"), to+"/side")
	}

	// A copy beside the original takes nothing from it.
	before := shell(t, around, "cat side/.git */.git/worktrees/side/gitdir | sort -u")
	for _, checkout := range []string{name, "side"} {
		r := sdktest.Get[restore.Result](h, "pack_restore",
			args{"archive": "../" + checkout + ".pack", "into": "../copy of " + checkout})
		equal(t, "conflicts", []int{len(r.ConflictingWorktrees), len(r.RewrittenWorktrees)}, "[1 0]")
	}
	equal(t, "pointers", shell(t, around, "cat side/.git */.git/worktrees/side/gitdir | sort -u"), before)

	// Nor does a tool wire a checkout that the operator has not granted.
	shell(t, h.Root(), "rm -r .git/worktrees")
	h.Wire.AllowedRoots = []string{h.Root()}
	sdktest.Contains(t, h.OK("pack_restore", args{"archive": "../" + name + ".pack", "into": "../third"}).Text,
		"lds serves only")
	sdktest.Contains(t, sdktest.ReadFile(t, around, "side/.git"), h.Root())
}

func TestForceOverwritesAndNeverWipes(t *testing.T) {
	h, around := project(t, texts{"a": "new", "dir/b": "new", "c": "new"})
	pack, dest := around+"/p.pack", around+"/dest"
	lds(t, h, 0, "create", "-o", pack)
	sdktest.Contains(t, lds(t, h, 1, "create", "-o", pack), "already exists")
	lds(t, h, 0, "create", "-o", pack, "--force", "--level", "19")
	shell(
		t,
		around,
		"mkdir -p dest/c outside; echo old >outside/a; echo mine >dest/c/mine; ln -s ../outside/a dest/a; "+
			"ln -s ../outside dest/dir",
	)
	sdktest.Contains(t, lds(t, h, 1, "restore", pack, "--into", dest), "destination already exists")
	before := picture(t, around)
	sdktest.Contains(t, lds(t, h, 1, "restore", pack, "--into", dest, "--force"), "never wipes")
	equal(t, "after a refusal", picture(t, around), before)
	shell(t, dest, "mv c d")
	sdktest.Contains(t, lds(t, h, 0, "restore", pack, "--into", dest, "--dry-run", "--json"),
		`"would_overwrite":["a","dir"],"would_remain":["d/mine"]`)
	lds(t, h, 0, "restore", pack, "--into", dest, "--force")
	equal(t, "result", shell(t, dest, "cat a dir/b c d/mine ../outside/*; git status -s"), "newnewnewmine\nold\n?? d/\n")
}

func TestChangingFile(t *testing.T) {
	h, around := project(t, texts{"log": "1"})
	for _, changes := range []int{1000, 1} {
		req := create.Request{Out: around + "/p.pack", Level: 3}
		req.Root = h.Root()
		text := "1"
		req.Progress = func(done, total int64) {
			if done == total && changes > 0 {
				changes, text = changes-1, text+"1"
				sdktest.Must(t, os.WriteFile(h.Root()+"/log", []byte(text), 0o644))
			}
		}
		_, err := create.Run(t.Context(), h.Session(), req)
		if changes == 0 {
			sdktest.Must(t, err)
			continue
		}
		equal(t, "code", sdk.AsError(err).Code, create.CodeSourceChanged)
		left, _ := filepath.Glob(around + "/*.pack")
		equal(t, "left behind", left, "[]")
	}
	lds(t, h, 0, "verify", around+"/p.pack", "--against", h.Root())
}

func TestCancelLeavesNothing(t *testing.T) {
	h, around := project(t, texts{"a": "a"})
	h.OK("pack_create", args{"out": "../p.pack"})
	before := picture(t, around)

	ctx, cancel := context.WithCancel(t.Context())
	req := create.Request{Out: around + "/new/q.pack", Level: 3, Progress: func(_, _ int64) { cancel() }}
	req.Root = h.Root()
	_, err := create.Run(ctx, h.Session(), req)
	equal(t, "create", sdk.AsError(err).Code, sdk.CodeCancelled)

	ctx, cancel = context.WithCancel(t.Context())
	_, err = restore.Run(ctx, h.Session(),
		restore.Request{Archive: around + "/p.pack", Dest: around + "/new/d", Progress: func(_, _ int64) { cancel() }})
	equal(t, "restore", sdk.AsError(err).Code, sdk.CodeCancelled)
	equal(t, "files", picture(t, around), before)
}
