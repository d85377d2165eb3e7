package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

const monorepo = "\ufeff" + `max_output_chars = 100
[[targets]]
name = "apps"
path_prefix = "./apps/"
test = ["echo", "apps"]
default_path = "all"
lint = ["sh", "-c", "seq 1000; exit 2"]
[[targets]]
name = "web"
path_prefix = "apps/web"
cwd = "apps/web"
test = ["sh", "-c", 'echo "${PWD##*/}" "$@"', "sh"]
[[targets]]
name = "docs"
path_prefix = "docs"
lint = ["echo", "tidy"]
`

func TestPathsAreRoutedToTargets(t *testing.T) {
	h := project(t, files{".safe-dev.toml": monorepo, "apps/web/a.js": ""})
	description, _ := schemaOf(t, h, "run_tests")
	sdktest.Contains(t, description, "apps (apps), web (apps/web)")
	for path, want := range map[string]string{
		"apps/web/src/a b.js":       "web src/a b.js",
		"apps/web/":                 "web",
		"./apps/web/pkg/...":        "web ./pkg/...",
		"apps/website":              "apps apps/website",
		"apps/web/--watch":          "web ./--watch",
		"apps/web/@args":            "web ./@args",
		"apps/web/t.py::T::a[x/..]": "web t.py::T::a[x/..]",
		h.Root() + "/apps/web/a.js": "web a.js",
	} {
		r := sdktest.Get[report](h, "run_tests", args{"path": path})
		sdktest.Equal(t, len(r.Targets), 1)
		sdktest.Equal(t, *r.Targets[0].Stdout, want+"\n")
	}
	sdktest.Contains(t, h.Fail("run_tests", args{"path": "lib/x"}, targets.CodeNoTarget).Text,
		"apps (apps), web (apps/web)")
	h.Fail("run_tests", args{"path": "docs/x"}, targets.CodeNoTarget)
	h.Fail("run_tests", args{"path": "apps/\x00"}, sdk.CodeInvalidArgument)
	if err := os.Symlink(t.TempDir(), filepath.Join(h.Root(), "apps/out")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"apps/../../x", filepath.Dir(h.Root()), "apps/out/x"} {
		h.Fail("run_tests", args{"path": path}, sdk.CodePathNotAllowed)
	}

	all := sdktest.Get[report](h, "run_tests", nil)
	sdktest.Equal(t, all.Summary+"|"+*all.Targets[0].Stdout+*all.Targets[1].Stdout,
		"2 of 2 targets passed|apps all\nweb\n")
	sdktest.Equal(t, all.Targets[1].WorkingDir, h.Root()+"/apps/web")
	lint := sdktest.Get[report](h, "run_lint", nil)
	sdktest.Equal(t, lint.Summary, "1 of 2 targets passed; failed: apps")
	sdktest.Equal(t, *lint.ExitCode, 2)
	sdktest.Equal(t, lint.Truncated && len(*lint.Targets[0].Stdout) < 200 && *lint.Targets[1].Stdout == "tidy\n", true)
}

func TestOneTargetsFaultSparesTheRest(t *testing.T) {
	h := project(t, files{".safe-dev.toml": `targets = [
  {name = "slow", test = ["sleep", "300"], timeout_seconds = 0.1},
  {name = "absent", test = ["no-such-program"]},
  {name = "nowhere", test = ["true"], cwd = "gone"},
  {name = "outside", test = ["true"], cwd = "../x"},
  {name = "fine", test = ["true"], lint = "ruff check", timeout_secs = 3},
  {test = ["true"]},
]`})
	sdktest.Equal(t, strings.Join(h.ToolNames()[4:], " "), "run_tests")
	task := args{"task_id": sdktest.Get[report](h, "run_tests", args{"background": true}).ID, "wait_secs": 30}
	sdktest.Contains(t, h.OK("recipe_logs", task).Text,
		"1 of 4 targets passed; timed out: slow; failed: absent, nowhere", "not found on PATH", "does not exist",
		"cwd must be a folder inside", "lint must be a list", "did you mean timeout_seconds", "target 6 needs a name")

	sdktest.WriteFiles(t, h.Root(), files{".safe-dev.toml": "test = ["})
	sdktest.Equal(t, len(h.ToolNames()), 4)
	sdktest.Contains(t, h.ProjectTools().GetProblems()[0], ".safe-dev.toml", "line 1")
}

