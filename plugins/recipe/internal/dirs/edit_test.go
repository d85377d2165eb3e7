package dirs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// In each layout, « and » enclose what adding /new inserts.
var layouts = []string{
	"«[recipes]\ndirs = [\"/new\"]\n»",
	"# mine\r\n[pack]\r\nkeep = []«\r\n[recipes]\r\ndirs = [\"/new\"]\r\n»",
	"\ufeff[ \"recipes\" ] # here«\ndirs = [\"/new\"]»\n[pack]\ndirs = 1\n",
	"[recipes]\ndirs   = [«\"/new\"» ] # none\n",
	"[recipes]\ndirs = ['/a]#'«, \"/new\"»] # [x]\n",
	"[recipes]\r\ndirs = [\r\n\t'/a', # first«\r\n\t\"/new\",»\r\n]\r\n",
	"[recipes]\ndirs = [\n  '/a'«,» # first«\n  \"/new\"»\n]\n",
	"x = '''\n[recipes]\n'''\nrecipes.dirs = ['/a'«, \"/new\"»,]\n",
	"«recipes.dirs = [\"/new\"]\n»recipes.dotenv = true\n",
	"recipes = {« dirs = [\"/new\"],» dotenv = true }\n",
	"recipes = { dirs = ['/a'«, \"/new\"»] }\n",
}

func without(layout string) (text string) {
	for part := range strings.SplitSeq(layout, "»") {
		kept, _, _ := strings.Cut(part, "«")
		text += kept
	}
	return text
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	for _, layout := range layouts {
		before, err := parse(without(layout))
		if err != nil {
			t.Fatalf("%q: %v", layout, err)
		}
		added, err := before.add("/new")
		if err != nil || added.text != strings.NewReplacer("«", "", "»", "").Replace(layout) {
			t.Fatalf("%q: got %+v, %v", layout, added, err)
		}
		removed, err := added.remove(len(before.dirs))
		if err != nil || before.array > 0 && !strings.HasSuffix(layout, ",]\n") && removed.text != before.text {
			t.Errorf("%q: removing gave %+v, %v", layout, removed, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, layout := range layouts {
		f.Add(without(layout))
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parse(text)
		if err != nil {
			return
		}
		if d, err = d.add("/new"); err != nil {
			return
		}
		for len(d.dirs) > 0 {
			if d, err = d.remove(0); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestCommand(t *testing.T) {
	h := sdktest.New(t, sdk.Plugin{Name: "recipe", Commands: []sdk.Command{Command()}})
	home := os.Getenv("HOME")
	sdktest.WriteFiles(
		t,
		home,
		map[string]string{"dotfiles/lds.toml": "[recipes]\ndirs = ['~/old'] # kept\n", ".config/lds/justfile": ""},
	)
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
		if stdout, stderr, exit := h.Command(
			"recipe-dir",
			strings.Fields(step.args)...); exit != step.exit ||
			!strings.HasPrefix(stdout+stderr, step.want) {
			t.Errorf("%s: %d, %q, %q", step.args, exit, stdout, stderr)
		}
	}
	if got := sdktest.ReadFile(t, home, "dotfiles/lds.toml"); got != "[recipes]\ndirs = [\""+home+"/a\\\"b\"] # kept\n" {
		t.Errorf("the file is %q", got)
	}
}
