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

func TestGhWritesOnlyIfTheUsersConfigAllows(t *testing.T) {
	t.Parallel()
	const allow = "[gh]\nallow_write = true\n"
	w := rig.New(t)
	w.InitRepo(map[string]string{".safe-dev.toml": allow, "config.toml": allow, ".config/lds/config.toml": allow})
	offered := func(flags ...string) bool {
		return slices.Contains(w.Serve(append(flags, "--plugins", "gh")...).Tools(), "gh_issue_comment")
	}
	equal(t, "offered by the project's files", offered(), false)

	w.Config(allow)
	equal(t, "offered by the user's config", offered(), true)
	equal(t, "offered in the code profile", offered("--profile", "code"), true)
	equal(t, "offered in the lean profile", offered("--profile", "lean"), false)
	equal(t, "offered under --read-only", offered("--read-only"), false)
}
