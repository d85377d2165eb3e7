package conform

import (
	"fmt"
	"testing"
)

func TestPortable(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"array","items":{"type":"string"}}`: "<nil>",
		`{"type":["null","array"]}`:                  `t.a: a schema must be an object with one "type"`,
		`true`:                                       `t.a: a schema must be an object with one "type"`,
		`{"type":"array"}`:                           `t.a[]: a schema must be an object with one "type"`,
		`{"type":"object"}`:                          `t.a: an object needs "properties", if only {}`,
		`{"type":"string","format":"uri"}`:           `t.a: some clients refuse "format"`,
	} {
		if got := fmt.Sprint(portable("t", []byte(`{"type":"object","properties":{"a":`+property+`}}`))); got != want {
			t.Errorf("%s: got %s", property, got)
		}
	}
}
