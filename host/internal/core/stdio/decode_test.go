package stdio

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestALineOverTheLimitIsRefusedByItsID(t *testing.T) {
	input := io.MultiReader(strings.NewReader(`{"id":"big","params":"`),
		strings.NewReader(strings.Repeat("x", maxLine)), strings.NewReader("\"}\nnext"))
	var got []string
	for line, tooLong := range lines(input) {
		_, refusal := decode(line, tooLong)
		got = append(got, string(refusal))
	}
	if len(got) != 2 || !strings.Contains(got[0], `"id":"big","error":{"code":-32600`) ||
		!strings.Contains(got[1], "-32700") {
		t.Errorf("got %q", got)
	}
}

func FuzzEveryLineIsAMessageOrIsRefused(f *testing.F) {
	f.Add("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n{\"id\":{}}\n\n[1]\n{\"id\":-}")
	f.Fuzz(func(t *testing.T, input string) {
		for line, tooLong := range lines(strings.NewReader(input)) {
			if msg, refusal := decode(line, tooLong); (msg == nil) != json.Valid(refusal) {
				t.Errorf("%q gave %v and %s", line, msg, refusal)
			}
		}
	})
}
