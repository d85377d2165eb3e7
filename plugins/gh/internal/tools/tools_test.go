package tools

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

const failingStep = "\ufeff2026-01-02T03:04:05.1Z building\n2026-01-02T03:04:06.1Z \x1b[31mFAIL\x1b[0m\tTestFuel\n" +
	"2026-01-02T03:04:07.1Z ##[error]Process completed with exit code 1.\n"

func TestEveryToolThroughRealGh(t *testing.T) { onEachGh(t, testEveryToolThroughRealGh) }

func testEveryToolThroughRealGh(t *testing.T, h *hub) {
	h.change(func() { h.logs = map[string]string{"test/1_Set up.txt": "fine\n", "test/2_Go test.txt": failingStep} })
	t.Setenv("GH_REPO", "someone/else") // so that only repo leads to the answers
	calls := map[string]struct {
		args args
		want []string
	}{
		"gh_auth_status": {args{}, []string{"tester", "Permission in acme/rocket: READ"}},
		"gh_repo_view":   {args{}, []string{`"defaultBranchRef":{"name":"main"}`}},
		"gh_read":        {args{"kind": "issue", "number": 3}, []string{"It leaks"}},
		"gh_pr_list":     {args{}, []string{`[{`, `"number":7`, `"number":6`}},
		"gh_pr_view": {
			args{"number": 7, "comments": true, "reviews": true},
			[]string{"Looks sound", "APPROVED", `"body":"Why\nred?"`, `"inReplyTo":1`},
		},
		"gh_pr_diff":    {args{"number": 7}, []string{fuelDiff + docsDiff}},
		"gh_pr_checks":  {args{"number": 7}, []string{`"bucket":"fail"`, `"bucket":"pending"`, `"run_id":42`}},
		"gh_issue_list": {args{}, []string{`"title":"It leaks"`}},
		"gh_issue_view": {args{"number": 3, "comments": true}, []string{"It leaks", "Looks sound"}},
		"gh_run_list":   {args{}, []string{`"databaseId":42`, `"workflowName":"Build"`}},
		"gh_run_view":   {args{"run_id": 42}, []string{`"conclusion":"failure"`, `"jobs":[{`, "/actions/runs/42"}},
		"gh_run_jobs":   {args{"run_id": 42}, []string{`[{"completedAt"`, "Go test"}},
		"gh_run_log_failed": {
			args{"run_id": 42},
			[]string{
				`{"failed_steps":[{"job_name":"test","step_name":"Go test","log_tail":"building\nFAIL\tTestFuel\n##[error]Process`,
			},
		},
		"gh_workflow_list": {args{}, []string{`"id":5`}},
		"gh_workflow_view": {args{"name_or_id": "build"}, []string{"ci.yml", `"latest_run":{`, `"databaseId":42`}},
		"gh_release_list":  {args{}, []string{`"tagName":"v1"`}},
		"gh_release_view":  {args{"tag": "v1"}, []string{"Lift-off", "rocket.zip"}},
	}
	for _, tool := range h.ToolNames() {
		if strings.HasSuffix(tool, "_create") || strings.HasSuffix(tool, "_comment") {
			continue // write_test.go tries those that post
		}
		call, ok := calls[tool]
		if !ok {
			t.Fatalf("%s is not tried here", tool)
		}
		call.args["repo"] = "acme/rocket"
		reply := h.Call(tool, call.args)
		sdktest.Contains(t, reply.Text, call.want...)
		requests := strings.Join(h.seen(), "\n")
		if reply.Code != "" || strings.Contains(reply.Text, "notasecret") || strings.Contains(requests, "someone") {
			t.Errorf("%s gave %s %s after %s", tool, reply.Code, reply.Text, requests)
		}
	}
}

func TestListsFilterAndSayWhenMoreExist(t *testing.T) {
	onEachGh(t, testListsFilterAndSayWhenMoreExist)
}

