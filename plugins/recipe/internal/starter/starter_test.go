package starter

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/recipe/internal/targets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestInit(t *testing.T) {
	install(t, files{"pnpm": "echo 10.1.0"})
	for want, project := range map[string]files{
		"default .: go mod download | go fmt ./... | go vet ./... | go test ./...":     {"go.mod": "", "tools/go.mod": ""},
		"default .: cargo fetch | cargo fmt --all | cargo clippy --tests | cargo test": {"Cargo.toml": ""},

		"default .:  |  |  | pytest -q":        {"pyproject.toml": "", "test_a.py": ""},
		"default .:  | black . |  | pytest -q": {"pyproject.toml": "[tool.black]", "a_test.py": ""},
		"default .: uv sync --frozen | uv run ruff format . | uv run ruff check . | uv run pytest -q": {
			"pyproject.toml": "[tool.ruff]", "uv.lock": "", "tests/test_a.py": "",
		},
		"default .: sh -c python3 -m venv .venv && .venv/bin/pip install --quiet pytest ruff -e . | " +
			"ruff format . | ruff check . | .venv/bin/pytest -q": {
			"setup.py": "", "pytest.ini": "", "ruff.toml": "", ".venv/bin/pytest": "",
		},

		"default .: npm ci --prefer-offline --no-audit --no-fund | npm run fmt | npm run lint | ": {
			"package.json":      `{"scripts": {"lint": "eslint .", "format": "prettier --check .", "fmt": "prettier -w ."}}`,
			"package-lock.json": "",
		},
		"go .: go mod download | go fmt ./... | golangci-lint run | go test ./...; " +
			"my web-npm my web: pnpm install --frozen-lockfile --prefer-offline | " +
			"pnpm exec prettier --write --log-level=warn . !.*/** !**/pnpm-lock.yaml |  | pnpm run test": {
			"go.mod": "", ".golangci.yml": "", "my web/pnpm-lock.yaml": "",
			"my web/package.json": `{"scripts": {"test": "mocha"}, "devDependencies": {"prettier": "3"}}`,
		},
	} {
		h := sdktest.New(t, sdk.Plugin{Name: "recipe", Commands: []sdk.Command{Command()}})
		if _, stderr, exit := h.Command("init"); exit != 1 || !strings.Contains(stderr, "found no") {
			t.Errorf("in an empty folder: %d, %s", exit, stderr)
		}
		sdktest.WriteFiles(t, h.Root(), project)
		h.Command("init")
		config := targets.Load([]string{filepath.Join(h.Root(), targets.FileName)})
		found := config.Problems
		for _, target := range config.Targets {
			var commands []string
			for _, kind := range []targets.Kind{targets.Setup, targets.Format, targets.Lint, targets.Test} {
				commands = append(commands, strings.Join(target.Argv(kind), " "))
			}
			found = append(found, target.Name+" "+target.Dir+": "+strings.Join(commands, " | "))
		}
		if got := strings.Join(found, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}

		sdktest.WriteFiles(t, h.Root(), map[string]string{targets.FileName: "# mine"})
		if _, _, exit := h.Command("init"); exit != 1 || sdktest.ReadFile(t, h.Root(), targets.FileName) != "# mine" {
			t.Errorf("a second init exited with %d, or replaced the file", exit)
		}
	}
}

func TestTheProjectsOwnScriptFormats(t *testing.T) {
	for script, want := range map[string]string{
		"eslint --fix . && prettier -w src test": "lint:fix",
		"prettier src --write":                   "lint:fix",
		"eslint --fix .":                         "",
		"prettier -c my-w && tsc -w":             "",
	} {
		if got := formatScript(map[string]string{"lint:fix": script}); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
