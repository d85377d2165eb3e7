package tools

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

// TestMain seeds the property test, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "25")
	m.Run()
}

// garden returns an agent that has selected a book as outline-mcp stores one.
func garden(t *testing.T) *sdktest.Host {
	t.Helper()
	h := sdktest.New(t, Plugin())
	if err := os.CopyFS(shelf.Dir(), os.DirFS("testdata/shelf")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), sdktest.Need(t, "sqlite3"), "-bail",
		filepath.Join(shelf.Dir(), "garden.events.db"), ".read testdata/events.sql")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("sqlite3: %v\n%s", err, out)
	}
	h.OK("outline_select_book", args{"book": "1"})
	return h
}

func TestReadingAnExistingBook(t *testing.T) {
	h := garden(t)
	sdktest.Equal(t, h.OK("outline_shelf", nil).Text, "# Shelf (1 books)\n\n1. garden — \"Garden\" (6 nodes) ★\n")
	sdktest.Equal(t, h.OK("outline_select_book", args{"book": "garden", "quiet": true}).Text,
		"Selected: garden — \"Garden\" (6 nodes)\n\n---\n# Injected Context (1 rules)\n\n## Water early\nBefore eight.\n")
	sdktest.Equal(t, h.OK("outline_toc", args{"subtree_root": "rules"}).Text,
		"# Garden (6 nodes)\n\n1. Rules\n  1-1. Water early [inject]\n  1-2. Water twice [inject]\n")
	sdktest.Contains(t,
		h.OK("outline_node_query", args{"filter": args{"inject": "true"}, "status": "active", "include_body": true}).Text,
		"(1 matches)", "1. [aaaa2222] Water early", "   Properties: inject=true\n   Body: Before eight.")
	sdktest.Contains(t, h.OK("outline_gen_routing", nil).Text,
		"| autumn | garden | §2 Compost |\n| spring | garden | §2 Compost |")
	sdktest.Contains(t, h.Resource("outline://guides/snapshot-workflow"), "outline_snapshot_diff")
}

func TestNodeIDs(t *testing.T) {
	h := garden(t)
	for ref, want := range map[string]string{
		"1-2": "twice", "12345678": "twice", "aaaa2": "early", "EARLY": "early",
		"AAAA2222-0000-4000-8000-000000000000": "early",
	} {
		sdktest.Contains(t, h.OK("outline_toc", args{"subtree_root": ref}).Text, want)
	}
	for ref, code := range map[string]string{
		"12": "not_found", "1-": "not_found", "0": "not_found", "zzz": "not_found", "aaaa": "ambiguous_node",
		"water": "ambiguous_node",
	} {
		h.Fail("outline_toc", args{"subtree_root": ref}, code)
	}
	h.Fail("outline_node_move", args{"node_id": "", "action": "remove"}, sdk.CodeNotFound)
}

func TestSelectionBelongsToOneOwner(t *testing.T) {
	h := garden(t)
	other := h.Another()
	other.Wire.Root = ""
	sdktest.Contains(t, other.Fail("outline_toc", nil, codeNoBook).Text, "No book selected.")
	other.OK("outline_init", args{"slug": "2", "title": "Digits"})
	other.Fail("outline_init", args{"slug": "garden", "title": "Again"}, sdk.CodeAlreadyExists)
	other.Fail("outline_init", args{"slug": "../x", "title": "Out"}, sdk.CodeInvalidArgument)
	other.Fail("outline_select_book", args{"book": "../books/garden"}, sdk.CodeNotFound)
	sdktest.Equal(t, other.OK("outline_select_book", args{"book": "2"}).Text,
		"Selected: 2 — \"Digits\" (0 nodes)\n(empty)")
	sdktest.Contains(t, other.OK("outline_toc", args{"book": "garden"}).Text, "# Garden")
	other.Fail("outline_dump", args{"output_dir": "."}, sdk.CodePathNotAllowed)
	sdktest.Contains(t, h.OK("outline_toc", nil).Text, "# Garden")
	for _, tool := range h.Manifest().GetTools() {
		sdktest.Contains(t, string(tool.GetInputSchemaJson()), `"book":`)
	}
}

func TestEditsKeepUnknownFieldsAndText(t *testing.T) {
	h := garden(t)
	h.OK("outline_node_update", args{"node_id": "1-1", "body": `C:\new <b>`, "properties": args{}})
	h.OK("outline_dump", args{"output_dir": ".", "format": "json"})
	h.OK("outline_import", args{"file_path": "Garden.json"})
	stored := sdktest.ReadFile(t, shelf.Dir(), "garden.json")
	sdktest.Contains(t, stored, "\n  \"owner\": \"allotment\"", "\n        \"hue\": 12345678901234567890",
		`"body": "C:\\new <b>"`, `"status": "draft"`, "Lost shed")
	sdktest.Equal(t, h.OK("outline_toc", args{"subtree_root": "1-1"}).Text, "# Garden (6 nodes)\n\n1-1. Water early\n")
	h.OK("outline_node_update", args{"node_id": "1-1", "body": ""})
	sdktest.Contains(t, h.OK("outline_node_history", args{"node_id": "1-1"}).Text, "(2 entries)",
		`"title":"Water early","body":null`)
}

