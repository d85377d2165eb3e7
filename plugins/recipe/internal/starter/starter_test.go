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
	for want, files := range map[string]map[string]string{
		"default .: go vet ./... | go test ./...":            {"go.mod": "", "tools/go.mod": ""},
		"default .: cargo clippy --all-targets | cargo test": {"Cargo.toml": ""},
		"default .: ruff check . | pytest -q":                {"pyproject.toml": ""},
		"default .: uv run ruff check . | uv run pytest -q":  {"pyproject.toml": "", "uv.lock": ""},
		"default .: npm run lint | npm test --":              {"package.json": `{"scripts": {"lint": "eslint ."}}`},

		"go .: golangci-lint run | go test ./...; my web-npm my web:  | pnpm test": {"go.mod": "", ".golangci.yml": "", "my web/package.json": "{}", "my web/pnpm-lock.yaml": ""},
	} {
		h := sdktest.New(t, sdk.Plugin{Name: "recipe", Commands: []sdk.Command{Command()}})
		if _, stderr, exit := h.Command("init"); exit != 1 || !strings.Contains(stderr, "found no") {
			t.Errorf("in an empty folder: %d, %s", exit, stderr)
		}
		sdktest.WriteFiles(t, h.Root(), files)
		h.Command("init")
		config := targets.Load([]string{filepath.Join(h.Root(), targets.FileName)})
		found := config.Problems
		for _, target := range config.Targets {
			found = append(
				found,
				target.Name+" "+target.Dir+": "+strings.Join(
					target.Argv(targets.Lint),
					" ",
				)+" | "+strings.Join(
					target.Argv(targets.Test),
					" ",
				),
			)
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
