package tools

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

func newHost(t *testing.T) (h *sdktest.Host, dir string) {
	h = sdktest.New(t, Plugin())
	h.Wire.Root = ""
	t.Setenv("UAT_DIR", "~/queue")
	return h, filepath.Join(os.Getenv("HOME"), "queue")
}

func definition(changes args) args {
	d := args{
		"name":  "Sign in!",
		"url":   "http://localhost/",
		"steps": []args{{"action": "click", "target": "#go", "description": "Go", "dropped": 1}},
	}
	maps.Copy(d, changes)
	return d
}

func add(h *sdktest.Host, changes args) args {
	return args{
		"test_id": regexp.MustCompile(`Test ID: (\S+)`).
			FindStringSubmatch(h.OK("uat_queue_test", definition(changes)).Text)[1],
	}
}

func finish(id, changes args) args {
	all := args{"test_id": id["test_id"], "status": "passed", "summary": "Fine"}
	maps.Copy(all, changes)
	return all
}

// has wants the parts in order.
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%s", part, text)
		}
	}
}

func TestALife(t *testing.T) {
	h, dir := newHost(t)
	has(t, h.OK("uat_dashboard", nil).Text, "Pass rate: N/A")
	has(t, h.OK("uat_get_pending", nil).Text, "No pending tests")
	id := add(h, args{"tags": []string{"a", "b"}, "context": "Why"})
	name := id["test_id"].(string)
	if !regexp.MustCompile(`^sign-in-[0-9a-f]{8}$`).MatchString(name) {
		t.Errorf("the id is %s", name)
	}
	add(h, args{"name": "Urgent\nID: forged", "priority": "critical"})
	has(t, h.OK("uat_get_pending", nil).Text, "(2):", "1. [CRITICAL] Urgent ID: forged", "Tags: none",
		"2. [MEDIUM] Sign in!", "Steps: 1 | Tags: a, b")
	has(t, h.OK("uat_get_pending", args{"tag": "b"}).Text, "(1):")
	has(t, sdktest.ReadFile(t, dir, "pending", name+".md"), "# UAT Test: Sign in!", "**ID:** "+name, "## Context",
		"### Step 1: Go\n- **Action:** click")
	lacks(t, sdktest.ReadFile(t, dir, "pending", name+".json"), "dropped")

	has(t, h.Fail("uat_complete_test", finish(id, nil), "not_claimed").Details, name)
	h.Fail("uat_reset_test", id, "already_pending")
	h.Fail("uat_get_results", id, "not_found")
	has(t, h.OK("uat_claim_test", id).Text, "🔄 Test claimed: Sign in!", "--- EXECUTION INSTRUCTIONS ---", "Step 1: Go",
		"Target: #go", "Context: Why")
	h.Fail("uat_claim_test", id, "already_claimed")
	h.Fail("uat_complete_test", finish(id, args{"step_results": []args{{"step_index": 1, "status": "passed"}}}),
		"invalid_argument")
	has(t, h.OK("uat_get_test", id).Text, "Test found in in-progress/:\n\n{", `"claimed_by": "claude-chrome"`)

	done := finish(
		id,
		args{
			"step_results": []args{{"step_index": 0, "status": "passed", "actual": "<ok>", "mine": true}},
			"environment":  args{"os": "plan9"},
		},
	)
	has(t, h.OK("uat_complete_test", done).Text, "✅ Test completed", "Result: PASSED", "Saved to: results/"+name+".json")
	h.Fail("uat_complete_test", done, "already_completed")
	h.Fail("uat_claim_test", id, "already_completed")
	has(t, h.OK("uat_get_results", id).Text, `"status": "completed"`, `"result": "passed"`, `"actual": "<ok>"`,
		`"mine": true`, `"os": "plan9"`)
	has(t, sdktest.ReadFile(t, dir, "results", name+".md"), "**Result:** ✅ PASSED", "### ✅ Go", "- **os:** plan9")
	has(t, h.OK("uat_get_results", args{"since": "2020-01-01"}).Text, "📊 Test Results (1):",
		"ID: "+name+" | Result: PASSED")
	has(t, h.OK("uat_get_results", args{"status": "failed"}).Text, "No test results found")
	has(t, h.OK("uat_get_results", args{"since": "2999-01-01"}).Text, "No test results found")
	has(t, h.OK("uat_dashboard", nil).Text, "1 (critical 1 · high 0", "Completed:   1 (✅ 1", "Pass rate: 100.0%")

	has(t, h.OK("uat_reset_test", id).Text, "♻️ Test reset to pending", "results/")
	lacks(t, h.OK("uat_get_test", id).Text, "summary", "claimed_at", "plan9")
}

