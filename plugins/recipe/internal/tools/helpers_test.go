package tools

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

type (
	args  = sdktest.Args
	files = map[string]string
)

const (
	allow  = "[group('allow-agent')]\n"
	plugin = "[group('lds-plugin')]\n"
)

func project(t *testing.T, content files) *sdktest.Host {
	t.Helper()
	sdktest.Need(t, "just")
	h := sdktest.New(t, Plugin())
	sdktest.WriteFiles(t, h.Root(), content)
	return h
}

// stdout runs a recipe that must succeed, and returns what it printed.
func stdout(t *testing.T, h *sdktest.Host, recipe string, values ...string) string {
	t.Helper()
	r := sdktest.Get[report](h, "recipe_run", args{"recipe": recipe, "args": values})
	if *r.ExitCode != 0 {
		t.Errorf("%s %q exited with %d: %s", recipe, values, *r.ExitCode, *r.Stderr)
	}
	return *r.Stdout
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func schemaOf(t *testing.T, h *sdktest.Host, name string) (description, schema string) {
	t.Helper()
	for _, tool := range h.ProjectTools().GetTools() {
		if tool.GetName() == name {
			return tool.GetDescription(), string(tool.GetInputSchemaJson())
		}
	}
	t.Fatalf("%s is not offered: %q", name, h.ProjectTools().GetProblems())
	return "", ""
}
