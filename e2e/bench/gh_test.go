package bench

import (
	"testing"

	"github.com/lds/lds/e2e/rig"
)

func BenchmarkGh(b *testing.B) {
	w := rig.New(b)
	w.FakeGitHub(`{"data":{"repository":{"pullRequests":{"totalCount":1,"nodes":[{"number":7}]}}}}`)
	w.InitRepo(nil)
	w.Git("remote", "add", "origin", "https://github.com/acme/rocket.git")
	agent := w.Serve()
	compare("`gh_pr_list`", "bare `gh pr list`", 1.1, 60,
		func() { agent.OK("gh_pr_list", rig.Args{"repo": "acme/rocket"}) },
		func() { w.Run("gh", "pr", "list", "--repo=acme/rocket", "--json=number,title,state,author") })
}
