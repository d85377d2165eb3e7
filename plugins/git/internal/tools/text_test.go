package tools

import (
	"encoding/json"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheCodeProfileAnswersAsGitDoes(t *testing.T) {
	f := setup(t)
	f.git("remote", "add", "origin", f.dir)
	f.git("fetch", "-q")
	f.git("branch", "-q", "--set-upstream-to=origin/main")
	f.commit("Second\n\nWith a body.", files{"a.txt": "a\nmore\n", "c.txt": "c\n", "d.txt": "d\n"})
	f.git("mv", "b.txt", "moved.txt")
	f.remove("d.txt")
	f.write(files{"a.txt": "a\nedited\n", "new/x.txt": "x", "new/y.txt": "y"})
	f.SetProfile(sdk.ProfileCode)
	for _, c := range []struct {
		tool  string
		call  args
		git   []string
		exact bool
	}{
		{"git_status", nil, []string{"status", "-sb"}, true},
		{"git_log", nil, []string{"log", "--oneline"}, true},
		{"git_diff", nil, []string{"diff", "HEAD"}, true},
		{"git_show", args{"path": "a.txt"}, []string{"show", "HEAD:a.txt"}, true},
		{"git_show", nil, []string{"show"}, false},
		{"git_diff", args{"stat": true}, []string{"diff", "--stat", "HEAD"}, false},
		{"git_log", args{"stat": true, "body": true}, []string{"log", "--stat"}, false},
		{"git_blame", args{"path": "a.txt"}, []string{"blame", "a.txt"}, false},
		{"git_branch_list", nil, []string{"branch", "-v"}, false},
	} {
		got, want := f.OK(c.tool, c.call).Text, f.git(c.git...)+"\n"
		if json.Valid([]byte(got)) || len(got) > len(want) || c.exact && got != want {
			t.Errorf("%s %v gave\n%s\nwhere git prints\n%s", c.tool, c.call, got, want)
		}
	}
	sdktest.Contains(t, f.OK("git_diff", args{"path": "new/x.txt"}).Text, "no changes", "untracked")
	f.write(files{".env": "secret"})
	sdktest.Contains(t, f.OK("git_commit", args{"message": "Third"}).Text, "[main ", "] Third\n 5 files changed", ".env")
}

func TestEveryArgumentIsDescribed(t *testing.T) {
	f := setup(t)
	f.SetConfig("[git]\nallow_push = true")
	for _, tool := range f.Manifest().GetTools() {
		var schema struct {
			Properties map[string]struct{ Description string }
		}
		sdktest.Must(t, json.Unmarshal(tool.GetInputSchemaJson(), &schema))
		for name, property := range schema.Properties {
			if property.Description == "" {
				t.Errorf("%s does not describe %s", tool.GetName(), name)
			}
		}
	}
}
