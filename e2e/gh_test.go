package e2e

import (
	"slices"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestGhReadsTheProjectsRepository(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.FakeGitHub(`{"data":{"repository":{"pullRequests":{"totalCount":2,"nodes":[{"number":7},{"number":6}]}}}}`)
	w.InitRepo(nil)
	agent := w.Serve("--plugins", "gh", "--read-only")
	agent.Fail("gh_pr_list", nil, "gh_no_repository")

	w.Git("remote", "add", "origin", "https://github.com/acme/rocket.git")
	result := agent.Call("gh_pr_list", rig.Args{"limit": 1})
	if len(result.Content) != 2 {
		t.Fatalf("got %+v", result)
	}
	sdktest.Contains(t, result.Text(), `"number":7`)
	sdktest.Contains(t, result.Content[1].Text, "More exist")
}

func TestGhPostsOnlyIfTheUserAllows(t *testing.T) {
	t.Parallel()
	const allow = "[gh]\nallow_write = true\n"
	w := rig.New(t)
	w.FakeGitHub(`{"data":{"repository":{"url":"https://github.com/acme/rocket"}}}`)
	w.InitRepo(map[string]string{".safe-dev.toml": allow, "config.toml": allow, ".config/lds/config.toml": allow})
	w.Git("remote", "add", "origin", "https://github.com/acme/rocket.git")
	refusal := w.Serve("--plugins", "gh").Fail("gh_issue_comment", rig.Args{"number": 1, "body": "Hi"}, "approval_needed")
	sdktest.Contains(t, refusal, "post to https://github.com/acme/rocket", "lds allow ")

	offered := func(flags ...string) bool {
		return slices.Contains(w.Serve(append(flags, "--plugins", "gh")...).Tools(), "gh_issue_comment")
	}
	equal(t, "offered in the code profile", offered("--profile", "code"), true)
	equal(t, "offered under --read-only", offered("--read-only"), false)
}