func TestOwners(t *testing.T) {
	first, _ := newHost(t)
	second, third := first.Another(), first.Another()
	id := add(first, nil)
	first.OK("uat_claim_test", id)
	second.OK("uat_reset_test", id)
	second.OK("uat_claim_test", id)
	third.Fail("uat_complete_test", finish(id, nil), "already_claimed")
	second.Stop()
	first.Fail("uat_complete_test", finish(id, nil), "claim_lost")
	third.OK("uat_complete_test", finish(id, nil))
}

func TestBadArguments(t *testing.T) {
	h, _ := newHost(t)
	for _, id := range []any{nil, "", "../x", "A", "a\x00", strings.Repeat("a", 101), []int{1}} {
		for _, tool := range []string{"uat_get_test", "uat_claim_test", "uat_reset_test"} {
			h.Fail(tool, args{"test_id": id}, "invalid_test_id")
		}
	}
	for _, changes := range []args{
		{"name": " "}, {"url": "file:///x"}, {"url": "/x"}, {"priority": "now"}, {"tags": strings.Repeat("t", 101)},
	} {
		h.Fail("uat_queue_test", definition(changes), "invalid_argument")
	}
	for _, steps := range []any{nil, []args{}, 3, []args{{"action": "wait", "description": " "}}} {
		h.Fail("uat_queue_test", definition(args{"steps": steps}), "invalid_steps")
	}
	steps := []args{{"action": "wait", "description": "d"}, {"action": "fly", "description": "d"}}
	has(t, h.Fail("uat_queue_test", definition(args{"steps": steps}), "invalid_steps").Details,
		`{"errors":[{"step_index":1,"error":"action must be`)
	h.Fail("uat_queue_test",
		definition(args{"steps": []args{{"action": "wait", "description": strings.Repeat("d", 5<<20)}}}), "too_large")
	for _, path := range []string{"/a.png", `C:\a.png`, "~/a.png", `a\..\b.png`} {
		h.Fail(
			"uat_complete_test",
			finish(args{"test_id": "x"},
				args{"step_results": []args{{"step_index": 0, "status": "passed", "screenshot_path": path}}}),
			"path_not_allowed",
		)
	}
	id := add(h, nil)
	h.OK("uat_claim_test", id)
	for _, result := range []args{
		{"step_index": -1}, {"step_index": 200}, {"step_index": 0, "step_Index": -1},
		{"step_index": 0, "Status": "great"},
	} {
		result["status"] = "passed"
		h.Fail("uat_complete_test", finish(id, args{"step_results": []args{result}}), "invalid_argument")
	}
	h.OK("uat_complete_test", finish(id, nil))
	h.Fail("uat_get_results", args{"since": "yesterday"}, "invalid_argument")
	h.Fail("uat_claim_test", args{"test_id": "absent"}, "not_found")
}

