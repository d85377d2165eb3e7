package audit

import (
	"strings"
	"testing"
)

func TestSummarise(t *testing.T) {
	long := strings.Repeat("make test; ", 50)
	for given, want := range map[string]string{
		`{"path":"a.go","start_line":3}`:                      `{"path":"a.go","start_line":3}`,
		`{"content":"abc","api_key":5}`:                       `{"api_key":"<hidden>","content":"<3 bytes>"}`,
		`{"args":["--password","x","TOKEN=x","-v"]}`:          `{"args":["--password","***","TOKEN=***","-v"]}`,
		`{"url":"https://me:pw@example.com"}`:                 `{"url":"https://me:***@example.com"}`,
		`{"args":["-u","me:pw"]}`:                             `{"args":["-u","me:***"]}`,
		`{"command":"DB_PASS=x ` + long + `"}`:                `{"command":"DB_PASS=*** ` + long + `"}`,
		`{"message":"` + strings.Repeat("x", 500) + `"}`:      `{"message":"<500 bytes>"}`,
		`{"n":[1,2,3,4,5,6,7,8,9,10],"deep":[[[[[["x"]]]]]]}`: `{"deep":[[["<1 items>"]]],"n":[1,2,3,4,5,6,7,8,"<2 more>"]}`,
		`{"name":"As pw","steps":"pw","url":"/a"}`:            `{"name":"<5 bytes>","steps":"<2 bytes>","url":"/a"}`,
		`{"edits":" [{\"new_text\":\"pw\"}]"}`:                `{"edits":[{"new_text":"<2 bytes>"}]}`,
		`{"glob":"[1].go","line":"3"}`:                        `{"glob":"[1].go","line":"3"}`,
		`{broken`:                                             `"<7 bytes>"`,
	} {
		if got := Summarise([]byte(given)); got != want {
			t.Errorf("%.60s: got %s", given, got)
		}
	}
}
