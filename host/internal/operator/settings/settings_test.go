package settings

import (
	"fmt"
	"strings"
	"testing"
)

var edits = []Edit{
	Set(`/my "bin"/lds`, "servers", "lds", "command"),
	Set([]string{"--yolo"}, "servers", "lds", "args"),
	Add("Bash", "permissions", "deny"),
}

var samples = map[string][]string{
	"a.json": {
		"{}",
		"{\n  \"servers\": {\n    // theirs\n    \"a\": {}, // last\n  },\n}\n",
		"{\n\t\"permissions\": {\n\t\t\"deny\": [\n\t\t\t\"x\" // why\n\t\t]\n\t}\n}\n",
		`{"permissions":{"deny":["Bash"]},"servers":{"lds":{"command":/* old */"x","args":[ ],"off":true}}}`,
		"{\n  \"servers\": {\"a\": 1},\n  \"servers\": {\"b\": 2}\n}\n",
	},
	"a.toml": {
		"",
		"model = 'x' # mine",
		"[servers.lds]\ncommand = 'old' # mine\n\n[permissions]\ndeny = [\n  'x',\n]\n",
		"servers.lds.off = true\npermissions = { allow = [] }\n",
	},
}

func TestUndoGivesBackTheSameBytes(t *testing.T) {
	for path, texts := range samples {
		for _, text := range texts {
			for _, text := range []string{text, byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n")} {
				applied, changes, err := Apply(path, text, edits)
				if err != nil {
					t.Fatalf("%q: %v", text, err)
				}
				if again, more, _ := Apply(path, applied, edits); again != applied || more != nil {
					t.Errorf("a second time, %q became %q", applied, again)
				}
				if strings.Contains(text, "\r\n") && strings.Count(applied, "\n") != strings.Count(applied, "\r\n") {
					t.Errorf("%q has mixed line endings", applied)
				}
				if undone, kept, err := Undo(path, applied, changes); undone != text || kept != nil || err != nil {
					t.Errorf("%q became %q, and then %q: %v, %v", text, applied, undone, kept, err)
				}
			}
		}
	}
}

func TestTheLayoutGivesBackWhatUndoCannotKnow(t *testing.T) {
	for path, texts := range map[string][]string{
		"a.json": {"", "\n", "// mine\n", "{ }", "{\n}\n", "{\"servers\": {\r\n},\n\"k\": \"secret\", \"permissions\": { }}"},
		"a.toml": {"a = 1\r\n[permissions]\nb = 2\n[servers.lds]\r\nkey = 'secret'\n", "a = 1\r\nb = 2\n", "\n\n"},
	} {
		for _, text := range texts {
			applied, changes, _ := Apply(path, text, edits)
			layout := LayoutOf(path, text, applied, changes)
			undone, _, _ := Undo(path, applied, changes)
			if got := layout.Restore(undone); got != text || strings.Contains(fmt.Sprint(layout), "secret") {
				t.Errorf("%q came back as %q, by %v", text, got, layout)
			}
			if edited := "\t" + undone; layout.Restore(edited) != edited {
				t.Errorf("%q was changed, though it had been edited", edited)
			}
		}
	}
}

func TestNewValuesKeepTheirOrder(t *testing.T) {
	edits := []Edit{Add(1, "old"), Add(2, "old"), Add(1, "first"), Add(2, "first"), Set(0, "second")}
	got, _, _ := Apply("a.json", `{"old":[9]}`, edits)
	if got = strings.Join(strings.Fields(got), ""); got != `{"first":[1,2],"second":0,"old":[1,2,9]}` {
		t.Errorf("got %s", got)
	}
}

func TestANewJSONFileIsIndented(t *testing.T) {
	got, _, _ := Apply("a.json", "// mine\n", edits[:1])
	want := "// mine\n{\n  \"servers\": {\n    \"lds\": {\n      \"command\": \"/my \\\"bin\\\"/lds\"\n    }\n  }\n}\n"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestUndoLeavesWhatTheUserChangedSince(t *testing.T) {
	applied, changes, _ := Apply("a.json", "", edits)
	edited := strings.NewReplacer(`["Bash"]`, "[\"WebFetch\", // mine\n\"Bash\"]", "--yolo", "--strict").Replace(applied)
	undone, kept, err := Undo("a.json", edited, changes)
	want := `{"permissions":{"deny":["WebFetch"]},"servers":{"lds":{"args":["--strict"]}}}`
	if err != nil || !Same("a.json", undone, want) || !strings.Contains(undone, "// mine") || len(kept) != 1 {
		t.Errorf("got %q, %v, %v", undone, kept, err)
	}
}

func TestPlainFiles(t *testing.T) {
	for _, text := range []string{"", "# mine\n", "a\r\nb"} {
		for _, edit := range []Edit{Add("/x"), Set("whole\n")} {
			applied, changes, err := Apply("exclude", text, []Edit{edit})
			if held, _ := Holds("exclude", applied, edit); err != nil || !held {
				t.Errorf("%q became %q: %v", text, applied, err)
			}
			if undone, _, _ := Undo("exclude", applied, changes); undone != text {
				t.Errorf("%q became %q, and then %q", text, applied, undone)
			}
		}
	}
}

func TestAFileOfAnotherShapeIsRefused(t *testing.T) {
	for _, text := range []string{`{"servers":[]}`, `{"a":`, `[]`, `{"permissions":{"deny":"Bash"}}`} {
		if got, _, err := Apply("a.json", text, edits); err == nil {
			t.Errorf("%s became %s", text, got)
		}
	}
}

// FuzzUndo checks that edits that are taken back leave every value as it was.
func FuzzUndo(f *testing.F) {
	for _, text := range samples["a.json"] {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		applied, changes, err := Apply("a.json", text, edits)
		if err != nil || !Same("a.json", text, text) {
			return
		}
		if undone, _, err := Undo("a.json", applied, changes); err != nil || !Same("a.json", undone, text) {
			t.Errorf("%q became %q: %v", text, undone, err)
		}
	})
}
