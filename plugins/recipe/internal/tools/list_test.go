package tools

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/recipe/internal/allowed"
	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func names(h *sdktest.Host) string {
	var all []string
	for _, r := range sdktest.Get[[]listed](h, "recipe_list", nil) {
		all = append(all, r.Name)
	}
	return strings.Join(all, " ")
}

func TestOnlyTaggedRecipesAreServed(t *testing.T) {
	h := project(t, files{
		"justfile": "\ufeffimport 'more.just'\r\nmod sub\nalias b := build\n# Build it\n" +
			allow + "build mode='dev':\n" + plugin + "tool:\n" +
			"# [allow-agent] Old style\nlegacy:\nuntagged:\n[private]\n" + allow + "hidden:\n" + allow + "_under:\n",
		"more.just":    allow + "imported:\r\n  @echo hi\r\n",
		"sub/mod.just": "first:\n" + plugin + "inner:\n  @pwd\n",
	})
	sdktest.Equal(t, names(h), "build imported legacy sub::inner tool")
	sdktest.Contains(
		t,
		h.OK("recipe_list", nil).Text,
		`"description":"Old style"`,
		`{"name":"build","description":"Build it","parameters":["mode"],`+
			`"source":{"level":"project","source_path":"`+h.Root()+`/justfile"}`,
	)
	sdktest.Equal(t, strings.Join(h.ToolNames()[4:], " "), "sub_inner tool")
	sdktest.Equal(t, stdout(t, h, "imported"), "hi\n")
	inner := sdktest.Get[report](h, "sub_inner", nil)
	sdktest.Equal(t, *inner.Stdout, inner.WorkingDir+"\n")
	for _, name := range []string{
		"untagged", "hidden", "_under", "b", "sub", "sub::first",
		"X=1", "../build", "--evaluate", "build untagged", "a\x00",
	} {
		h.Fail("recipe_run", args{"recipe": name}, allowed.CodeNotAllowed)
	}
}

func TestChainOrder(t *testing.T) {
	h := project(t, nil)
	home := os.Getenv("HOME")
	chain := []string{
		home + "/.config/lds/justfile",
		home + "/session/Justfile",
		home + "/one.just",
		home + "/team/.justfile",
		home + "/ci/JustFile",
		h.Root() + "/justfile",
	}
	h.Wire.GlobalRecipeDir = home + "/session"
	h.SetConfig("[paths]\nglobal_justfile = '~/one.just'\n[recipes]\ndirs = ['~/team', '~/absent']")
	t.Setenv(dirs.EnvVar, home+"/ci:")
	for _, path := range chain {
		sdktest.WriteFiles(t, "/", files{path: allow + "who:\n  @echo {{justfile()}} $PWD\n"})
		sdktest.Equal(t, stdout(t, h, "who"), path+" "+h.Root()+"\n")
	}
	sdktest.WriteFiles(t, h.Root(), files{"justfile": "who:\n"})
	sdktest.Equal(t, *sdktest.Get[[]listed](h, "recipe_list", nil)[0].Source,
		allowed.Justfile{Level: allowed.Global, Path: chain[4]})
	sdktest.Equal(t, strings.Join(h.Manifest().GetReservedDirs(), " "),
		strings.ReplaceAll("~/one.just ~/team ~/absent ~/ci", "~", home))
	info := Plugin().Inspect(t.Context(), h.Session()).Info
	sdktest.Contains(t, strings.Join(info, "\n"), "global_recipe_dirs: "+home+"/session, ",
		"justfiles:\n  - Global: "+chain[0], "  - Project: "+chain[5])
}

func TestEditsNeedNoRestart(t *testing.T) {
	h := project(t,
		files{"justfile": "import 'a.just'\nimport? \"later.just\" # soon\nmod? m\n", "a.just": allow + "one:\n"})
	for _, edit := range [][3]string{
		{"a.just", "two", "two"}, {"later.just", "late", "late two"}, {"m/mod.just", "x", "late m::x two"},
	} {
		if !slices.Contains(h.ProjectTools().GetFiles(), filepath.Join(h.Root(), edit[0])) {
			t.Errorf("%s is not watched", edit[0])
		}
		sdktest.WriteFiles(t, h.Root(), files{edit[0]: allow + edit[1] + ":\n"})
		sdktest.Equal(t, names(h), edit[2])
	}
}

