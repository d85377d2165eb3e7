package tools

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// halfRun is a queue with a result whose second step was never reached, and a test that is pending.
var halfRun = map[string]string{
	"results/login_test.json": `{"name":"Login","url":"http://localhost/","result":"passed","summary":"Saw hunter22",
		"completed_at":"2030-01-01","steps":[
			{"action":"type","target":"#user","value":"alice","description":"Name"},
			{"action":"type","target":"#second","value":"hunter22","description":"Next"}],
		"step_results":[{"step_index":0,"status":"passed","plain_field":true,"Actual":"then hunter22"},
			{"step_index":1,"status":"skipped"}]}`,
	"pending/later.json": `{"name":"Later","url":"http://localhost/",
		"steps":[{"action":"type","target":"#x","value":"swordfish","description":"Type"}]}`,
}

func TestAValueThatMayBeAPasswordIsHiddenFromReaders(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(t, dir, halfRun)
	has(t, h.OK("uat_get_test", args{"test_id": "later"}).Text, "swordfish")
	h.Wire.ReadOnly = true
	for _, text := range []string{
		uat(t, h, 0, "report", "--out", "-"), h.OK("uat_get_results", args{"test_id": "login_test"}).Text,
	} {
		has(t, text, "alice", "[hidden]")
		lacks(t, text, "hunter22")
	}
	lacks(t, uat(t, h, 0, "report", "--junit")+h.OK("uat_get_results", nil).Text, "hunter22")
	lacks(t, h.OK("uat_get_test", args{"test_id": "later"}).Text, "swordfish")
}

func TestAReportCountsWhatItDoesNotShow(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(t, dir, halfRun)
	has(t, uat(t, h, 0, "report", "--out", "-"), "1 of 2 passed, 1 not run", "50.0%", "Later (pending)")
	has(t, uat(t, h, 0, "report", "--junit"), `tests="2"`, `skipped="1"`, "not run: it is in pending/")
	for _, form := range []string{"--junit", "--out=-"} {
		has(t, uat(t, h, 0, "report", form, "--only", "login"), "1 of 1 passed; a filter hides 1 more")
	}
	sdktest.WriteFiles(t, dir, map[string]string{"pending/two words.json": "{}"})
	has(t, uat(t, h, 0, "report", "--junit"), `errors="1"`, "two words.json (rename it")
}

func TestAnotherSpellingOfAKeyDoesNotShadowAResult(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(t, dir, map[string]string{"pending/by-hand.json": `{"name":"By hand","url":"http://localhost/",
		"steps":[{"action":"wait","description":"Wait"}],"step_results":[],
		"Step_Results":[{"step_index":7,"actual":"stale"}],"RESULT":"passed"}`})
	id := args{"test_id": "by-hand"}
	h.OK("uat_claim_test", id)
	has(t, h.OK("uat_complete_test", args{
		"test_id": "by-hand", "status": "failed", "summary": "No",
		"step_results": []args{{"step_index": 0, "status": "failed", "actual": "fresh"}},
	}).Text, "FAILED")
	result := h.OK("uat_get_results", id).Text
	has(t, result, "fresh")
	lacks(t, result, "stale", "passed")
}

