package worker

import (
	"encoding/json"
	"testing"
)

func TestOnlyAClosingVerdictPasses(t *testing.T) {
	for answer, want := range map[string]string{
		`Done. {"status":"passed","actual":"saw {braces}"}`:          "saw {braces}",
		"```json\n{\"status\": \"passed\", \"actual\": \"ok\"}\n```": "ok",
		`{"status":"failed","actual":"no"}`:                          "",
		`{"status":"passed","actual":"ok"} But then it broke.`:       "",
		`{"status":"skipped","actual":"ok"}`:                         "",
		"It passed.":                                                 "",
	} {
		output, _ := json.Marshal(map[string]string{"result": answer})
		if got, err := verdictOf(string(output)); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", answer, got, err)
		}
	}
}
