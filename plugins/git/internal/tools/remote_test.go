package tools

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/sdktest"
)

// withOrigin returns a fixture that tracks a bare repository, and a second clone of that.
func withOrigin(t *testing.T) (f, peer fixture) {
	f = setup(t)
	origin := sdktest.TempDir(t)
	f.git("init", "-q", "--bare", "-b", "main", origin)
	f.git("remote", "add", "origin", origin)
	f.git("push", "-q", "-u", "origin", "main")
	peer = fixture{t: t, dir: sdktest.TempDir(t)}
	peer.git("clone", "-q", origin, ".")
	return f, peer
}

func TestFetchTakesBranchesAndTagsOnly(t *testing.T) {
	f, peer := withOrigin(t)
	tip := peer.commit("Theirs", nil)
	peer.git("push", "-q", "origin", "HEAD:refs/heads/topic", "HEAD:refs/heads/gone", "HEAD:refs/pull/1/head",
		"HEAD:refs/tags/v1")
	f.Fail("git_fetch", args{"remote": peer.dir}, "not_found")
	for refspec, code := range map[string]string{
		"pull/1/head": "not_found", tip: "not_found",
		"refs/pull/1/head": "invalid_argument", "refs/*:refs/*": "invalid_argument",
		"topic:main": "invalid_argument", "+topic:refs/heads/x": "invalid_argument",
		"--upload-pack=x": "invalid_argument", "refs/tags/*": "invalid_argument",
	} {
		f.Fail("git_fetch", args{"refspec": refspec}, code)
	}
	for _, refspec := range []string{"v1", "topic", "+refs/heads/*:refs/remotes/origin/*"} {
		f.OK("git_fetch", args{"refspec": refspec})
	}
	peer.git("push", "-q", "origin", ":gone")
	sdktest.Contains(t, f.OK("git_fetch", args{"prune": true}).Text, "origin/gone")
	equal(t,
		strings.Fields(strings.ReplaceAll(f.git("for-each-ref", "--format=%(refname)"), "refs/remotes/origin/HEAD", "")),
		[]string{"refs/heads/main", "refs/remotes/origin/main", "refs/remotes/origin/topic", "refs/tags/v1"})

	w := f.worktree("topic")
	equal(t, w.git("rev-parse", "HEAD", "@{upstream}"), tip+"\n"+tip)
	sdktest.Contains(t, f.OK("git_branch_list", args{"remote": true}).Text, `"name":"origin/topic"`)
}

func TestWhatIsPushed(t *testing.T) {
	f, _ := withOrigin(t)
	pushed := f.git("rev-parse", "HEAD")
	f.git("tag", "-a", "-m", "One", "v1")
	f.git("push", "-q", "origin", "v1")
	local := f.commit("Local", nil)
	f.git("tag", "v2")

	unpushed := get[unpushedResult](f, "git_unpushed_commits", args{"branch": "main"})
	equal(t, []any{unpushed.Count, unpushed.RemoteHead, len(unpushed.Commits), unpushed.Commits[0].SHA},
		[]any{1, pushed, 1, local})
	equal(t, get[isPushedResult](f, "git_is_pushed", args{"commit": pushed}).Refs, []string{"refs/remotes/origin/main"})
	equal(t, get[isPushedResult](f, "git_is_pushed", args{"commit": local}).Pushed, false)
	equal(t, len(get[tagPushedResult](f, "git_tag_pushed", args{"tag": "v1"}).RemoteRefs), 2)
	equal(t, get[tagPushedResult](f, "git_tag_pushed", args{"tag": "v2"}).Pushed, false)

	w := f.worktree("w")
	w.write(files{"one": "", "two": ""})
	f.Fail("git_unpushed_commits", args{"branch": "w"}, "not_found")
	equal(t, get[worktreeStateResult](f, "git_worktree_state", nil),
		worktreeStateResult{Branch: "main", Tracking: new("origin/main"), Ahead: 1, Clean: true, Sync: true, Path: &f.dir})
	equal(t, get[worktreeStateResult](f, "git_worktree_state", args{"branch": "w"}),
		worktreeStateResult{Branch: "w", Uncommitted: 2, Sync: true, Path: &w.dir})
}

func TestPush(t *testing.T) {
	f, peer := withOrigin(t)
	f.Fail("git_push", nil, "approval_needed")
	equal(t, f.allow().Text, "push main to origin")
	f.OK("git_push", nil)
	f.another().Fail("git_push", nil, "approval_needed")
	f.SetConfig("[git]\nallow_push = true")

	w := f.worktree("w")
	tip := w.commit("Work", nil)
	f.another().Fail("git_push", args{"branch": "w"}, "not_owned")
	equal(t, get[pushResult](w, "git_push", nil).SHA, tip)
	equal(t, w.git("rev-parse", "@{upstream}"), tip)

	theirs := peer.commit("Theirs", nil)
	peer.git("push", "-q")
	f.commit("Ours", nil)
	f.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
	f.Fail("git_push", nil, "not_fast_forward")
	f.Fail("git_push", args{"branch": "+main"}, "not_found")
	sdktest.Contains(t, f.git("ls-remote", "origin", "main"), theirs)
}

func TestRemoteListMasksCredentials(t *testing.T) {
	f := setup(t)
	f.git("remote", "add", "origin", "https://me:secret@example.invalid/r.git")
	f.git("remote", "set-url", "--push", "origin", "git@example.invalid:r.git")
	f.git("remote", "add", "backup", "/a folder")
	equal(t, get[remoteListResult](f, "git_remote_list", nil).Remotes, []git.Remote{
		{Name: "backup", FetchURL: new("/a folder"), PushURL: new("/a folder")},
		{Name: "origin", FetchURL: new("https://***@example.invalid/r.git"), PushURL: new("git@example.invalid:r.git")},
	})
}

func TestPublicityPlatforms(t *testing.T) {
	f := setup(t)
	sdktest.Contains(t, f.OK("publicity", nil).Text, `"publicity":"LOCAL"`, `"detail":{"remotes":0}}]`)
	f.write(files{"Cargo.toml": "[package]\nname = 'x'\npublish = false\n"})
	sdktest.Contains(t, f.OK("publicity", nil).Text, `"platform":"github"`, `"publicity":"PRIVATE"`,
		`"crates_io_registered":null`)
	sdktest.Contains(t, f.OK("publicity", args{"platform": "Cargo"}).Text, `"results":[{"platform":"crates"`)
	f.Fail("publicity", args{"platform": "npm"}, "invalid_argument")
	f.Fail("publicity", args{"root": os.Getenv("HOME")}, "path_not_allowed")
}