func TestAReportShowsNoSpellingOfAPassword(t *testing.T) {
	h, dir := newHost(t)
	const steps = `"steps":[{"action":"type","target":"#user","value":"admin","description":"Name"},
		{"action":"type","target":"#realm","value":"staff","description":"Realm"},
		{"action":"type","target":"#password","value":"Don't-tell!","description":"Next"},
		{"action":"click","target":"Go","description":"Send"}]`
	sdktest.WriteFiles(t, dir, map[string]string{
		"results/as-don-t-tell-0a1b2c3d.json": `{"name":"As Don't-tell!","tags":["Don't-tell!"],"result":"failed",
			"url":"http://me:basic-99@localhost/admin/login?token=untyped-77&next=/staff/home","completed_at":"2030-01-01",
			"summary":"Saw Don%27t-tell! Don%27t%2dtell%21 Don%2527t-tell! Don\\u0027t-tell! Don\\'t-tell! Don&#39;t-tell!",
			"step_results":[{"step_index":3,"status":"failed","actual":"No such button",
				"screenshot_path":"results/screenshots/as-don-t-tell-0a1b2c3d/step-4.png"}],` + steps + `}`,
		"results/escaped.json": `{"name":"Escaped","result":"failed","completed_at":"2020-01-01",
			"summary":"Saw caf%E9%u20ACsecret","steps":[{"action":"type","target":"#password","value":"café€secret"}]}`,
		"pending/later.json": `{"name":"Later as Don't-tell!","url":"http://localhost/",` + steps + `}`,
	})
	page := uat(t, h, 0, "report", "--out", "-")
	lacks(t, page+uat(t, h, 0, "report", "--junit"), "t-tell", "2dtell", "basic-99", "untyped-77", "caf%E9")
	has(t, page, "/admin/login", "/staff/home", "Escaped")
	order := `(?s)No such button.*step-4.png</code> is missing.*<ol>.*Not run: Later`
	if !regexp.MustCompile(order).MatchString(page) {
		t.Errorf("a failure and its screenshot should come first:\n%s", page)
	}
}

// inNameAndTags is a test whose steps do not say that what they type is a password.
var inNameAndTags = args{"name": "As hunter22", "tags": []string{"hunter22"}, "steps": []args{
	{"action": "type", "target": "#k", "value": "hunter22", "description": "Fill in hunter22"},
}}

func TestOnlyATestsJSONHoldsAPasswordThatItsNameRepeats(t *testing.T) {
	h, dir := newHost(t)
	queued := h.OK("uat_queue_test", definition(inNameAndTags)).Text
	has(t, queued, "Test ID: as-hidden-")
	id := add(h, inNameAndTags)
	has(t, h.OK("uat_claim_test", id).Text, "Value/Expected: hunter22")
	completed := h.OK("uat_complete_test", finish(id, args{
		"step_results": []args{{"step_index": 0, "status": "passed", "secret": true}},
	})).Text
	lacks(t, queued+completed+h.OK("uat_get_results", nil).Text+uat(t, h, 0, "worker", "--dry-run"), "hunter22")

	files, err := filepath.Glob(filepath.Join(dir, "*", "as-*"))
	if err != nil || len(files) != 4 {
		t.Fatalf("want the JSON and the Markdown of two tests: %v, %v", files, err)
	}
	for _, file := range files {
		wantMode(t, file, 0o600)
		if holds := strings.Contains(sdktest.ReadFile(t, file), "hunter22"); holds != (filepath.Ext(file) == ".json") {
			t.Errorf("%s holds the password: %v", file, holds)
		}
	}

	h.Wire.ReadOnly = true
	lacks(t, h.OK("uat_get_pending", nil).Text+h.OK("uat_get_results", nil).Text, "hunter22")
	has(t, h.OK("uat_get_pending", args{"tag": "hunter22"}).Text, "No pending tests")
}

func TestAQueueThatEveryoneCouldReadIsClosedAndStillWorks(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(t, dir, halfRun)
	sdktest.Must(t, os.Chmod(filepath.Join(dir, "results"), 0o755))
	has(t, h.OK("uat_claim_test", args{"test_id": "later"}).Text, "swordfish")
	for _, folder := range []string{"pending", "in-progress", "results", "archive"} {
		wantMode(t, filepath.Join(dir, folder), 0o700)
	}
	if _, err := os.Stat(filepath.Join(dir, "pending/.gitignore")); err == nil {
		t.Error("git now ignores a folder that its owner may have been committing")
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	sdktest.Must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has the mode %v, want %v", path, info.Mode().Perm(), want)
	}
}
