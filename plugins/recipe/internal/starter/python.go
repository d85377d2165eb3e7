package starter

import (
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/plugins/recipe/internal/targets"
)

// python returns the folder's project, and one for each member if it is a workspace of uv.
func (f folder) python() []project {
	var manifest struct {
		Tool struct {
			UV struct {
				Workspace struct{ Members, Exclude []string }
			}
		}
	}
	_, _ = toml.Decode(f.read("pyproject.toml"), &manifest) // uv will report a fault
	workspace := manifest.Tool.UV.Workspace
	for _, pattern := range workspace.Exclude {
		workspace.Members = append(workspace.Members, "!"+pattern)
	}
	members := f.members(workspace.Members, "pyproject.toml")
	if len(members) == 0 || !f.has("uv.lock") {
		setup, checks := f.pythonCommands(f)
		return []project{{f.dir, "python", setup + checks}}
	}
	// Each member has its own settings for pytest and ruff, which count only in its folder.
	found := []project{{f.dir, "python", line(targets.Setup, "uv sync --frozen --all-packages")}}
	if f.has("tests", "test") {
		_, checks := f.pythonCommands(f)
		found[0].commands += checks
		return found
	}
	for _, member := range members {
		_, checks := member.pythonCommands(f)
		found = append(found, project{member.dir, "python", checks})
	}
	return found
}

var pythonTest = regexp.MustCompile(`(^|/)(test[^/]*|[^/]*_test)\.py$`)

// pythonCommands returns the lines for a folder whose environment is that of workspace.
func (f folder) pythonCommands(workspace folder) (setup, checks string) {
	usesRuff := f.has("ruff.toml", ".ruff.toml", ".venv/bin/ruff") ||
		f.mentions("pyproject.toml", "ruff") || workspace.mentions("pyproject.toml", "ruff") ||
		workspace.mentions(".pre-commit-config.yaml", "ruff")
	usesBlack := f.mentions("pyproject.toml", "[tool.black]")
	formatter, tools := "ruff format .", "pytest"
	if usesRuff {
		tools += " ruff"
	}
	if usesBlack {
		formatter, tools = "black .", tools+" black"
	}
	install := "python3 -m venv .venv && .venv/bin/pip install --quiet " + tools
	if f.has("requirements.txt") {
		install += " -r requirements.txt"
	}
	if f.has("setup.py") || f.mentions("pyproject.toml", "[project]") {
		install += " -e ."
	}

	// start is what goes before the name of a tool.
	start, setup := "", listLine(targets.Setup, "sh", "-c", install)
	switch {
	case workspace.has("uv.lock"):
		start, setup = "uv run ", line(targets.Setup, "uv sync --frozen")
	case f.has("poetry.lock"):
		start, setup = "poetry run ", line(targets.Setup, "poetry install")
	case f.has(".venv/bin/pytest"):
		start = ".venv/bin/"
	default:
		setup = suggestion("To give each worktree its own environment, also put .venv/bin/ before each tool", setup)
	}
	// A tool that the project's environment lacks is taken from PATH.
	tool := func(command string) string {
		if start == ".venv/bin/" && !f.has(start+strings.Fields(command)[0]) {
			return command
		}
		return start + command
	}
	// On a project that does not use it, ruff would rewrite every file, and its findings would stop every landing.
	format, lint := line(targets.Format, tool(formatter)), line(targets.Lint, tool("ruff check ."))
	if !usesRuff && !usesBlack {
		format = suggestion("Once the project is formatted by ruff", format)
	}
	if !usesRuff {
		lint = suggestion("Once the project passes ruff", lint)
	}
	t := test{command: tool("pytest -q")}
	if f.find(pythonTest) == "" && !f.mentions("pyproject.toml", "pytest.ini_options") && !f.has("pytest.ini") {
		t.onlyWhen = onceTested
	}
	return setup, format + lint + f.withServers(t, f.read("pyproject.toml")+f.read("requirements.txt"), start).String()
}
