package tools

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// TestBadArguments gives each text argument of each tool each bad value in turn.
func TestBadArguments(t *testing.T) {
	f := setup(t)
	f.SetConfig("[git]\nallow_push = true")
	origin, outside := sdktest.TempDir(t), sdktest.TempDir(t)
	f.git("init", "-q", "--bare", origin)
	f.git("remote", "add", "origin", origin)
	f.write(files{"a.txt": "stashed"})
	f.git("stash", "-q")
	good := args{
		"path":        "a.txt",
		"paths":       "a.txt",
		"message":     "m",
		"branch":      "main",
		"into_branch": "main",
		"base":        "main",
		"mode":        "soft",
		"target":      "HEAD",
		"name":        "w",
		"index":       0,
		"sha":         f.git("rev-parse", "stash"),
		"commit":      "HEAD",
		"tag":         "v1",
		"onto":        "main",
		"commits":     "HEAD",
	}
	bad := []string{
		"",
		"--output=" + outside + "/x",
		"-",
		"a\x00b",
		"a\nb",
		"../..",
		":(bad",
		"@{-1}",
		"@{upstream}",
		strings.Repeat("x", 200_000),
	}
	for _, tool := range f.Manifest().GetTools() {
		var schema struct {
			Properties map[string]struct{ Type string }
			Required   []string
		}
		sdktest.Must(t, json.Unmarshal(tool.GetInputSchemaJson(), &schema))
		for name, property := range schema.Properties {
			if property.Type != "string" && property.Type != "array" {
				continue
			}
			for _, value := range bad {
				call := args{}
				for _, required := range schema.Required {
					call[required] = good[required]
				}
				call[name] = value
				reply := f.Call(tool.GetName(), call)
				if reply.Code == sdk.CodeInternal || reply.Code == sdk.CodeIO || strings.Contains(reply.Text, "usage:") {
					t.Errorf("%s with %s=%.40q: %s: %.300s", tool.GetName(), name, value, reply.Code, reply.Text)
				}
			}
		}
	}
	equal(t, exists(outside, "x"), false)
	f.git("fsck")
}

// TestStatusAndLogRunGitOnce keeps the tools that agents call most as cheap as git itself.
func TestStatusAndLogRunGitOnce(t *testing.T) {
	f := setup(t)
	for _, tool := range []string{"git_status", "git_log"} {
		// The first calls also read git's config.
		sdktest.Eventually(t, "one run of git for "+tool, func() bool {
			trace := filepath.Join(sdktest.TempDir(t), "trace")
			t.Setenv("GIT_TRACE", trace)
			f.OK(tool, nil)
			return strings.Count(sdktest.ReadFile(t, trace), "built-in: git") == 1
		})
	}
}