func TestWorktrees(t *testing.T) {
	h := project(t, nil)
	sdktest.InitRepo(
		t,
		h.Root(),
		files{
			"justfile":     "mod m\n" + allow + "where:\n  @pwd\n",
			"m.just":       allow + "where:\n  @pwd\n",
			"sub/justfile": allow + "nested:\n",
		},
	)
	sdktest.WriteFiles(t, h.Root(), files{".safe-dev.toml": "test = ['pwd']\nlint = ['pwd']"})
	tree := filepath.Join(sdktest.TempDir(t), "tree")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", tree)
	h.Fail("run_tests", args{"working_dir": tree}, sdk.CodeNotOwned)
	checkout, _ := roots.FindCheckout(tree)
	if err := claims.Open(h.Session(), checkout).Join(t.Context(), claims.Worktree(tree)); err != nil {
		t.Fatal(err)
	}

	for _, recipe := range []string{"where", "m::where"} {
		sdktest.Contains(t, h.OK("recipe_run", args{"recipe": recipe, "working_dir": tree}).Text,
			`"working_dir":"`+tree+`"`, `"stdout":"`+tree+`\n"`)
	}
	for _, tool := range []string{"run_tests", "run_lint"} {
		sdktest.Contains(t, h.OK(tool, args{"working_dir": tree}).Text, `"working_dir":"`+tree+`"`, `"stdout":"`+tree+`\n"`)
		h.Another().Fail(tool, args{"working_dir": tree}, sdk.CodeNotOwned)
	}
	for _, a := range []args{{"path": tree}, {"working_dir": "tree"}} {
		sdktest.Contains(t, h.OK("run_tests", a).Text, `"stdout":"`+tree+`\n"`)
	}
	for _, dir := range []string{"sub", tree + "/sub", ".git", t.TempDir()} {
		h.Fail("recipe_run", args{"recipe": "nested", "working_dir": dir}, sdk.CodePathNotAllowed)
	}

	h.Wire.Root = tree
	sdktest.Equal(t, *sdktest.Get[report](h, "run_tests", nil).Targets[0].Stdout, tree+"\n")
	sdktest.WriteFiles(t, tree, files{".safe-dev.toml": "test = ['echo', 'own']"})
	sdktest.Equal(t, *sdktest.Get[report](h, "run_tests", nil).Targets[0].Stdout, "own\n")
	sdktest.Equal(t, slices.Contains(h.ToolNames(), "run_lint"), false)
}

func TestExampleConfig(t *testing.T) {
	config := targets.Load([]string{"../../examples/safe-dev.toml"})
	sdktest.Equal(t, targets.Describe(config.Targets)+strings.Join(config.Problems, ""), "web (web), api (services/api)")
	for path, want := range map[string]string{
		"services/api/store":                   "go test ./store",
		"services/api/store/a_test.go":         "go test ./store",
		"services/api/a_test.go::TestA/case.1": `go test ./. -run=^TestA$/^case\.1$`,
		"services/api::TestA":                  "go test ./... -run=^TestA$",
	} {
		scoped, err := config.Scope("/p", path)
		if err != nil {
			t.Fatal(err)
		}
		sdktest.Equal(t, strings.Join(scoped[0].Argv(targets.Test), " "), want)
	}
}

func TestARunWithoutTestsIsNoPass(t *testing.T) {
	h := project(t, files{".safe-dev.toml": `test = ["sh", "-c", 'printf "ok  \tapp\t0.1s [no tests to run]\n"']`})
	selected := sdktest.Get[report](h, "run_tests", args{"path": "a::Typo"})
	sdktest.Equal(t, selected.Summary, "0 of 1 targets passed; no test ran: default")
	sdktest.Equal(t, *selected.ExitCode == 1 && *selected.Targets[0].ExitCode == 0 && selected.Targets[0].NoTestsRan, true)
	// A project that has no tests yet has not failed any.
	whole := sdktest.Get[report](h, "run_tests", nil)
	sdktest.Equal(t, whole.Summary == selected.Summary && *whole.ExitCode == 0, true)
}

func TestASlowSetupMovesToTheBackground(t *testing.T) {
	h := project(t, files{
		".safe-dev.toml": `setup = ["sh", "-c", "until [ -e go ]; do sleep 0.02; done; echo installed"]`,
	})
	h.Wire.TimeoutMs = 100
	begun := sdktest.Get[report](h, "run_setup", nil)
	sdktest.Equal(t, begun.State, runs.Running)
	sdktest.WriteFiles(t, h.Root(), files{"go": ""})
	ended := sdktest.Get[report](h, "recipe_logs", args{"task_id": begun.ID, "wait_secs": 30})
	sdktest.Equal(t, ended.Summary+": "+*ended.Targets[0].Stdout, "1 of 1 targets passed: installed\n")
}

func TestTestsInAWorktreeImportThatWorktree(t *testing.T) {
	python := sdktest.Need(t, "python3")
	h := project(t, nil)
	sdktest.InitRepo(t, h.Root(), files{
		"src/app.py":     "print('main')",
		".safe-dev.toml": "test = ['.venv/bin/python', '-Bc', 'import app']\nsetup = ['.venv/bin/python', '-V']",
	})
	sdktest.Must(t, exec.CommandContext(t.Context(), python, "-m", "venv", "--without-pip", h.Root()+"/.venv").Run())
	sites, _ := filepath.Glob(h.Root() + "/.venv/lib/python*/site-packages")
	sdktest.WriteFiles(t, sites[0], files{"__editable__.app-1.pth": h.Root() + "/src\n"})
	sdktest.Equal(t, *sdktest.Get[report](h, "run_tests", nil).Targets[0].Stdout, "main\n")

	tree := filepath.Join(h.Root(), ".worktrees", "one")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", tree)
	sdktest.WriteFiles(t, tree, files{"src/app.py": "print('worktree')"})
	h.Wire.Root = tree
	r := sdktest.Get[report](h, "run_tests", nil)
	sdktest.Equal(t, *r.Targets[0].Stdout, "worktree\n")
	sdktest.Contains(t, strings.Join(r.Notes, ""), "the main checkout's was used")
	sdktest.Contains(t, h.Fail("run_setup", nil, sdk.CodeNotFound).Text, ".venv/bin/python, which does not exist in")
}
