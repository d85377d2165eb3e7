package tools

import (
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheCodeProfileAnswersInText(t *testing.T) { onEachGh(t, testTheCodeProfileAnswersInText) }

func testTheCodeProfileAnswersInText(t *testing.T, h *hub) {
	h.SetProfile(sdk.ProfileCode)
	h.change(func() { h.logs = map[string]string{"test/2_Go test.txt": failingStep} })
	for _, c := range []struct {
		tool string
		args args
		want []string
	}{
		{"gh_list", args{"kind": "pr", "limit": 1}, []string{"7\tAdd fuel\tfuel\tOPEN\ttester\n"}},
		{"gh_list", args{"kind": "issue", "search": "leak"}, []string{"3\tIt leaks\tOPEN"}},
		{"gh_list", args{"kind": "run", "state": "failure"}, []string{"42\tfailure\tBuild\tfuel\n"}},
		{"gh_list", args{"kind": "release"}, []string{"v1\tOne\tLatest\n"}},
		{"gh_pr_view", args{"number": 7, "comments": true, "reviews": true}, []string{
			"title: Add fuel\n", "branch: fuel -> main\n", "fail\ttest\trun_id 42\n", "pending\tdeploy\n",
			"-- ada\n  Looks sound\n", "APPROVED", "-- tester\tfuel tank.go:2\n  Why\n  red?\n",
		}},
		{"gh_pr_diff", args{"number": 7, "files": true}, []string{"fuel tank.go\tmodified\t+2 -1\nOLD.md => NEW.md"}},
		{"gh_issue_view", args{"number": 3, "comments": true}, []string{"title: It leaks\n", "  Looks sound\n"}},
		{"gh_run_log_failed", args{"run_id": 42}, []string{"-- test\tGo test\nbuilding\nFAIL\tTestFuel\n"}},
	} {
		text := h.OK(c.tool, c.args).Text
		sdktest.Contains(t, text, c.want...)
		if strings.Contains(text, `":`) || strings.Contains(text, "pass\t") {
			t.Errorf("%s gave JSON, or a check that was run again:\n%s", c.tool, text)
		}
	}
	for _, a := range []args{
		{"kind": "run", "search": "x"}, {"kind": "issue", "branch": "x"}, {"kind": "release", "state": "open"},
		{"kind": "issue", "state": "merged"}, {"kind": "pr", "state": "odd"}, {"kind": "run", "state": "open"},
	} {
		h.Fail("gh_list", a, sdk.CodeInvalidArgument)
	}
}
