package dirs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestCommand(t *testing.T) {
	h := sdktest.New(t, sdk.Plugin{Name: "recipe", Commands: []sdk.Command{Command()}})
	home := os.Getenv("HOME")
	sdktest.WriteFiles(t, home,
		map[string]string{"dotfiles/lds.toml": "[recipes]\ndirs = ['~/old'] # kept\n", ".config/lds/justfile": ""})
	if err := os.Symlink(filepath.Join(home, "dotfiles/lds.toml"), h.Session().ConfigPath); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args, want string
		exit       int
	}{
		{`add ~/a"b`, "added: " + home + "/a\"b\n", 0},
		{"add " + home + "/old/", "warn: ", 0},
		{"list", home + "/old\n" + home + "/a\"b\n", 0},
		{"remove ~/old", "removed: " + home + "/old\n", 0},
		{"remove ~/old", "error: '" + home + "/old' not found in recipes.dirs\n", 1},
		{"add", "Usage", 2},
	} {
		h.SetConfig(sdktest.ReadFile(t, h.Session().ConfigPath))
		stdout, stderr, exit := h.Command("recipe-dir", strings.Fields(step.args)...)
		if exit != step.exit || !strings.HasPrefix(stdout+stderr, step.want) {
			t.Errorf("%s: %d, %q, %q", step.args, exit, stdout, stderr)
		}
	}
	if got := sdktest.ReadFile(t, home, "dotfiles/lds.toml"); got != "[recipes]\ndirs = [\""+home+"/a\\\"b\"] # kept\n" {
		t.Errorf("the file is %q", got)
	}
}