func TestFilesOfOthers(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(t, dir, map[string]string{
		"pending/hand.json": "\uFEFF{\r\n\"zeta\": 12345678901234567890, \"id\": \"../../else\", \"name\": " +
			"\"By hand\", \"priority\": \" High\", \"tags\": null,\r\n" +
			`"steps": [{"action": "Wait", "value": 500, "own": {"b": 1}}]}` + "\r\n",
		"pending/null.json":           "null",
		"pending/half.json":           `{"name":`,
		"archive/old.json":            "{}",
		"pending/x.json.0a1b2c3d.tmp": "{",
	})
	if err := os.Symlink("hand.json", filepath.Join(dir, "pending/link.json")); err != nil {
		t.Fatal(err)
	}
	h.Fail("uat_claim_test", args{"test_id": "link"}, "path_not_allowed")
	h.Fail("uat_claim_test", args{"test_id": "null"}, "corrupt_queue_file")
	has(t, h.OK("uat_get_pending", nil).Text, "[HIGH] By hand", "ID: hand",
		"⚠️ Skipped 3 unreadable file(s): half.json, link.json, null.json")
	has(t, h.OK("uat_get_test", args{"test_id": "old"}).Text, "archive/")
	h.Fail("uat_reset_test", args{"test_id": "old"}, "not_found")

	id := args{"test_id": "hand"}
	has(t, h.OK("uat_claim_test", id).Text, "Action: wait", "Value/Expected: 500")
	h.OK("uat_complete_test", finish(id, nil))
	h.OK("uat_reset_test", id)
	has(t, sdktest.ReadFile(t, dir, "pending/hand.json"), "{\n  \"zeta\": 12345678901234567890,", `"value": 500`,
		`"b": 1`, `"reset_at"`)
}

func TestAResultForNoStepInAFile(t *testing.T) {
	h, dir := newHost(t)
	sdktest.WriteFiles(
		t,
		dir,
		map[string]string{
			"in-progress/odd.json": `{"steps":[{"action":"wait"}],"step_results":[],"Step_Results":[{"step_index":7}]}`,
		},
	)
	h.OK("uat_complete_test", finish(args{"test_id": "odd"}, nil))
	has(t, sdktest.ReadFile(t, dir, "results/odd.md"), "PASSED")
}

func TestScreenshotsAndPasswords(t *testing.T) {
	h, dir := newHost(t)
	const password = "open sesame&1"
	id := add(h, args{"context": "Use " + password, "steps": []args{
		{
			"action":      "type",
			"target":      "Password",
			"value":       password,
			"description": "<script>",
		},
		{"action": "wait", "description": "b"},
		{"action": "wait", "description": "c"},
	}})
	has(t, h.OK("uat_claim_test", id).Text, password)
	shot := "results/screenshots/" + id["test_id"].(string) + "/a.png"
	sdktest.WriteFiles(t, dir, map[string]string{shot: "\x89PNG\r\n\x1a\n", "../outside.png": "\x89PNG\r\n\x1a\n"})
	if err := os.Symlink("../outside.png", filepath.Join(dir, "link.png")); err != nil {
		t.Fatal(err)
	}
	completed := h.OK(
		"uat_complete_test",
		finish(id, args{"status": "failed", "summary": "Typed " + password, "step_results": []args{
			{
				"step_index":      0,
				"status":          "failed",
				"actual":          "?p=open+sesame%261",
				"screenshot_path": shot,
			},
			{"step_index": 1, "status": "skipped", "screenshot_path": "link.png"},
		}}),
	).Text
	other := add(h, args{"name": "Newer"})
	h.OK("uat_claim_test", other)
	h.OK("uat_complete_test", finish(other, nil))

	page, _, _ := h.Command("uat", "report", "--out", "-")
	has(t, page, "50.0%", "Sign in!", "&lt;script&gt;", "data:image/png;base64,", "link.png</code> is missing", "Newer")
	junit, _, _ := h.Command("uat", "report", "--junit")
	has(t, junit, `tests="2" failures="1"`, `<failure message="Typed [hidden]">1. [failed] &lt;script&gt;`)
	lacks(
		t,
		completed+page+junit+h.OK("uat_get_results", id).Text+h.OK("uat_get_test", id).Text+sdktest.ReadFile(t, dir,
			"results", id["test_id"].(string)+".md"),
		"sesame",
	)
	has(t, h.OK("uat_get_results", args{"limit": 1}).Text, "(2):", "1 older result(s) not shown")

	step := func(index int) args { return args{"test_id": id["test_id"], "screenshot": index} }
	has(t, string(h.OK("uat_get_results", step(0)).Content.GetBlocksJson()[1]), "image/png")
	h.Fail("uat_get_results", step(1), "path_not_allowed")
	h.Fail("uat_get_results", step(2), "not_found")
	h.OK("uat_reset_test", id)
	has(t, h.OK("uat_claim_test", id).Text, password)
	if _, err := os.Stat(filepath.Join(dir, shot)); err == nil {
		t.Error("a reset left the screenshot")
	}
}
