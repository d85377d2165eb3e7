package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

// sqlite runs a script on the journal of root with the sqlite3 program.
func sqlite(t *testing.T, root, script string) string {
	t.Helper()
	sdktest.Must(t, os.MkdirAll(filepath.Join(root, "workspace"), 0o755))
	cmd := exec.CommandContext(t.Context(), sdktest.Need(t, "sqlite3"), "-bail", filepath.Join(root, database.Name))
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("sqlite3: %v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func entry(id, section, body string) args {
	return args{"chapter_id": id, "section_name": section, "body": body}
}

// record writes a closed chapter of sections and bodies, in turns.
func record(h *sdktest.Host, id string, entries ...string) {
	h.OK("journal_open_chapter", args{"name": id, "schema_id": "minimal-v1"})
	for pair := range slices.Chunk(entries, 2) {
		h.OK("journal_append_section", entry(id, pair[0], pair[1]))
	}
	h.OK("journal_close_chapter", args{"chapter_id": id})
}

func TestCanonicalChapter(t *testing.T) {
	h := sdktest.New(t, Plugin())
	c := args{"chapter_id": "c"}
	sdktest.Equal(t, h.OK("journal_open_chapter", args{"name": "c"}).Text, "c")
	h.Fail("journal_open_chapter", args{"name": "c"}, sdk.CodeAlreadyExists)
	sdktest.Contains(t, h.Fail("journal_close_chapter", c, "no_transition").Text,
		"no transition from state 'open' on event 'close_chapter'")
	sdktest.Contains(t, h.Fail("journal_append_section", entry("c", "done", "x"), "unknown_section").Text,
		"section 'done' not found in schema")
	sdktest.Equal(t, h.OK("journal_append_section", entry("c", "Decided", "Ship\nnext session, 次回")).Text,
		"warn_carryover: Decided: 次回, next session")
	sdktest.Equal(t, h.OK("journal_append_section", entry("c", "Verified", " ")).Text, "")
	sdktest.Contains(t, h.Fail("journal_close_chapter", c, "chapter_incomplete").Text,
		"close requires section 'Done' present", "'Verified' non-empty")
	for _, section := range []string{"Verified", "Done", "Not Done", "Issues touched"} {
		h.OK("journal_append_section", entry("c", section, "x"))
	}
	h.OK("journal_append_progress", args{"chapter_id": "c", "line": "'; DROP TABLE event_log; --\x00"})
	sdktest.Equal(t, h.OK("journal_open_chapters", nil).Text, `["c"]`)
	sdktest.Equal(t, h.OK("journal_close_chapter", c).Text, "ok")
	h.Fail("journal_append_section", entry("c", "Done", "late"), "no_transition")

	sdktest.Equal(t, h.OK("journal_open_chapters", nil).Text, `[]`)
	sdktest.Equal(t, h.OK("journal_progress_of", c).Text, `["'; DROP TABLE event_log; --\u0000"]`)
	sdktest.Contains(t, h.OK("journal_chapter_list", nil).Text, `"current_state":"closed"`,
		`"decided_summary":"Ship","link":"c#decided"`)
	sdktest.Contains(t, h.OK("journal_tail", nil).Text,
		`"event_type":"open","section_name":null,"payload":"{\"initial_state\":\"open\"}"`)
	sdktest.Equal(t,
		sqlite(t, h.Root(), "PRAGMA journal_mode; SELECT count(*), sum(event_type = 'open') FROM event_log"),
		"wal\n9|1")
}

func TestNothingIsCreatedUntilAWriteSucceeds(t *testing.T) {
	h := sdktest.New(t, Plugin())
	for _, tool := range []string{"tail", "chapter_list", "open_chapters", "dump", "schema_list", "info"} {
		h.OK("journal_"+tool, nil)
	}
	h.OK("journal_projection_detach", args{"name": "file"})
	h.Fail("journal_append_section", entry("c", "Done", "x"), sdk.CodeNotFound)
	h.Fail("journal_open_chapter", args{"name": "c", "schema_id": "none-v1"}, sdk.CodeNotFound)
	h.Fail("journal_open_chapter", args{"name": "a\nb"}, sdk.CodeInvalidArgument)
	h.Fail("journal_projection_rebuild", args{"name": "file", "output_path": "j.md"}, codeNoChapters)
	if entries, _ := os.ReadDir(h.Root()); len(entries) > 0 {
		t.Errorf("made %v", entries)
	}
}

func TestJournalOfTheRustProgram(t *testing.T) {
	h := sdktest.New(t, Plugin())
	sqlite(t, h.Root(), sdktest.ReadFile(t, "testdata/legacy.sql"))
	before := sdktest.ReadFile(t, h.Root(), database.Name)
	read := func() {
		sdktest.Equal(
			t,
			h.OK("journal_grep", args{"pattern": "peas", "until": 1000}).Text,
			`[{"chapter_id":"summer","section_name":"Weather","body":"dry peas"},{"chapter_id":"spring",`+
				`"section_name":"Decided","body":"Sow peas\nearly"}]`,
		)
		sdktest.Equal(t, h.OK("journal_grep", args{"pattern": "peas", "since": 1001}).Text, `[]`)
		sdktest.Contains(t, h.OK("journal_chapter_list", args{"limit": 1, "offset": 3}).Text, `"decided_summary":"Sow peas"`)
		sdktest.Contains(t, h.OK("journal_tail", nil).Text, `"01JA0000000000000000000001_Weather"`,
			`"01JA0000000000000000000001_close"`)
		sdktest.Contains(t, h.OK("journal_dump", nil).Text, "## 1970-01-01 — lost", "### Odd", "kept", "second")
	}
	read()
	entries, _ := os.ReadDir(filepath.Join(h.Root(), "workspace"))
	if len(entries) != 1 || before != sdktest.ReadFile(t, h.Root(), database.Name) {
		t.Errorf("reading changed the journal: %v", entries)
	}
	h.OK("journal_append_progress", args{"chapter_id": "autumn", "line": "third"})
	read()
	sdktest.Equal(t, h.OK("journal_progress_of", args{"chapter_id": "autumn"}).Text, `["first","second","third"]`)
	sdktest.Equal(t, sqlite(t, h.Root(), "SELECT event_id, payload FROM event_log ORDER BY event_id DESC LIMIT 1"),
		`7ZZZZZZZZZ0000000000000100|{"body":"third"}`)

	sqlite(t, h.Root(), "UPDATE lds_setting SET value = '2' WHERE kind = 'format'")
	sdktest.Contains(t, h.Fail("journal_tail", nil, "state_unreadable").Text, "upgrade")
	sdktest.WriteFiles(t, h.Root(), map[string]string{database.Name: strings.Repeat("no database ", 100)})
	h.Fail("journal_open_chapter", args{"name": "c"}, "state_unreadable")
}

func TestConcurrentFirstWrites(t *testing.T) {
	h := sdktest.New(t, Plugin())
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if reply := h.Call("journal_open_chapter", args{"name": fmt.Sprint(i)}); reply.Code != "" {
				t.Error(reply.Text)
			}
		})
	}
	group.Wait()
	sdktest.Equal(t, sqlite(t, h.Root(), "SELECT count(*) FROM chapter_meta"), "8")
}

