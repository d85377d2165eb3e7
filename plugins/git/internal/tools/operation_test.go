package tools

import (
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestAPersonsOperationIsNamedAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		operation string
		command   []string
	}{
		"merge":          {"merge", []string{"merge", "w"}},
		"rebase":         {"rebase", []string{"rebase", "w"}},
		"rebase --apply": {"rebase", []string{"rebase", "--apply", "w"}},
		"one pick":       {"cherry-pick", []string{"cherry-pick", "w"}},
		"two picks":      {"cherry-pick", []string{"cherry-pick", "w", "HEAD"}},
		"revert":         {"revert", []string{"revert", "w"}},
		"am":             {"am", []string{"am", ".git/w.patch"}},
		"bisect":         {"bisect", []string{"bisect", "start"}},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := conflicting(t)
			f.git("format-patch", "-1", "--output="+filepath.Join(f.dir, ".git/w.patch"), "w")
			_ = f.try(c.command...)
			f.write(files{"a.txt": "half resolved\n"})
			before := f.git("status", "--porcelain=v2", "--branch")

			st := get[statusResult](f, "git_status", nil)
			equal(t, []string{string(st.Operation), string(st.StartedBy)}, []string{c.operation, "a person"})
			code := "operation_in_progress"
			if c.operation == "merge" {
				code = "merge_in_progress"
			}
			for tool, call := range map[string]args{
				"git_commit":     {"message": "m"},
				"git_restore":    {"paths": "a.txt"},
				"git_reset":      {"mode": "hard", "target": "HEAD"},
				"git_switch":     {"branch": "new", "create": true},
				"git_merge":      {"branch": "w", "into_branch": "main"},
				"git_stash_push": nil,
				"git_continue":   nil,
				"git_abort":      nil,
			} {
				sdktest.Contains(t, f.Fail(tool, call, code).Text, c.operation, "a person")
			}
			equal(t, f.git("status", "--porcelain=v2", "--branch"), before)
			equal(t, f.read("a.txt"), "half resolved\n")
		})
	}
}

func TestAPersonsMergeAfterAnAgentsIsThePersons(t *testing.T) {
	f, _ := conflicting(t)
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, "merge_conflict")
	equal(t, get[statusResult](f, "git_status", nil).StartedBy, "you")
	f.git("merge", "--abort")
	_ = f.try("merge", "w")
	f.Fail("git_merge_abort", nil, "merge_in_progress")
}