func TestFaultsCostOnlyTheirRecipes(t *testing.T) {
	h := project(t, files{"justfile": allow + "shared:\n[nonsense]\nx:\n", ".safe-dev.toml": "test = ['/bin/echo']"})
	h.Fail("recipe_list", nil, just.CodeBroken)
	sdktest.WriteFiles(
		t,
		os.Getenv("HOME"),
		files{
			".config/lds/justfile": allow + "shared:\n" + allow + "global:\n  @echo ok\n" +
				allow + "[metadata('content', 'k', 'type=text')]\nfaulty:\n",
		},
	)
	sdktest.Equal(t, names(h), "global")
	sdktest.Contains(t, h.OK("recipe_list", nil).Note, h.Root()+"/justfile", "nonsense", "until the user fixes it")
	sdktest.Equal(t, stdout(t, h, "global"), "ok\n")
	h.Fail("recipe_run", args{"recipe": "shared"}, just.CodeBroken)
	h.Fail("recipe_run", args{"recipe": "faulty"}, just.CodeBroken)
	sdktest.Equal(t, Plugin().Inspect(t.Context(), h.Session()).Checks[0].Status, sdk.StatusFail)

	t.Setenv("PATH", t.TempDir())
	h.Fail("recipe_run", args{"recipe": "global"}, sdk.CodeProgramNotFound)
	sdktest.Equal(t, *sdktest.Get[report](h, "run_tests", nil).ExitCode, 0)
}

func TestAnIncludeThatTheAgentCouldWriteIsRefused(t *testing.T) {
	h := project(t, files{"justfile": "import 'tasks.txt'\n", "tasks.txt": allow + "a:\n"})
	sdktest.Contains(t, h.Fail("recipe_run", args{"recipe": "a"}, just.CodeBroken).Text, "ends in .just")
	h.SetMode(sdk.Yolo)
	sdktest.Equal(t, names(h), "a")
}

func TestANewProjectIsToldOfInit(t *testing.T) {
	h := project(t, nil)
	reply := h.OK("recipe_list", nil)
	sdktest.Equal(t, reply.Text, "[]")
	sdktest.Contains(t, reply.Note, "lds init")
	sdktest.Contains(t, h.Fail("recipe_run", args{"recipe": "test"}, allowed.CodeNotAllowed).Text, "lds init")
	sdktest.Contains(t, Plugin().Inspect(t.Context(), h.Session()).Checks[1].Evidence, "lds init")
}

func TestExampleJustfile(t *testing.T) {
	h := project(t, nil)
	sdktest.InitRepo(t, h.Root(), files{"a b.go": "if fuel && ok {\n// fuel\nsay(\"fuel\")\n", "c.go": "1\n2\n3\n4\n"})
	sdktest.Git(t, h.Root(), "remote", "add", "origin", "/srv/rocket.git")
	sdktest.WriteFiles(t, os.Getenv("HOME"),
		files{".config/lds/justfile": sdktest.ReadFile(t, "../../examples/global.just")})
	call := func(tool string, a args) string { return *sdktest.Get[report](h, tool, a).Stdout }
	sdktest.Equal(t, call("greet", nil), "Hello, world!\n")
	sdktest.Equal(t, call("remote-url", nil), "/srv/rocket.git\n")
	sdktest.Contains(t, call("text-stats", args{"paths": []string{"a b.go", "c.go"}}), "./a b.go", "total")
	h.Fail("text-stats", args{"paths": "../outside"}, sdk.CodeInvalidArgument)
	sdktest.Equal(t, call("search-excluding", args{"pattern": "fu+el"}), "a b.go:1:if fuel && ok {\n")
	sdktest.Equal(t, strings.Count(call("search-excluding", args{"pattern": "fuel", "exclude": "comment"}), "\n"), 2)
	sdktest.Equal(t, call("complexity", args{"top": 1}), "cyclomatic\tlines\tfile\n3\t3\ta b.go\n")
	sdktest.Contains(t, call("complexity", args{"sort_by": "lines"}), "file\n1\t4\tc.go")

	h.Wire.Id, h.Wire.Root = "", ""
	sdktest.Equal(t, len(h.ProjectTools().GetTools()), 5)
}