func testListsFilterAndSayWhenMoreExist(t *testing.T, h *hub) {
	reply := h.OK("gh_pr_list", args{"limit": 1})
	if strings.Contains(reply.Text, `"number":6`) || !strings.Contains(reply.Note, "More exist") {
		t.Errorf("got %s with the note %q", reply.Text, reply.Note)
	}
	if requests := h.seen(); len(requests) != 1 {
		t.Errorf("one list took the requests %q", requests)
	}
	if reply := h.OK("gh_pr_list", args{"limit": 2}); reply.Note != "" {
		t.Errorf("a whole list has the note %q", reply.Note)
	}
	h.OK("gh_pr_list", args{"state": "merged", "author": "--web", "label": []string{"a,b"}, "branch": "fuel"})
	sdktest.Contains(t, strings.Join(h.seen(), "\n"), "is:merged", "author:--web", "label:a,b", "head:fuel")
	h.OK("gh_issue_list", args{"state": "closed", "label": "bug"})
	sdktest.Contains(t, strings.Join(h.seen(), "\n"), "state:closed", "label:bug")
	h.OK("gh_run_list", args{"workflow": "Build", "branch": "a&b", "status": "failure", "author": "tester"})
	sdktest.Contains(t, strings.Join(h.seen(), "\n"),
		"/workflows/5/runs", "branch=a%26b", "status=failure", "actor=tester")
}

func TestEmptyLists(t *testing.T) { onEachGh(t, testEmptyLists) }

func testEmptyLists(t *testing.T, h *hub) {
	h.change(func() {
		h.answers["PullRequestStatusChecks"] = `{"node":{"statusCheckRollup":{"nodes":[{"commit":{}}]}}}`
		h.answers["RepositoryReleaseList"] = `{"repository":{"releases":{"nodes":[]}}}`
		h.answers["PullRequestByNumber"] = `{"repository":{"pullRequest":{"id":"PR7","number":7}}}`
		h.answers["/releases"] = `[]`
		delete(h.answers, "/releases/latest")
		h.answers["/actions/workflows"] = `{"workflows":[]}`
	})
	for tool, a := range map[string]args{"gh_pr_checks": {"number": 7}, "gh_release_list": nil, "gh_workflow_list": nil} {
		if got := h.OK(tool, a).Text; got != "[]" {
			t.Errorf("%s gave %s", tool, got)
		}
	}
	h.Fail("gh_workflow_view", args{"name_or_id": "ci.yml"}, ghcli.CodeNotFound)
}

func TestDiffByFile(t *testing.T) { onEachGh(t, testDiffByFile) }

func testDiffByFile(t *testing.T, h *hub) {
	want := `[{"path":"fuel tank.go","status":"modified","additions":2,"deletions":1},` +
		`{"path":"NEW.md","previousPath":"OLD.md","status":"renamed","additions":0,"deletions":0}]`
	if got := h.OK("gh_pr_diff", args{"number": 7, "files": true}).Text; got != want {
		t.Errorf("files: %s", got)
	}
	if got := h.OK("gh_pr_diff", args{"number": 7, "path": "fuel tank.go"}).Text; got != fuelDiff {
		t.Errorf("one file: %q", got)
	}
	h.Fail("gh_pr_diff", args{"number": 7, "path": "nose.go"}, ghcli.CodeNotFound)
}

func TestLogOfAWholeJob(t *testing.T) { onEachGh(t, testLogOfAWholeJob) }

