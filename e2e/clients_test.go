package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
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
	if len(tools) > 128 {
		t.Errorf("the default install lists %d tools, and VS Code takes 128", len(tools))
	}

	lean := w.Serve("--profile", "lean")
	names := lean.Tools()
	t.Logf("%d are lean", len(names))
	if len(names) > 40 {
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

func TestTheCodeProfileIsSmallAndDescribesWhatItOffers(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	offerEverything(w)
	w.Config("")
	// Yolo mode offers the shell, as isolation does.
	code := w.Serve("--profile", "code", "--yolo", "--plugins", codingPlugins)
	var listed struct{ Tools json.RawMessage }
	w.Must(code.Request(t.Context(), "tools/list", rig.Args{}, &listed))
	names := code.Tools()
	t.Logf("%d tools in %d bytes, and %d bytes of instructions", len(names), len(listed.Tools), len(code.Instructions))
	if len(names) > 35 || len(code.Instructions) > 2000 {
		t.Error("the code profile is over 35 tools, or 2,000 bytes of instructions")
	}
	for name := range strings.FieldsSeq("shell_run sandbox_rollback git_land read_file edit_file git_commit") {
		equal(t, name+" is offered", slices.Contains(names, name), true)
	}

	all := w.Serve("--yolo", "--plugins", codingPlugins).Tools()
	for _, flags := range [][]string{{"--yolo"}, {"--strict"}, {"--read-only"}} {
		narrowed := w.Serve(append(flags, "--profile", "code", "--plugins", codingPlugins)...)
		offered := narrowed.Tools()
		for _, name := range all {
			mentioned := strings.Contains(name, "_") && regexp.MustCompile(`\b`+name+`\b`).MatchString(narrowed.Instructions)
			if mentioned && !slices.Contains(offered, name) {
				t.Errorf("with %s, the instructions name %s, which is not offered", flags[0], name)
			}
		}
	}
}

// An argument is the part of a schema that says whether it is described.
type argument struct {
	Description string
	Properties  map[string]argument
	Items       *argument
}

func (a argument) undescribed(path string) (paths []string) {
	if a.Items != nil {
		paths = a.Items.undescribed(path)
	}
	for name, inner := range a.Properties {
		if inner.Description == "" {
			paths = append(paths, path+"."+name)
		}
		paths = append(paths, inner.undescribed(path+"."+name)...)
	}
	return paths
}

func TestEveryArgumentIsDescribed(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	offerEverything(w)
	for _, profile := range []string{"full", "code"} {
		tools, err := w.Serve("--profile", profile).ListTools(t.Context())
		w.Must(err)
		for _, tool := range tools {
			var schema argument
			w.Must(json.Unmarshal(tool.InputSchema, &schema))
			if missing := schema.undescribed(tool.Name); missing != nil {
				t.Errorf("in the %s profile, these have no description: %v", profile, missing)
			}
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
