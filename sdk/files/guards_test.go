package files_test

import (
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/sdktest"
)

func TestGuards(t *testing.T) {
	h := newHost(t, map[string]string{"conf/real.env": ""})
	sdktest.Git(t, h.Root(), "config", "core.hooksPath", "tools/hooks")
	link(t, h, ".env", "conf/real.env")
	link(t, h, ".claude", "conf")
	for config, names := range map[string]map[string]bool{
		"": {
			"a/JustFile": true, "a/b.just": true, "tools/hooks": true, "conf/real.env": true, "conf/settings.json": true,
			"tools": false, "a/settings.json": false, "a/real.env": false, ".vscode": false,
		},
		"protect = ['deploy/**', '*.pem']\nunprotect = ['a/.env']": {
			"deploy": true, "a/key.pem": true, "a/.env": false, "b/.env": true,
		},
		"protect = ['{ci/run,Makefile}']": {"ci/run": true, "Makefile": true, "run": false},
	} {
		h.SetConfig("[files]\n" + config)
		protection, err := files.NewScope(t.Context(), h.Session()).Protection(h.Root())
		sdktest.Must(t, err)
		for name, want := range names {
			if got := protection.Guards(filepath.Join(h.Root(), name), false); got != want {
				t.Errorf("with %q, Guards(%s) = %v", config, name, got)
			}
		}
		if !protection.Guards(filepath.Join(h.Root(), ".vscode"), true) {
			t.Error("a link named .vscode decides where .vscode/tasks.json leads")
		}
	}
}