func testLogOfAWholeJob(t *testing.T, h *hub) {
	expired := h.Fail("gh_run_log_failed", args{"run_id": 42}, ghcli.CodeLogsUnavailable)
	sdktest.Contains(t, expired.Text, "Failed: test, at Go test")
	h.change(func() {
		h.logs = map[string]string{
			"0_test.txt": strings.Repeat("set up\n", 500) + failingStep + strings.Repeat("clean up\n", 500),
		}
	})
	steps := sdktest.Get[failures](h.Host, "gh_run_log_failed", args{"run_id": 42, "tail_lines": 2}).Steps
	want := "FAIL\tTestFuel\n##[error]Process completed with exit code 1."
	if h.old {
		want = "[gh found no log for this step; a newer gh may]"
	}
	if len(steps) != 1 || steps[0].Name != "Go test" || steps[0].Tail != want {
		t.Errorf("got %+v", steps)
	}
	h.change(func() {
		h.answers["/actions/runs/42"] = strings.Replace(h.answers["/actions/runs/42"], "completed", "in_progress", 1)
	})
	h.Fail("gh_run_log_failed", args{"run_id": 42}, ghcli.CodeRunInProgress)
}

func TestFailuresHaveTheirOwnCodes(t *testing.T) { onEachGh(t, testFailuresHaveTheirOwnCodes) }

func testFailuresHaveTheirOwnCodes(t *testing.T, h *hub) {
	h.Fail("gh_run_view", args{"run_id": 1}, ghcli.CodeNotFound)
	h.Fail("gh_release_view", args{"tag": "--web"}, ghcli.CodeNotFound)
	h.Fail("gh_run_list", args{"status": "odd"}, sdk.CodeInvalidArgument)
	for _, c := range []struct {
		status        int
		message, code string
	}{
		{401, `{"message":"Bad credentials"}`, ghcli.CodeUnauthenticated},
		{403, `{"message":"API rate limit exceeded for user ID 1."}`, ghcli.CodeRateLimited},
		{200, `{"errors":[{"message":"API rate limit already exceeded for user ID 1."}]}`, ghcli.CodeRateLimited},
		{200, `{"errors":[{"message":"Could not resolve to a PullRequest with the number of 7."}]}`, ghcli.CodeNotFound},
		{403, `{"message":"Must have admin rights"}`, ghcli.CodeForbidden},
		{500, `{"message":"Server Error"}`, ghcli.CodeFailed},
	} {
		h.change(func() { h.status, h.message = c.status, c.message })
		h.Fail("gh_pr_view", args{"number": 7}, c.code)
		if c.status == 401 {
			h.Fail("gh_auth_status", nil, c.code)
			h.Fail("gh_release_list", nil, c.code)
		}
	}

	_ = h.listener.Close()
	h.Fail("gh_pr_list", nil, ghcli.CodeOffline)
	h.Fail("gh_auth_status", nil, ghcli.CodeOffline)
	_ = os.Unsetenv("GH_REPO")
	h.Fail("gh_pr_list", nil, ghcli.CodeNoRepository)
	_ = os.Unsetenv("GH_TOKEN")
	h.Fail("gh_pr_list", args{"repo": "acme/rocket"}, ghcli.CodeUnauthenticated)
	h.Fail("gh_auth_status", nil, ghcli.CodeUnauthenticated)
	t.Setenv("PATH", t.TempDir())
	h.Fail("gh_pr_list", nil, ghcli.CodeNotInstalled)
}

func TestBadArgumentsReachNoServer(t *testing.T) { onEachGh(t, testBadArgumentsReachNoServer) }

func testBadArgumentsReachNoServer(t *testing.T, h *hub) {
	bad := []string{"example.test/acme/rocket", "https://example.test/a/b", "-R", "acme/..", "../x", "a/b?c", "a/b\n"}
	for _, repo := range bad {
		h.Fail("gh_pr_list", args{"repo": repo}, sdk.CodeInvalidArgument)
	}
	h.Fail("gh_pr_view", args{"number": "https://example.test/a/b/pull/1"}, sdk.CodeInvalidArgument)
	h.Fail("gh_pr_list", args{"author": "a\x00"}, sdk.CodeInvalidArgument)
	h.Fail("gh_pr_list", args{"search": strings.Repeat("a", 4<<20)}, sdk.CodeInvalidArgument)
	if requests := h.seen(); len(requests) > 0 {
		t.Errorf("gh sent %q", requests)
	}
}
