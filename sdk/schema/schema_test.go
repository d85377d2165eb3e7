package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

type sample struct {
	Name  string            `json:"name" desc:"Who" min:"1" code:"bad_name"`
	Count int               `json:"count" default:"20" max:"50"`
	On    *bool             `json:"on"`
	Kinds []string          `json:"kinds,omitempty" enum:"a,b"`
	Env   map[string]string `json:"env,omitempty"`
	Edits []struct {
		Old string `json:"old" pattern:"^v"`
	} `json:"edits,omitempty"`
}

func sampleSchema(t testing.TB) *Schema {
	s, err := For[sample]()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestForWritesAPortableSchema(t *testing.T) {
	const want = `{"type":"object","properties":{"name":{"type":"string","description":"Who","minLength":1},` +
		`"count":{"type":"integer","default":20,"maximum":50},"on":{"type":"boolean"},` +
		`"kinds":{"type":"array","items":{"type":"string","enum":["a","b"]}},` +
		`"env":{"type":"object","properties":{},"additionalProperties":{"type":"string"}},` +
		`"edits":{"type":"array","items":{"type":"object","properties":{"old":{"type":"string","pattern":"^v"}},` +
		`"required":["old"]}}},"required":["name"]}`
	if got, err := json.Marshal(sampleSchema(t)); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestForRefusesWhatClientsCannotExpress(t *testing.T) {
	type tree struct{ Children []tree }
	type badDefault struct {
		N int `default:"x"`
	}
	for want, derive := range map[string]func() (*Schema, error){
		"contains itself":         For[tree],
		"has no JSON Schema type": For[struct{ V any }],
		"tag default":             For[badDefault],
	} {
		if _, err := derive(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCheckCoercesByDeclaredType(t *testing.T) {
	for given, want := range map[string]string{
		`{"name":5,"count":" 7 ","on":"TRUE"}`:          `{"count":7,"name":"5","on":true}`,
		`{"name":"null","count":null,"on":"null"}`:      `{"count":20,"name":"null"}`,
		`{"name":"a","count":3.0,"kinds":"a"}`:          `{"count":3,"kinds":["a"],"name":"a"}`,
		`{"name":"a","kinds":"[\"a\",\"b\"]"}`:          `{"count":20,"kinds":["a","b"],"name":"a"}`,
		`{"name":"a","env":"{\"K\":1}","absent":null}`:  `{"count":20,"env":{"K":"1"},"name":"a"}`,
		`{"name":"a","edits":["{\"old\":\"v1\"}"]}`:     `{"count":20,"edits":[{"old":"v1"}],"name":"a"}`,
		`"{\"name\":\"the whole object as a string\"}"`: `{"count":20,"name":"the whole object as a string"}`,
	} {
		if got, violations := sampleSchema(t).Check([]byte(given)); string(got) != want || violations != nil {
			t.Errorf("%s: got %s, %v", given, got, violations)
		}
	}
}

func TestCheckListsEveryViolation(t *testing.T) {
	_, violations := sampleSchema(
		t,
	).Check([]byte(`{"name":"","count":1.5,"on":"yes","kinds":["a","c"],"edits":[{"old":"x"},{}],"Counts":1}`))
	var got []string
	for _, v := range violations {
		got = append(got, v.Code+"|"+v.String())
	}
	const want = `|Counts is not known; did you mean count? (known: name, count, on, kinds, env, edits)
bad_name|name must not be empty
|count must be a whole number, not 1.5
|on must be true or false, not "yes"
|kinds.1 must be one of a, b, not "c"
|edits.0.old must match ^v, not "x"
|edits.1.old is required`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

// encoding/json matches a key in any case, so such a key would replace the value that was checked.
func TestAnOpenObjectPassesNoOtherSpellingOfAKnownKey(t *testing.T) {
	s, err := For[struct {
		Item struct {
			Size int `json:"size" min:"0"`
		} `json:"item" open:"true"`
	}]()
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"Size", "siZe", "ſize"} {
		clean, violations := s.Check([]byte(`{"item":{"size":1,"other":-1,"` + key + `":-1}}`))
		if string(clean) != `{"item":{"other":-1,"size":1}}` || len(violations) != 1 ||
			!strings.Contains(violations[0].String(), key+" is not known; did you mean size?") {
			t.Errorf("%s: got %s, %v", key, clean, violations)
		}
	}
}

func FuzzWhatPassesDecodesAndPassesAgain(f *testing.F) {
	f.Add(`{"name":"a","count":"1e1","kinds":"a","env":{"a":true}}`)
	f.Add(`{"name":"a","count":-9223372036854775809}`)
	f.Add(`[[[`)
	s := sampleSchema(f)
	f.Fuzz(func(t *testing.T, given string) {
		clean, violations := s.Check([]byte(given))
		if violations != nil {
			return
		}
		again, violations := s.Check(clean)
		if err := json.Unmarshal(clean, new(sample)); err != nil || violations != nil || string(again) != string(clean) {
			t.Errorf("%s became %s, then %s: %v %v", given, clean, again, violations, err)
		}
	})
}