func TestOrphansAreReportedAndRecovered(t *testing.T) {
	h := garden(t)
	sdktest.Contains(t, h.OK("outline_toc", nil).Text, "2. Compost\n\n[WARNING]", "dddd0000. Lost shed\n  eeee0000. Key\n")
	h.Fail("outline_node_move", args{"node_id": "2", "action": "move", "new_parent": "shed"}, sdk.CodeInvalidArgument)
	sdktest.Equal(t, h.OK("outline_node_move", args{"node_id": "dddd0000", "action": "move", "position": 0}).Text,
		"Moved → 1. Lost shed")
	if toc := h.OK("outline_toc", nil).Text; !strings.Contains(toc, "1-1. Key") || strings.Contains(toc, "WARNING") {
		t.Error(toc)
	}
}

func TestBatchesAreAllOrNone(t *testing.T) {
	h := garden(t)
	before := sdktest.ReadFile(t, shelf.Dir(), "garden.json")
	first := args{"node_id": "cccc", "new_parent": "aaaa1"}
	sdktest.Contains(
		t,
		h.Fail("outline_node_batch_move", args{"moves": []args{first, {"node_id": "aaaa1", "new_parent": "cccc"}}},
			"node_cycle").Text,
		"move 2 of 2",
	)
	h.Fail("outline_node_batch_update",
		args{"updates": []args{{"node_id": "cccc", "title": "x"}, {"node_id": "1", "title": "x"}}},
		sdk.CodeInvalidArgument)
	h.Fail("outline_node_batch_update", args{"updates": []args{{"node_id": "Rules", "title": "x"}}}, sdk.CodeNotFound)
	sdktest.Equal(t, sdktest.ReadFile(t, shelf.Dir(), "garden.json"), before)
	sdktest.Equal(t, h.OK("outline_node_batch_move", args{"moves": []args{first}}).Text,
		"Batch move complete: 1/1 operations succeeded.")
	h.OK("outline_node_batch_update", args{"updates": []args{{"node_id": "cccc", "title": "Mulch"}}})
	sdktest.Contains(t, h.OK("outline_toc", nil).Text, "1-3. Mulch")
}

func TestHistoryOfBothKinds(t *testing.T) {
	h := garden(t)
	h.OK("outline_node_move", args{"node_id": "1", "action": "remove"})
	sdktest.Equal(
		t,
		h.OK("outline_book_history", args{"since": "1000", "until": 2500}).Text,
		`# History for "Garden" (3 entries)

1. [1970-01-01T00:00:02.500Z] update node=1 title="Compost"
2. [1970-01-01T00:00:01.500Z] delete node=ffff0000 title="Gnome (deleted)"
3. [1970-01-01T00:00:01.000Z] create node=1 title="Compost" [snapshot: start]
`,
	)
	sdktest.Contains(t, h.OK("outline_book_history", args{"limit": 1}).Text, "showing newest 1 of 6 in range")
	sdktest.Contains(t, h.OK("outline_node_history", args{"node_id": "ffff0000"}).Text, "Gnome")
	sdktest.Contains(t, h.OK("outline_node_history", args{"node_id": "Compost"}).Text, `   before: {"id":"cccc`,
		`"title":"Pile"`)
	h.Fail("outline_book_history", args{"since": "2", "until": "1"}, sdk.CodeInvalidArgument)

	log := sdktest.ReadFile(t, shelf.Dir(), "garden.changelog.json")
	sdktest.WriteFiles(t, shelf.Dir(), map[string]string{"garden.changelog.json": log[:len(log)-30]})
	sdktest.Contains(t, h.OK("outline_book_history", nil).Text, "(5 entries)", "[WARNING]")
	h.OK("outline_node_update", args{"node_id": "1", "title": "After the cut"})
	text := h.OK("outline_book_history", nil).Text
	if !strings.Contains(text, "(6 entries)") || strings.Contains(text, "WARNING") {
		t.Error(text)
	}
}

