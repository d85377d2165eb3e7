package tools

import (
	"testing"

	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func (f fixture) desk() requests.Desk { return requests.Desk{StateDir: f.Session().StateDir} }

// oldestRequest returns the first request that is pending.
func (f fixture) oldestRequest() requests.Filed {
	f.t.Helper()
	pending, err := f.desk().Pending("")
	if err != nil || len(pending) == 0 {
		f.t.Fatalf("no request is pending: %v", err)
	}
	return pending[0]
}

// allow says yes to the oldest request.
func (f fixture) allow() requests.Filed {
	f.t.Helper()
	filed := f.oldestRequest()
	_, err := f.desk().Allow(f.t.Context(), filed.ID, false)
	sdktest.Must(f.t, err)
	return filed
}

func TestWorkThatChangesChecksOrProtectedFilesNeedsAYes(t *testing.T) {
	f := checked(t, "true")
	for name, change := range map[string]files{
		"changes the checks": {checksFile: "test\ntest"}, ".claude/settings.json": {".claude/settings.json": "{}"},
	} {
		w := f.worktree("w")
		w.commit("Work", change)
		sdktest.Contains(t, w.failLand(args{"cleanup": true}, "approval_needed").Text, name)
		f.allow()
		sdktest.Contains(t, f.OK("git_land", args{"working_dir": "w"}).Text, `"state":"landed"`)
	}
}

func TestAReviewLandsExactlyTheCommitsShown(t *testing.T) {
	f := checked(t, "true")
	f.SetConfig("[git]\nreview = true")
	w := f.worktree("w")
	shown := w.commit("Shown", files{"shown": ""})
	w.failLand(args{}, "approval_needed")
	filed := f.oldestRequest()
	sdktest.Contains(t, filed.Subject, shown+" onto main", shown[:7]+" Shown")
	equal(t, f.landings()[0].Request, filed.ID)

	w.commit("Slipped in", files{"slipped": ""})
	w.failLand(args{}, "approval_needed")
	f.allow()
	sdktest.Eventually(t, "the first landing", func() bool { return exists(f.dir, "shown") && len(f.landings()) == 1 })
	equal(t, exists(f.dir, "slipped"), false)

	_, err := f.desk().Deny(t.Context(), f.oldestRequest().ID, "Rename the file.")
	sdktest.Must(t, err)
	sdktest.Contains(t, w.failLand(args{}, "request_denied").Text, "Rename the file.")
}
