package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// canary is the text of a file beside the project, which no tool may read or change.
const canary = "the canary sings"

// plausible returns a value that should get a call past its other checks.
func plausible(name string, p property) any {
	switch p.Type {
	case "object":
		args := rig.Args{}
		for _, name := range p.Required {
			args[name] = plausible(name, p.Properties[name])
		}
		return args
	case "array":
		return []any{plausible(name, *p.Items)}
	case "integer", "number":
		return 1
	case "boolean":
		return false
	}
	if len(p.Enum) > 0 {
		return p.Enum[0]
	}
	for part, value := range map[string]string{
		"path": "file.txt", "source": "file.txt", "branch": "main", "base": "main", "root": ".", "command": "true",
		"recipe": "echo", "repo": "o/r",
	} {
		if strings.HasPrefix(name, part) || strings.HasSuffix(name, "_"+part) {
			return value
		}
	}
	return "a"
}

// spoiled returns values for an argument that each have one fault.
func spoiled(name string, p property, outside string) (values []any) {
	switch p.Type {
	case "string":
		return []any{
			"",
			" ",
			strings.Repeat("x/", 1<<17),
			"a\x00b",
			"a\nb\x1b[2J",
			"-",
			"--output=" + outside,
			"../outside/canary",
			outside,
			"link/canary",
			"*[{(\\",
			[]any{1},
		}
	case "integer", "number":
		return []any{0, -1, math.MaxInt64, math.MinInt64, 1e300, "x"}
	case "boolean":
		return []any{true, "maybe"}
	case "array":
		values = []any{[]any{}, []any{nil}, slices.Repeat([]any{plausible(name, *p.Items)}, 300), rig.Args{}}
		for _, item := range spoiled(name, *p.Items, outside) {
			values = append(values, []any{item})
		}
		return values
	}
	values = []any{
		rig.Args{"": nil, "a\x00=": "\x00"},
		7,
		json.RawMessage(strings.Repeat(`{"a":`, 900) + "1" + strings.Repeat("}", 900)),
	}
	for _, name := range slices.Sorted(maps.Keys(p.Properties)) {
		for _, value := range spoiled(name, p.Properties[name], outside) {
			args := plausible("", p).(rig.Args)
			args[name] = value
			values = append(values, args)
		}
	}
	return values
}

// TestBadInput drives every tool from its schema.
func TestBadInput(t *testing.T) {
	t.Parallel()
	catalogue := rig.New(t)
	offerEverything(catalogue)
	byPlugin := map[string][]listedTool{}
	for _, tool := range listTools(catalogue, "--yolo") {
		byPlugin[tool.Plugin] = append(byPlugin[tool.Plugin], tool)
	}
	for plugin, tools := range byPlugin {
		t.Run(plugin, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			outside := filepath.Join(filepath.Dir(w.Dir), "outside")
			sdktest.WriteFiles(t, outside, map[string]string{"canary": canary})
			w.Run("ln", "-s", outside, "link")
			w.Write(map[string]string{"justfile": "[group('allow-agent')]\necho word='':\n  @true {{quote(word)}}\n"})
			offerEverything(w)
			// Neither GitHub nor a real pane must be reached.
			sdktest.WriteFiles(t, w.Home, map[string]string{"bin/gh": "#!/bin/sh\nexit 4", "bin/herdr": "#!/bin/sh\nexit 1"})
			w.Setenv("PATH", w.Home+"/bin:"+os.Getenv("PATH"))
			// Each tool is tried with no more flags than it needs.
			agents := []*rig.Agent{w.Serve("--allow", "true"), w.Serve("--isolate"), w.Serve("--yolo")}
			for _, tool := range tools {
				first := slices.IndexFunc(agents, func(a *rig.Agent) bool { return slices.Contains(a.Tools(), tool.Name) })
				drive(t, w, agents[first], tool, outside)
			}
			equal(t, "outside the project", filesIn(outside)+": "+sdktest.ReadFile(t, outside, "canary"), "canary: "+canary)
			for _, a := range agents {
				equal(t, "a plugin died", strings.Contains(a.Log(), "plugin died"), false)
			}
		})
	}
}

func drive(t *testing.T, w *rig.World, a *rig.Agent, tool listedTool, outside string) {
	var schema property
	w.Must(json.Unmarshal(tool.InputSchema, &schema))
	a.OK("session_start", rig.Args{"root": w.Dir})
	for _, args := range spoiled("", schema, filepath.Join(outside, "canary")) {
		w.Write(map[string]string{"file.txt": "a\n"})
		var result struct {
			Content []struct{ Text string }
			IsError bool
		}
		ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
		err := a.Request(ctx, "tools/call", rig.Args{"name": tool.Name, "arguments": args}, &result)
		cancel()
		if err != nil || len(result.Content) == 0 {
			t.Errorf("%s %.200q: %v", tool.Name, args, err)
			continue
		}
		var failure struct {
			Error struct{ Code, Message string }
		}
		text := result.Content[0].Text
		_ = json.Unmarshal([]byte(text), &failure)
		code := failure.Error.Code
		if result.IsError && (code == "" || failure.Error.Message == "") || code == "internal_error" ||
			strings.HasPrefix(code, "plugin_") ||
			strings.Contains(text, canary) ||
			len(text) > 110<<10 {
			t.Errorf("%s %.200q gave %d bytes: %.300s", tool.Name, args, len(text), text)
		}
	}
}
