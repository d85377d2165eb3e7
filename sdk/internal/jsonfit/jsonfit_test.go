package jsonfit

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestMarshalWritesNilsAsEmpty(t *testing.T) {
	type inner struct{ List []int }
	value := struct {
		Text    string
		Map     map[string]int
		Inner   []*inner
		Omitted []int `json:",omitzero"`
	}{Text: "<&>", Inner: []*inner{{}}}
	if got, err := Marshal(value); err != nil || string(got) != `{"Text":"<&>","Map":{},"Inner":[{"List":[]}]}` {
		t.Errorf("got %s, %v", got, err)
	}
	if value.Inner[0].List != nil {
		t.Error("the value was changed")
	}
}

func TestFitCutsWhatIsLargeAndSaysSo(t *testing.T) {
	data, _ := Marshal(
		map[string]any{"exit": 1, "items": make([]int, 5000), "log": "start" + strings.Repeat("é", 5000) + "end"},
	)
	fitted, note := Fit(data, 2000, "Ask for less.")
	var got struct {
		Exit            int
		Items           []int
		Log, Truncation string
		Truncated       bool
	}
	if err := json.Unmarshal(fitted, &got); err != nil || len(fitted) > 2000 || note != "" {
		t.Fatalf("%d bytes, note %q: %v", len(fitted), note, err)
	}
	if got.Exit != 1 || len(got.Items) == 0 || !got.Truncated || !strings.HasPrefix(got.Log, "starté") ||
		!strings.HasSuffix(got.Log, "éend") ||
		!strings.HasSuffix(got.Truncation, " of 5000; log lacks its middle. Ask for less.") {
		t.Errorf("got %s", fitted)
	}

	data, _ = Marshal(make([]int, 5000))
	if _, note := Fit(data, 1000, ""); !strings.Contains(note, "the result shows the first") {
		t.Errorf("a list's note is %q", note)
	}
}

func FuzzFitKeepsJSONValid(f *testing.F) {
	f.Add(`{"a":["`+strings.Repeat(`\u0000é`, 100)+`",{"b":[1,2,3]}],"truncated":false}`, uint16(100))
	f.Add(`[[],{},null,1e400]`, uint16(1))
	f.Fuzz(func(t *testing.T, data string, limit uint16) {
		if !json.Valid([]byte(data)) {
			return
		}
		if fitted, _ := Fit([]byte(data), int(limit), "hint"); !json.Valid(fitted) {
			t.Errorf("got %s", fitted)
		}
	})
}
