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
		args args
		want []string
	}{
		{args{"kind": "pr", "limit": 1}, []string{"7\tAdd fuel\tfuel\tOPEN\ttester\n"}},
		{args{"kind": "issue", "search": "leak"}, []string{"3\tIt leaks\tOPEN"}},
		{args{"kind": "run", "state": "failure"}, []string{"42\tfailure\tBuild\tfuel\n"}},
		{args{"kind": "release"}, []string{"v1\tOne\tLatest\n"}},
		{args{"kind": "pr", "number": 7}, []string{
			"title: Add fuel\n", "branch: fuel -> main\n", "fail\ttest\trun_id 42\n", "pending\tdeploy\n",
			"-- ada\n  Looks sound\n", "APPROVED", "-- tester\tfuel tank.go:2\n  Why\n  red?\n",
		}},
		{args{"kind": "diff", "number": 7, "path": "NEW.md"}, []string{"diff --git a/OLD.md b/NEW.md"}},
		{args{"kind": "files", "number": 7}, []string{"fuel tank.go\tmodified\t+2 -1\nOLD.md => NEW.md"}},
		{args{"kind": "issue", "number": 3}, []string{"title: It leaks\n", "  Looks sound\n"}},
		{args{"kind": "run", "number": 42}, []string{"-- test\tGo test\nbuilding\nFAIL\tTestFuel\n"}},
	} {
		text := h.OK("gh_read", c.args).Text
		sdktest.Contains(t, text, c.want...)
		if strings.Contains(text, `":`) || strings.Contains(text, "pass\t") {
			t.Errorf("%v gave JSON, or a check that was run again:\n%s", c.args, text)
		}
	}
	for _, a := range []args{
		{"kind": "run", "search": "x"}, {"kind": "issue", "branch": "x"}, {"kind": "release", "state": "open"},
		{"kind": "issue", "state": "merged"}, {"kind": "pr", "state": "odd"}, {"kind": "run", "state": "open"},
		{"kind": "diff"}, {"kind": "release", "number": 1}, {"kind": "pr", "number": 7, "state": "all"},
		{"kind": "pr", "path": "x"},
	} {
		h.Fail("gh_read", a, sdk.CodeInvalidArgument)
	}
}