const memoSchema = `
schema_id: memo
version: 2
colour: ignored
states: [{id: new, initial: true}, {id: done, terminal: true}]
transitions: [{from: new, to: new, on: append_section}, {from: new, to: done, on: close_chapter}]
sections: {Gist: {append_policy: append-once}}
render: {file_projection: {chapter_header: "# Memo {name}", section_header: "## {section_name}"}}
`

func TestSchemas(t *testing.T) {
	h := sdktest.New(t, Plugin())
	h.OK("journal_open_chapter", args{"name": "adr", "schema_id": "madr-v1"})
	h.Fail("journal_close_chapter", args{"chapter_id": "adr"}, "chapter_incomplete")
	for _, section := range []string{"Context", "Decision", "Consequences"} {
		h.OK("journal_append_section", entry("adr", section, "x"))
	}
	h.OK("journal_close_chapter", args{"chapter_id": "adr"})

	for _, bad := range []string{
		"", "[", "schema_id: x\nversion: 1", strings.Replace(memoSchema, "append-once", "once", 1),
	} {
		h.Fail("journal_schema_load", args{"yaml": bad}, "invalid_schema")
	}
	sdktest.Equal(t, h.OK("journal_schema_load", args{"yaml": memoSchema}).Text, "memo-v2")
	h = h.Another()
	h.OK("journal_open_chapter", args{"name": "m", "schema_id": "memo-v2"})
	h.OK("journal_append_section", entry("m", "Gist", "x"))
	sdktest.Contains(t, h.Fail("journal_append_section", entry("m", "Gist", "y"), "append_once").Text,
		"append_once policy violated")
	sdktest.Contains(t, h.OK("journal_dump", nil).Text, "# Memo m", "\n## Gist")
	sdktest.Contains(t, h.OK("journal_schema_show", args{"key": "ytk-canonical-v1"}).Text,
		`"sections_non_empty":["Verified"`, "warn_carryover", `"section_order":["Verified"`)

	own := strings.NewReplacer("memo", "madr", "version: 2", "version: 1", "\n", "\r\n").Replace(memoSchema)
	sdktest.WriteFiles(t, h.Root(),
		map[string]string{".journal/schemas/own.yaml": "\uFEFF" + own, ".journal/schemas/bad.yaml": "["})
	list := h.OK("journal_schema_list", nil)
	sdktest.Equal(t, list.Text, `["journal-mcp-canonical-v1","madr-v1","memo-v2","minimal-v1","ytk-canonical-v1"]`)
	sdktest.Contains(t, list.Note, "bad.yaml")
	sdktest.Contains(t, h.OK("journal_schema_show", args{"key": "madr-v1"}).Text, "Gist")
}

func TestResultsAreBoundedAndCanBePaged(t *testing.T) {
	h := sdktest.New(t, Plugin())
	var file strings.Builder
	for i := range 100 {
		fmt.Fprintf(&file, "## c%d\n### Done\n%s\n", i, strings.Repeat("x", 100))
	}
	sdktest.WriteFiles(t, h.Root(), map[string]string{"j.md": file.String()})
	h.OK("journal_import", args{"path": "j.md"})
	h.Wire.MaxOutput = 3000
	for tool, in := range map[string]args{
		"journal_grep": {"pattern": "x"}, "journal_chapter_list": {}, "journal_tail": {"n": 1000},
	} {
		var ids []string
		for more := true; more; {
			in["offset"] = len(ids)
			reply := h.OK(tool, in)
			var rows []match
			reply.Decode(&rows)
			for _, row := range rows {
				ids = append(ids, row.ChapterID)
			}
			more = strings.Contains(reply.Note, fmt.Sprintf("offset=%d.", len(ids)))
			if len(reply.Text) > 3000 {
				t.Fatalf("%s gave %d bytes", tool, len(reply.Text))
			}
		}
		sdktest.Equal(t, fmt.Sprint(len(ids), ids[0], ids[len(ids)-1]), "100c99c0")
	}
	h.Fail("journal_append_section", entry("c1", "Done", strings.Repeat("x", maxBody+1)), sdk.CodeTooLarge)
}
