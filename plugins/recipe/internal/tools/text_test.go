package tools

import (
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheCodeProfileGivesPlainText(t *testing.T) {
	h := project(t, files{
		"justfile": "# Say it\n" + allow + "[arg('loud', long, value='y')]\n[metadata('content', 'k', 'enum=a,b')]\n" +
			"say word loud='n' *rest:\n  @printf '\\033[1m%s\\033[0m\\n' {{quote(word)}}\n",
		".safe-dev.toml": `test = ["echo", 'ok "x"']
			format = ["sh", "-c", "echo bad >&2; exit 2"]
			lint = ["true"]
			targets = [{name = "web", lint = ["sh", "-c", "echo unused; exit 1"]}]`,
	})
	h.SetProfile(sdk.ProfileCode)
	tools := "recipe_run recipe_logs recipe_cancel run_tests run_lint run_format"
	sdktest.Equal(t, strings.Join(h.ToolNames(), " "), tools)
	sdktest.Equal(t, strings.Contains(h.Manifest().GetInstructions(), "recipe_list"), false)
	for tool, want := range map[string]string{
		"run_tests":  "ok \"x\"\n[passed]",
		"run_format": "bad\n[exit code 2]",
		"run_lint":   "== web ==\nunused\n[1 of 2 targets passed; failed: web]",
		"recipe_run": "say word [--loud] [rest...] # Say it\n  content.k: string; one of a, b\n",
	} {
		sdktest.Equal(t, h.OK(tool, nil).Text, want)
	}
	sdktest.Equal(t, h.OK("recipe_run", args{"recipe": "say", "args": "hi"}).Text, "hi\n[exit code 0]")
	sdktest.Contains(t, h.OK("recipe_logs", nil).Text, "  exit code 0  say\n", "  exit code 2  run_format\n")
}
