package register

import (
	"strings"
	"testing"
)

var entry = Entry{Name: "lds", Command: `/my "bin"/lds`, Args: []string{"--yolo"}, Path: "/bin"}

func TestJSONKeepsAllElse(t *testing.T) {
	const added = `"lds": {
      "command": "/my \"bin\"/lds",
      "args": ["--yolo"],
      "env": {
        "PATH": "/bin"
      }
    }`
	for given, want := range map[string]string{
		"":          "{\n  \"servers\": {\n    " + added + "\n  }\n}\n",
		"// mine\n": "// mine\n{\n  \"servers\": {\n    " + added + "\n  }\n}\n",
		"{\n  \"servers\": {\n    // theirs\n    \"a\": {}, // last\n  },\n}":                         "{\n  \"servers\": {\n    " + added + ",\n    // theirs\n    \"a\": {}, // last\n  },\n}",
		`{"servers":{"lds":{"command":/* old */"x","args":[],"env":{"PATH":"","K":"v"},"off":true}}}`: `{"servers":{"lds":{"command":/* old */"/my \"bin\"/lds","args":["--yolo"],"env":{"PATH":"/bin","K":"v"},"off":true}}}`,
	} {
		saved := []func(string) string{strings.Clone}
		if strings.Contains(given, "\n") {
			saved = append(saved, func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") })
		}
		for _, as := range saved {
			if got, err := inJSON("servers", false)([]byte(as(given)), entry); err != nil || string(got) != as(want) {
				t.Errorf("%q became %q: %v", as(given), got, err)
			}
		}
	}
	for _, given := range []string{`{"servers":[]}`, `{"a":`, `[]`} {
		if got, err := inJSON("servers", false)([]byte(given), entry); err == nil {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestTOMLIsOnlyAppendedTo(t *testing.T) {
	got, err := inTOML([]byte("model = 'x' # mine"), entry)
	if want := "model = 'x' # mine\n[mcp_servers.lds]\ncommand = \"/my \\\"bin\\\"/lds\"\nargs = [\"--yolo\"]\nenv.PATH = \"/bin\"\n"; err != nil ||
		string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := inTOML(got, entry); err == nil {
		t.Error("the table was added twice")
	}
}
