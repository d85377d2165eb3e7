package starter

import (
	"regexp"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
)

var (
	makesTest   = regexp.MustCompile(`(?m)^test:.*\n(?:\t.*\n)*?\t.*\bgo test (.*)`)
	runsGoTest  = regexp.MustCompile(`\bgo test (.*)`)
	choosesTest = regexp.MustCompile(`(?:^| )(-short|-tags[= ][\w,]+)\b`)
)

func (f folder) golang() string {
	lint := "go vet ./..."
	if f.has(".golangci.yml", ".golangci.yaml", ".golangci.toml") {
		lint = "golangci-lint run"
	}
	t := test{command: "go test"}
	// What the project's own command leaves out may need the network or a login.
	own := makesTest.FindStringSubmatch(f.read("Makefile"))
	if own == nil {
		own = runsGoTest.FindStringSubmatch(strings.Join(f.workflows, "\n"))
	}
	if own != nil {
		for _, flag := range choosesTest.FindAllStringSubmatch(own[1], -1) {
			t.command += " " + flag[1]
		}
	}
	// Where generated code is not committed, a fresh clone does not compile.
	if f.ciRuns(`\bgo generate\b`, `\b(go|make) test\b`) && ignoresGo.MatchString(f.read(".gitignore")) {
		t.before = []string{"go generate ./..."}
	}
	prepared := f.withServers(t, f.read("go.mod"), "")
	if len(prepared.before) > len(t.before) {
		prepared.command += " -count=1" // Go would take a result from its cache, though a migration has changed
	}
	return line(targets.Setup, "go mod download") + line(targets.Format, "go fmt ./...") + line(targets.Lint, lint) +
		prepared.String() + `default_path = "./..."` + "\n"
}

var ignoresGo = regexp.MustCompile(`(?m)^[^#\n]*(\.go|\b(gen|generated|mocks?)/?)\s*$`)

func cargo() string {
	return line(targets.Setup, "cargo fetch") + line(targets.Format, "cargo fmt --all") +
		line(targets.Lint, "cargo clippy --tests") + line(targets.Test, "cargo test")
}
