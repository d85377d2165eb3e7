package tools

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

type (
	args    = sdktest.Args
	fileSet = map[string]string
)

func newHost(t *testing.T, content fileSet) *sdktest.Host {
	h := sdktest.New(t, Plugin())
	sdktest.WriteFiles(t, h.Root(), content)
	backdate(h)
	return h
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got  %.2000q\nwant %.2000q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// allFiles describes everything under the root.
func allFiles(t *testing.T, h *sdktest.Host) (all []string) {
	t.Helper()
	sdktest.Must(t, filepath.WalkDir(h.Root(), func(path string, d fs.DirEntry, err error) error {
		sdktest.Must(t, err)
		info, err := d.Info()
		sdktest.Must(t, err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = sdktest.ReadFile(t, path)
		}
		all = append(all, fmt.Sprint(path[len(h.Root()):], " ", info.Mode(), " ", content))
		return nil
	}))
	return all
}

func TestCodeToolsNeedYolo(t *testing.T) {
	h := newHost(t, nil)
	strict := h.ToolNames()
	equal(t, sdktest.Get[infoResult](h, "workspace_info", nil).Tools, strict)
	h.SetMode(sdk.Yolo)
	added := slices.DeleteFunc(h.ToolNames(), func(name string) bool { return slices.Contains(strict, name) })
	equal(t, added, []string{"list_funcs", "execute_func", "sandbox_python", "sandbox_python_file"})
	equal(t, len(strict), 24)
}

func TestTheLeanAndTheCoreTools(t *testing.T) {
	var lean, core []string
	for _, tool := range all() {
		if tool.Lean {
			lean = append(lean, tool.Name)
		}
		if tool.Core {
			core = append(core, tool.Name)
		}
	}
	equal(t, lean, strings.Fields(`project_snapshot tree search_files read_file read_files read_image write_file edit_file
		apply_patch delete_file move_file sandbox_history sandbox_rollback run_command`))
	equal(t, core, strings.Fields("find_files search_files read_file write_file edit_file apply_patch"))
}

// withPath returns, for each way to give a tool a path, a call that gives it path.
func withPath(path string) map[string]args {
	calls := map[string]args{
		"search_files":       {"path": path, "query": "a"},
		"find_files":         {"path": path, "pattern": "*"},
		"replace_in_files":   {"path": path, "query": "a", "replacement": "b"},
		"apply_patch update": {"patch": "*** Update File: " + path + "\n-a\n+b"},
		"apply_patch add":    {"patch": "*** Add File: " + path + "\n+b"},
		"apply_patch delete": {"patch": "*** Delete File: " + path},
		"apply_patch move":   {"patch": "*** Update File: plain\n*** Move to: " + path},
		"edit_file":          {"path": path, "old_text": "a", "new_text": "b"},
		"sandbox_edit":       {"path": path, "old_string": "a", "new_string": "b"},
		"apply_patch":        {"path": path, "edits": []args{{"old_text": "a", "new_text": "b"}}},
		"move_file from":     {"source": path, "destination": "moved"},
		"move_file to":       {"source": "plain", "destination": path},
		"run_command":        {"command": "true", "cwd": path},
	}
	for _, tool := range []string{"write_file", "sandbox_write", "sandbox_append"} {
		calls[tool] = args{"path": path, "content": "x"}
	}
	for tool := range strings.FieldsSeq(`list_files tree read_file read_image sandbox_read sandbox_head sandbox_tail
		delete_file sandbox_history sandbox_rollback sandbox_python_file`) {
		calls[tool] = args{"path": path}
	}
	return calls
}

func TestEveryToolIsConfined(t *testing.T) {
	h := newHost(t, fileSet{"plain": "a", "sub/.Git/config": "a", "key.pem": "a"})
	h.SetMode(sdk.Yolo)
	h.SetConfig("[files]\nhide = ['*.pem']")
	outside := sdktest.TempDir(t)
	sdktest.WriteFiles(t, outside, fileSet{"secret": "a"})
	sdktest.Must(t, os.Symlink(outside, h.Root()+"/out"))
	before := allFiles(t, h)
	for _, path := range []string{
		"../x", "none/../../x", outside + "/secret", "out/secret", "out/new/file", "sub/.Git/config", ".git", "key.pem",
	} {
		for tool, call := range withPath(path) {
			code := h.Call(strings.Fields(tool)[0], call).Code
			isOutside := !strings.Contains(strings.ToLower(path), ".git") && path != "key.pem"
			if code != sdk.CodePathNotAllowed && (!isOutside || code != requests.CodeNeeded) {
				t.Errorf("%s of %s gave the code %q", tool, path, code)
			}
		}
	}
	h.Fail("delete_file", args{"path": "sub", "recursive": true}, sdk.CodePathNotAllowed)
	h.Fail("delete_file", args{"path": ".", "recursive": true}, sdk.CodePathNotAllowed)
	equal(t, allFiles(t, h), before)
	equal(t, sdktest.Get[treeResult](h, "tree", nil).Entries, []string{"out", "plain", "sub/"})
	equal(t, len(sdktest.Get[listResult](h, "list_files", nil).Entries), 3)
	equal(t, h.OK("search_files", args{"query": "a"}).Text,
		`{"matches":[{"path":"plain","line":1,"text":"a"}],"truncated":false}`)
}

func TestBadArgumentsAreNeverInternalErrors(t *testing.T) {
	h := newHost(t, nil)
	h.SetMode(sdk.Yolo)
	for _, path := range []string{
		"", ".", "/", "-x", "a\x00b", "dir", "dir/", "plain/", "plain/x", "a\nb",
		strings.Repeat("n", 300), strings.Repeat("a/", 1<<18),
	} {
		for tool, call := range withPath(path) {
			sdktest.WriteFiles(t, h.Root(), fileSet{"plain": "a"})
			_ = os.Mkdir(h.Root()+"/dir", 0o755)
			if tool == "sandbox_python_file" {
				continue
			}
			if reply := h.Call(strings.Fields(tool)[0], call); reply.Code == sdk.CodeInternal {
				t.Errorf("%s %.50q: %s", tool, path, reply.Text)
			}
		}
	}
	const huge = json.Number("9007199254740991")
	h.OK("read_file", args{"path": "plain", "start_line": huge, "end_line": huge})
	h.OK("sandbox_read", args{"path": "plain", "offset": huge, "limit": huge})
	h.OK("sandbox_tail", args{"path": "plain", "lines": huge})
	h.OK("project_snapshot", args{"max_depth": huge, "max_entries": huge, "readme_bytes": huge})
	h.Fail("search_files", args{"query": "(", "regex": true}, sdk.CodeInvalidArgument)
	h.Fail("search_files", args{"query": "a\nb"}, sdk.CodeInvalidArgument)
	h.Fail("tree", args{"exclude": []string{"["}}, sdk.CodeInvalidArgument)
	h.Fail("run_command", args{"command": "echo", "args": []string{"\x00"}}, sdk.CodeInvalidArgument)
	t.Setenv("LOCALMCP_MAX_FILE", "lots")
	h.Fail("read_file", args{"path": "plain"}, sdk.CodeInvalidConfig)
}

func TestTheToolsAreDescribedBriefly(t *testing.T) {
	h := newHost(t, nil)
	h.SetMode(sdk.Yolo)
	type described struct {
		Description string
		Properties  map[string]described
		Items       *described
	}
	var check func(name string, value described)
	check = func(name string, value described) {
		if value.Items != nil {
			value = *value.Items
		}
		for key, property := range value.Properties {
			if property.Description == "" {
				t.Errorf("%s.%s has no description", name, key)
			}
			check(name+"."+key, property)
		}
	}
	for _, tool := range h.Manifest().GetTools() {
		var input described
		sdktest.Must(t, json.Unmarshal(tool.GetInputSchemaJson(), &input))
		check(tool.GetName(), input)
		_, takesDir := input.Properties["working_dir"]
		equal(t, fmt.Sprint(tool.GetName(), takesDir), fmt.Sprint(tool.GetName(), tool.GetName() != "workspace_info"))
	}
	equal(t, len(instructions(sdk.Settings{Profile: sdk.ProfileCode})) <= 450, true)
}