func TestSnapshots(t *testing.T) {
	h := garden(t)
	sdktest.Contains(t, h.OK("outline_snapshot_list", nil).Text, "3000 (0.4 KB) [renamed]\n2. ",
		"2000 (in the event database)\n", "1000 (in the event database) [start]")
	sdktest.Contains(t, sdktest.Get[diffResult](h, "outline_snapshot_diff", args{"from_ts": "1000", "to_ts": "2000"}).Diff,
		"--- start (1000 / 1970-01-01T00:00:01.000Z)\n+++ 2000 (2000 / ", "-- [ ] Heap\n+- [ ] Pile")
	h.Fail("outline_snapshot_diff", args{"from_ts": "2000", "to_ts": "1000"}, sdk.CodeInvalidArgument)
	h.Fail("outline_snapshot_restore", args{"timestamp": "2001"}, sdk.CodeNotFound)
	h.Fail("outline_snapshot_tag", args{"timestamp": "3000", "label": "a/b"}, sdk.CodeInvalidArgument)
	h.OK("outline_snapshot_tag", args{"timestamp": "3000", "label": " 秋 "})
	sdktest.Contains(t, sdktest.ReadFile(t, shelf.Dir(), "garden.snap.3000.meta.json"), `"label": "秋"`, `"by": "hand"`)

	toc := h.OK("outline_toc", nil).Text
	backup := regexp.MustCompile(`\d{13}`).FindString(h.OK("outline_snapshot_restore", args{"timestamp": "2000"}).Text)
	sdktest.Equal(t, h.OK("outline_toc", nil).Text, "# Garden (1 nodes)\n\n1. Pile\n")
	sdktest.WriteFiles(t, shelf.Dir(), map[string]string{"garden.json": "{"})
	h.Fail("outline_node_create", args{"title": "x", "node_type": "content"}, "state_unreadable")
	sdktest.Contains(t, h.OK("outline_shelf", nil).Text, "(failed to load)")
	h.OK("outline_snapshot_restore", args{"timestamp": backup})
	sdktest.Equal(t, h.OK("outline_toc", nil).Text, toc)

	sdktest.Contains(t, h.OK("outline_snapshot_create", args{"label": "last"}).Text, "[label: last]")
	sdktest.Contains(t, h.OK("outline_snapshot_dump_all", args{"output_dir": "out"}).Text, "Dumped 5 snapshots",
		"out/v02_2000/book.md", "[WARNING]")
	sdktest.WriteFiles(t, h.Root(), map[string]string{"out/v01_1000/book.md": "edited", "out/v01_1000/mine": "kept"})
	h.Fail("outline_snapshot_dump", args{"timestamp": "1000", "output_dir": "out"}, sdk.CodeAlreadyExists)
	h.OK("outline_snapshot_dump", args{"timestamp": "1000", "output_dir": "out", "overwrite": true})
	sdktest.Equal(t,
		sdktest.ReadFile(t, h.Root(), "out/v01_1000/book.md")+sdktest.ReadFile(t, h.Root(), "out/v01_1000/mine"),
		"# Garden\n\n- [ ] Heap\nkept")
}

func TestFilesAreConfined(t *testing.T) {
	h := garden(t)
	sdktest.Equal(t, h.OK("outline_checklist", args{"subtree_root": "1"}).Text,
		"Checklist exported to: "+h.Root()+"/1_Rules.md")
	h.Fail("outline_checklist", args{"filename": "1_Rules.md"}, sdk.CodeAlreadyExists)
	h.Fail("outline_checklist", args{"filename": "../x"}, sdk.CodeInvalidArgument)
	h.Fail("outline_checklist", args{"filename": "justfile"}, sdk.CodePathNotAllowed)
	for _, dir := range []string{"..", ".git", shelf.Dir()} {
		h.Fail("outline_dump", args{"output_dir": dir}, sdk.CodePathNotAllowed)
		h.Fail("outline_snapshot_dump_all", args{"output_dir": dir}, sdk.CodePathNotAllowed)
		h.Fail("outline_import", args{"file_path": dir + "/garden.json"}, sdk.CodePathNotAllowed)
	}
}

func TestBadImportChangesNothing(t *testing.T) {
	h := garden(t)
	for text, code := range map[string]string{
		`{"name":"a package"}`: sdk.CodeInvalidArgument, `null`: sdk.CodeInvalidArgument,
		`{"nodes":{}}`: sdk.CodeInvalidArgument,
		`{"nodes":[{"title":"x","node_type":"chapter"}]}`:               sdk.CodeInvalidArgument,
		`{"max_depth":0,"nodes":[{"title":"x","node_type":"content"}]}`: "max_depth_exceeded",
	} {
		sdktest.WriteFiles(t, h.Root(), map[string]string{"in.json": text})
		h.Fail("outline_import", args{"file_path": "in.json"}, code)
	}
	sdktest.Contains(t, h.OK("outline_snapshot_list", nil).Text, `"Garden" (3 snapshots)`)
	sdktest.WriteFiles(t, h.Root(), map[string]string{"in.json": `{"title":"Bare","nodes":[]}`})
	h.OK("outline_import", args{"file_path": "in.json"})
	sdktest.Contains(t, h.OK("outline_snapshot_list", nil).Text, `"Bare" (4 snapshots)`, "[before import]")
}
