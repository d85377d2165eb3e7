package e2e

import (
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
