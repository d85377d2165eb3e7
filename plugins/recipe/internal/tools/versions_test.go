package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/internal/programs"
	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// onEachJust runs a test with the just on PATH, and with the old ones that scripts/tools installs.
func onEachJust(t *testing.T, test func(*testing.T)) {
	for _, name := range []string{"just", "just-1.35.0", "just-1.40.0"} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			sdktest.Must(t, os.Symlink(sdktest.Need(t, name), filepath.Join(bin, "just")))
			t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			test(t)
		})
	}
}

func justAtLeast(t *testing.T, minimum string) bool {
	version, err := programs.VersionOf(t.Context(), "just")
	sdktest.Must(t, err)
	return version.AtLeast(minimum)
}

func TestModulesOnEachJust(t *testing.T) {
	onEachJust(t, func(t *testing.T) {
		where := allow + "where:\n  @pwd\n"
		h := project(t, files{
			"justfile": "mod a\nmod b 'lib/b.just'\n", "a/mod.just": "mod b\n", "a/b/justfile": where, "lib/b.just": where,
		})
		for recipe, dir := range map[string]string{"a::b::where": "/a/b", "b::where": "/lib"} {
			r := sdktest.Get[report](h, "recipe_run", args{"recipe": recipe})
			sdktest.Equal(t, r.WorkingDir+" "+*r.Stdout, h.Root()+dir+" "+h.Root()+dir+"\n")
		}
		sdktest.WriteFiles(t, h.Root(), files{"justfile": "mod b 'open.txt'\n", "open.txt": where})
		sdktest.Contains(t, h.Fail("recipe_list", nil, just.CodeBroken).Text, "which an agent could write")
	})
}

// recordedJust prints a recorded dump. Asked to run a recipe, it prints what follows the recipe's name.
const recordedJust = `#!/bin/sh
case "$*" in
*--dump*) exec sed "s|PROJECT|$PWD|g" dump.json ;;
esac
while [ "$1" != -- ]; do shift; done
shift 2
printf %s "$*"
`

// withRecordedJust opens testdata/just-1.59, after the given replacements in its dump.
func withRecordedJust(t *testing.T, replacements ...string) *sdktest.Host {
	h := sdktest.New(t, Plugin())
	sdktest.Must(t, os.CopyFS(h.Root(), os.DirFS("testdata/just-1.59")))
	dump := sdktest.ReadFile(t, h.Root(), "dump.json")
	for i := 0; i < len(replacements); i += 2 {
		sdktest.Contains(t, dump, replacements[i])
		dump = strings.ReplaceAll(dump, replacements[i], replacements[i+1])
	}
	sdktest.WriteFiles(t, h.Root(), files{"dump.json": dump, "bin/just": recordedJust})
	t.Setenv("PATH", h.Root()+"/bin:"+os.Getenv("PATH"))
	return h
}

const shellCode = "a; echo 'INTERPRETED'"

// conda-forge has no just 1.59, so this test uses the real one only where it is on PATH.
func TestTheFormsOfJust159(t *testing.T) {
	var h *sdktest.Host
	wantOptions := "--release -v --named --file=a b --file=c -- latest"
	if sdktest.Need(t, "just") != "" && justAtLeast(t, "1.59") {
		h, wantOptions = project(t, nil), "<latest><true><true><word><a b><c>"
		sdktest.Must(t, os.CopyFS(h.Root(), os.DirFS("testdata/just-1.59")))
	} else {
		h = withRecordedJust(t)
	}
	for _, recipe := range []string{
		"bare-in-module", "mapped", "function", "replaced-function", "attribute", "asserted", "scripts::other-language",
	} {
		h.Fail("recipe_run", args{"recipe": recipe, "args": []string{shellCode}}, contract.CodeUnsafe)
		sdktest.Equal(t, stdout(t, h, recipe, "plain"), "plain")
	}
	h.Fail("recipe_run", args{"recipe": "open-quote", "args": []string{"a", ";b"}}, contract.CodeUnsafe)
	h.Fail("recipe_run", args{"recipe": "flag-from-parameter", "args": []string{shellCode}}, contract.CodeUnsafe)
	for _, recipe := range []string{"quoted-in-module", "listed", "scripts::lines"} {
		sdktest.Equal(t, stdout(t, h, recipe, shellCode), shellCode)
	}

	sdktest.Equal(t, stdout(t, h, "options", "latest", "--file", "a b", "--release", "--named", "-v", "--file=c"),
		wantOptions)
	all := args{"version": "latest", "release": true, "named": true, "verbose": true, "file": []string{"a b", "c"}}
	named := sdktest.Get[report](h, "options", all)
	sdktest.Equal(t, *named.Stdout, wantOptions)
	sdktest.Contains(t, strings.Join(named.Notes, ""), "dotenv file or command was not loaded")
	h.OK("options", args{"version": 2, "file": "a"})
	refused := h.Fail("options", args{"version": "1x", "file": []string{"a", "b", "c"}}, sdk.CodeInvalidArgument)
	sdktest.Contains(t, refused.Text, "version must match", "file takes at most 2")
}

func TestAFormOfAFutureJustIsNeverTakenForSafe(t *testing.T) {
	for _, replacement := range [][]string{
		{`"sub::quoted","star"`, `"renamed::quoted","star"`},
		{`["call","quote",["variable","v"]]`, `["call","quote",["call","new_function",["variable","v"]]]`},
		{`["call","quote",["variable","v"]]`, `["call","quote",["new-operator","v"]]`},
		{`["call","quote",["variable","v"]]`, `{"call":"quote","of":"v"}`},
		{`"attributes":[],`, `"attributes":["new-attribute"],`},
		{`"name":"quoted",`, `"name":"quoted","new_key":true,`},
		{`"name":"v",`, `"name":"v","new_key":true,`},
		{`"lazy":false`, `"new_setting":"on"`},
	} {
		t.Run(replacement[1], func(t *testing.T) {
			h := withRecordedJust(t, replacement...)
			h.Fail("recipe_run", args{"recipe": "quoted-in-module", "args": []string{shellCode}}, contract.CodeUnsafe)
			sdktest.Equal(t, stdout(t, h, "quoted-in-module", "plain"), "plain")
		})
	}
}

func TestAnUnreadableRecipeCostsOnlyItself(t *testing.T) {
	for _, replacement := range [][]string{
		{`"pattern":["\\d+","latest"]`, `"pattern":{"any":[]}`},
		{`"max":2`, `"max":"two"`},
		{`"multiple":true`, `"counted":true`},
		{`"name":"options",`, `"name":"options","doc":[],`},
	} {
		t.Run(replacement[1], func(t *testing.T) {
			h := withRecordedJust(t, replacement...)
			sdktest.Contains(t, h.Fail("recipe_run", args{"recipe": "options"}, just.CodeBroken).Text, "version of just")
			listed := h.OK("recipe_list", nil)
			sdktest.Contains(t, listed.Text+listed.Note, `"name":"listed"`, "recipe options of")
		})
	}
}

func TestContentThatReachesCodeIndirectlyIsGuarded(t *testing.T) {
	for _, justfile := range []string{
		"unused := shell('echo ' + env('TASK_MCP_CONTENT_K', ''))\n" + allow + "r name:\n  @true\n",
		allow + "r name:\n  @echo {{env(name, '')}}\n",
	} {
		h := project(t, files{"justfile": justfile})
		call := args{"recipe": "r", "args": "TASK_MCP_CONTENT_K", "content": args{"k": shellCode}}
		h.Fail("recipe_run", call, contract.CodeUnsafe)
	}
}
