package tools

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/gh/internal/remotes"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func TestOnlyTheProjectsAndPublicRepositoriesAreReached(t *testing.T) {
	onEachGh(t, func(t *testing.T, h *hub) {
		t.Setenv("GH_REPO", "")
		h.allowWrites()
		sdktest.InitRepo(t, h.Root(), map[string]string{"a": ""})
		sdktest.Git(t, h.Root(), "remote", "add", "mirror", "https://gitlab.com/acme/rocket.git")
		view := args{"number": 3, "repo": "acme/rocket"}
		comment := args{"number": 3, "repo": "acme/rocket", "body": "Hi"}
		h.OK("gh_issue_view", view)
		h.Fail("gh_issue_comment", comment, remotes.CodeOtherRepository)

		h.change(func() {
			h.answers["RepositoryInfo"] = strings.Replace(h.answers["RepositoryInfo"], `"id"`, `"isPrivate":true,"id"`, 1)
		})
		h.Fail("gh_issue_view", view, requests.CodeNeeded)
		h.Fail("gh_read", args{"kind": "pr", "repo": "acme/rocket"}, requests.CodeNeeded)
		h.allowTheOneRequest(t, "github-read")
		h.OK("gh_issue_view", view)

		sdktest.Git(t, h.Root(), "remote", "add", "origin", "git@github.com:Acme/Rocket.git")
		h.OK("gh_issue_view", view)
		h.OK("gh_issue_comment", comment)
		h.written(t)

		for _, search := range []string{"repo:a/b", "x ORG:a", "x) OR (y"} {
			h.Fail("gh_issue_list", args{"search": search}, sdk.CodeInvalidArgument)
		}
		h.Fail("gh_release_view", args{"tag": "../../../../a/b/releases/latest"}, sdk.CodeInvalidArgument)
	})
}

func TestARepositoryInsideTheProjectAddsNoRemote(t *testing.T) {
	root := sdktest.TempDir(t)
	nested := filepath.Join(root, "nested")
	sdktest.InitRepo(t, root, map[string]string{"nested/a": ""})
	s := &sdk.Session{Root: nested, LaunchRoot: root}
	if got := remotes.ProjectDir(s); got != nested {
		t.Errorf("for a subfolder, got %s", got)
	}
	sdktest.Git(t, nested, "init", "-q")
	if got := remotes.ProjectDir(s); got != root {
		t.Errorf("for a nested repository, got %s", got)
	}
}
