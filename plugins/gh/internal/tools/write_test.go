package tools

import (
	"strings"
	"testing"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

const (
	newPR      = "https://github.com/acme/rocket/pull/8"
	newComment = "https://github.com/acme/rocket/issues/3#issuecomment-1"
	// oddText would be more than text to a shell, to gh, to a template or to GraphQL.
	oddText = `--web @a.txt $(id) {owner} {{.}} "} %s \n é`
)

// allowWrites turns the tools on, and has the fake take their mutations.
func (h *hub) allowWrites() {
	h.SetConfig("[gh]\nallow_write = true")
	h.change(func() {
		h.answers["PullRequestForBranch"] = `{"repository":{"pullRequests":{"nodes":[]}}}`
		h.answers["RepositoryNetwork"] = `{"viewer":{"login":"tester"},"repo_000":` +
			strings.TrimPrefix(h.answers["RepositoryInfo"], `{"repository":`)
		h.answers["PullRequestCreate"] = `{"createPullRequest":{"pullRequest":{"id":"PR8","url":"` + newPR + `"}}}`
		h.answers["CommentCreate"] = `{"addComment":{"commentEdge":{"node":{"url":"` + newComment + `"}}}}`
	})
}

// written returns the one mutation since it was last called.
func (h *hub) written(t *testing.T) mutation {
	t.Helper()
	var all []mutation
	h.change(func() { all, h.mutations = h.mutations, nil })
	if len(all) != 1 {
		t.Fatalf("gh sent the mutations %+v", all)
	}
	return all[0]
}

// cloneWithUnpushedBranch makes the root a repository from which gh would like to push.
func (h *hub) cloneWithUnpushedBranch(t *testing.T) {
	sdktest.InitRepo(t, h.Root(), map[string]string{"a.txt": "secret\n"})
	sdktest.Git(t, h.Root(), "remote", "add", "origin", "https://github.com/acme/rocket.git")
	sdktest.Git(t, h.Root(), "switch", "-q", "-c", "nose")
	t.Setenv("GIT_ALLOW_PROTOCOL", "none") // so that a push could reach nothing
}

func TestAPostWaitsForAYes(t *testing.T) {
	h := newHub(t)
	h.allowWrites()
	h.SetConfig("")
	comment := args{"number": 3, "body": "Hi"}
	h.Fail("gh_issue_comment", comment, requests.CodeNeeded)
	h.Fail("gh_pr_create", args{"title": "T", "head": "nose"}, requests.CodeNeeded)
	h.allowTheOneRequest(t, "github")
	h.OK("gh_issue_comment", comment)
	h.written(t) // and nothing before it
}

func (h *hub) allowTheOneRequest(t *testing.T, kind string) {
	t.Helper()
	desk := requests.Desk{StateDir: h.Session().StateDir}
	pending, err := desk.Pending("")
	if err != nil || len(pending) != 1 || pending[0].Kind != kind ||
		pending[0].Subject != "https://github.com/acme/rocket" {
		t.Fatalf("the requests are %+v, %v", pending, err)
	}
	_, err = desk.Allow(t.Context(), pending[0].ID, false)
	sdktest.Must(t, err)
}

func TestCommentsArriveAsText(t *testing.T) { onEachGh(t, testCommentsArriveAsText) }

func testCommentsArriveAsText(t *testing.T, h *hub) {
	h.allowWrites()
	body := oddText + "\n\n    " + strings.Repeat("語", 60_000) // more than one argument can hold
	for _, c := range []struct {
		tool    string
		number  int
		subject string
	}{{"gh_pr_comment", 7, "PR7"}, {"gh_issue_comment", 3, "I3"}} {
		url := sdktest.Get[posted](h.Host, c.tool, args{"number": c.number, "body": body}).URL
		sent := h.written(t).Input
		if url != newComment || sent.Body != body || sent.SubjectID != c.subject {
			t.Errorf("%s gave %q after sending %.100q to %s", c.tool, url, sent.Body, sent.SubjectID)
		}
		h.Fail(c.tool, args{"number": c.number, "body": " \n"}, sdk.CodeInvalidArgument)
	}

	h.change(func() { h.answers["CommentCreate"] = `{"errors":[{"message":"Something went wrong"}]}` })
	failed := h.Fail("gh_issue_comment", args{"number": 3, "body": "Hi"}, ghcli.CodeFailed)
	sdktest.Contains(t, failed.Text, "look before you send it again")
	h.written(t) // and gh has not tried twice
}

func TestCreateNeitherPushesNorForks(t *testing.T) { onEachGh(t, testCreateNeitherPushesNorForks) }

func testCreateNeitherPushesNorForks(t *testing.T, h *hub) {
	h.allowWrites()
	h.cloneWithUnpushedBranch(t)
	config := sdktest.ReadFile(t, h.Root(), ".git/config")
	t.Setenv("GIT_TRACE", h.Root()+"/.git/trace")
	sdktest.Git(t, h.Root(), "version")

	url := sdktest.Get[posted](h.Host, "gh_pr_create", args{"title": oddText, "body": oddText, "head": "nose"}).URL
	sent := h.written(t).Input
	if url != newPR || sent.Title != oddText || sent.Body != oddText || sent.HeadRefName != "nose" ||
		sent.BaseRefName != "main" || sent.Draft {
		t.Errorf("got %q after sending %+v", url, sent)
	}
	h.OK("gh_pr_create", args{"title": "T", "head": "ada:fix/nose", "base": "next", "draft": true, "repo": "acme/rocket"})
	sent = h.written(t).Input
	if sent.Body != "" || sent.HeadRefName != "ada:fix/nose" || sent.BaseRefName != "next" || !sent.Draft {
		t.Errorf("sent %+v", sent)
	}

	h.change(func() {
		h.answers["PullRequestCreate"] = `{"errors":[{"message":"Head sha can't be blank"}]}`
	})
	h.Fail("gh_pr_create", args{"title": "T", "head": "nose"}, ghcli.CodeNotPushed)
	h.written(t)
	if trace := sdktest.ReadFile(t, h.Root(), ".git/trace"); strings.Contains(trace, " push ") {
		t.Errorf("gh tried to push:\n%s", trace)
	}
	if after := sdktest.ReadFile(t, h.Root(), ".git/config"); after != config {
		t.Errorf("gh changed git's config to\n%s", after)
	}
}

func TestCreateRefusals(t *testing.T) { onEachGh(t, testCreateRefusals) }

func testCreateRefusals(t *testing.T, h *hub) {
	h.allowWrites()
	h.cloneWithUnpushedBranch(t)
	for _, head := range []string{"", "--web", "a b", "https://example.test/a/b/pull/1", "a:b:c", "a\n"} {
		h.Fail("gh_pr_create", args{"title": "T", "head": head}, sdk.CodeInvalidArgument)
	}
	for _, title := range []string{"", " ", "a\nb", "a\x00"} {
		h.Fail("gh_pr_create", args{"title": title, "head": "nose"}, sdk.CodeInvalidArgument)
	}
	if requests := h.seen(); len(requests) > 0 {
		t.Errorf("gh sent %q", requests)
	}

	h.change(func() { h.answers["PullRequestForBranch"] = h.answers["PullRequestList"] })
	twice := h.Fail("gh_pr_create", args{"title": "T", "head": "fuel"}, sdk.CodeAlreadyExists)
	sdktest.Contains(t, twice.Text, "/pull/7")
}
