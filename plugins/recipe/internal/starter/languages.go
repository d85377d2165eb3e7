package starter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
)

// line returns the line of .safe-dev.toml for a command, whose words hold no spaces.
func line(kind targets.Kind, command string) string {
	return listLine(kind, strings.Fields(command)...)
}

func listLine(kind targets.Kind, words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return fmt.Sprintf("%s = [%s]\n", kind, strings.Join(quoted, ", "))
}

// suggestion returns a command's line as a comment, after one that says when it applies.
func suggestion(when, line string) string { return "# " + when + ":\n# " + line }

func (f folder) golang() string {
	lint := "go vet ./..."
	if f.has(".golangci.yml", ".golangci.yaml", ".golangci.toml") {
		lint = "golangci-lint run"
	}
	return line(targets.Setup, "go mod download") + line(targets.Format, "go fmt ./...") +
		line(targets.Lint, lint) + line(targets.Test, "go test") + `default_path = "./..."` + "\n"
}

func cargo() string {
	return line(targets.Setup, "cargo fetch") + line(targets.Format, "cargo fmt --all") +
		line(targets.Lint, "cargo clippy --tests") + line(targets.Test, "cargo test")
}

func (f folder) python() string {
	usesRuff := f.has("ruff.toml", ".ruff.toml", ".venv/bin/ruff") ||
		f.mentions("pyproject.toml", "ruff") || f.mentions(".pre-commit-config.yaml", "ruff")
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
	case f.has("uv.lock"):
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
	return setup + format + lint + line(targets.Test, tool("pytest -q"))
}

func (f folder) node() string {
	manager, test, exec := "npm", "npm test --", "npm exec --no --"
	// Without a lock file, none must be made: it would be a change in each new worktree.
	setup := "npm install --no-package-lock --prefer-offline --no-audit --no-fund"
	switch {
	case f.has("yarn.lock"):
		manager, test, exec, setup = "yarn", "yarn test", "yarn run", "yarn install --frozen-lockfile"
	case f.has("pnpm-lock.yaml"):
		manager, test, exec, setup = "pnpm", "pnpm test", "pnpm exec", "pnpm install --frozen-lockfile --prefer-offline"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		setup = "npm ci --prefer-offline --no-audit --no-fund"
	}

	manifest := targets.ReadPackageJSON(string(f))
	uses := func(name string) bool { return manifest.DevDependencies[name]+manifest.Dependencies[name] != "" }
	format, script := line(targets.Format, manager+" run format"), formatScript(manifest.Scripts)
	switch {
	case script != "":
		format = line(targets.Format, manager+" run "+script)
	case uses("prettier"):
		// Folders whose names begin with a dot hold worktrees, and clients' settings that a confined run cannot write.
		format = line(targets.Format, exec+" prettier --write --log-level=warn . !.*/** !**/pnpm-lock.yaml")
	case uses("@biomejs/biome"):
		format = line(targets.Format, exec+" biome format --write .")
	case uses("oxfmt"):
		format = line(targets.Format, exec+" oxfmt")
	default:
		format = suggestion("Once package.json has a format script that writes files", format)
	}
	lint := line(targets.Lint, manager+" run lint")
	if manifest.Scripts["lint"] == "" {
		lint = suggestion("Once package.json has a lint script", lint)
	}
	return line(targets.Setup, setup) + format + lint + line(targets.Test, test)
}

var prettierWrites = regexp.MustCompile(`\bprettier [^&|;]*?\B(-w|--write)\b`)

// formatScript returns the name of the script that rewrites files, or "". In
// many projects the one named format only checks them.
func formatScript(scripts map[string]string) string {
	for _, name := range []string{"format:write", "format:fix", "fmt:fix", "format", "fmt"} {
		words := strings.Fields(scripts[name])
		has := func(anyOf ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(anyOf, word) })
		}
		if len(words) > 0 && (has("--write", "-w") || !has("prettier", "biome", "--check")) {
			return name
		}
	}
	// These names say less, so the script must run prettier. It knows which files the project formats.
	for _, name := range []string{"prettier:write", "prettier:fix", "prettier", "lint:fix", "fix"} {
		if prettierWrites.MatchString(scripts[name]) {
			return name
		}
	}
	return ""
}
