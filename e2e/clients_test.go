package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// codingPlugins are those that `make install` installs.
const codingPlugins = "git,gh,recipe,sandbox,shell,pack"

func TestTheTypeScriptSDKDoesTheCodingLoop(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	rig.NPM(t, "@modelcontextprotocol/sdk")
	w.Run("node", rig.Checkout("e2e/js/coding-loop.mjs"), w.Host)
	equal(t, "the merged file", w.Git("show", "main:note.txt"), "a note")
	equal(t, "branches and changes", w.Git("branch")+w.Git("status", "--short"), "* main")
}

func TestToolListsFitInClients(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	offerEverything(w)
	w.Config("")
	tools, err := w.Serve("--plugins", codingPlugins).ListTools(t.Context())
	w.Must(err)
	listed, err := json.Marshal(tools)
	w.Must(err)
	if t.Logf(
		"%d tools, of %d bytes on average",
		len(tools),
		len(listed)/len(tools),
	); len(tools) > 100 ||
		len(listed)/len(tools) > 600 {
		t.Error("the default install lists too much")
	}

	lean := w.Serve("--profile", "lean")
	names := lean.Tools()
	if t.Logf("%d are lean", len(names)); len(names) > 40 {
		t.Error("the lean profile lists too much")
	}
	if len(lean.Instructions) > 2000 {
		t.Errorf("the instructions have %d bytes, which some clients cut", len(lean.Instructions))
	}
	for _, tool := range tools {
		if regexp.MustCompile(`\b`+tool.Name+`\b`).MatchString(lean.Instructions) && !slices.Contains(names, tool.Name) {
			t.Errorf("the instructions name %s, which the lean profile lacks", tool.Name)
		}
	}
}

func TestANewProjectIsToldOfInit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	sdktest.Contains(t, w.LDS("call", "run_tests").Stderr, "lds init")
	w.Write(map[string]string{".safe-dev.toml": "test = ["})
	sdktest.Contains(t, w.LDS("call", "run_tests", "--log-level", "off").Stderr, ".safe-dev.toml", "line 1")
}
