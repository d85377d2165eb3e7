package joblog

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestTailSurroundsTheFailure(t *testing.T) {
	for log, want := range map[string]string{
		"1 2 3 4 5 6 7":                             "3 4 5 6 7",
		"1 2 3 4 ##[error]x 5 6 7 8 9":              "2 3 4 ##[error]x 5",
		"##[error]x 1 2 3 4 5 ##[error]y":           "2 3 4 5 ##[error]y",
		"1 EXIT 2 3 4 5 6 7 ##[error]upload 8 9 10": "1 EXIT",
	} {
		r := NewReader(5)
		for line := range strings.FieldsSeq(log) {
			fmt.Fprintf(r, "job\tstep\t%s\r\n", strings.Replace(line, "EXIT", exitMark, 1))
		}
		if got := strings.NewReplacer("\n", " ", exitMark, "EXIT").Replace(r.Steps()[0].Tail); got != want {
			t.Errorf("%s gave %s", log, got)
		}
	}
}

func FuzzWritesMaySplitAnywhere(f *testing.F) {
	f.Add("a\tb\t##[error]c\nno columns\na\tb\t^[[1md", uint(7))
	f.Fuzz(func(t *testing.T, log string, at uint) {
		at %= uint(len(log) + 1)
		whole, split := NewReader(3), NewReader(3)
		fmt.Fprint(whole, log)
		fmt.Fprint(split, log[:at])
		fmt.Fprint(split, log[at:])
		if a, b := whole.Steps(), split.Steps(); !reflect.DeepEqual(a, b) {
			t.Errorf("%+v differs from %+v", a, b)
		}
	})
}
