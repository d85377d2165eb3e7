package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStringKeepsHeadAndTailOnRuneBoundaries(t *testing.T) {
	const want = "aé\n\n--- [truncated: 14 bytes total, showing first/last ~4 bytes] ---\n\néz"
	if got := String("aééééééz", 8); got != want {
		t.Errorf("got %q", got)
	}
	if got := String("exact", 5); got != "exact" {
		t.Errorf("got %q", got)
	}
	if got := Line("aéé", 2); got != "a…" {
		t.Errorf("got %q", got)
	}
}

func FuzzBufferKeepsWhatStringDoes(f *testing.F) {
	f.Add(strings.Repeat("日本語 text ", 40), uint8(31), uint8(7))
	f.Add("short", uint8(200), uint8(0))
	f.Add("nothing is kept", uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, text string, limit, step uint8) {
		buffer := NewBuffer(int(limit))
		for rest := text; rest != ""; {
			n := min(len(rest), int(step)+1)
			_, _ = buffer.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		got, want := buffer.String(), String(text, int(limit))
		if got != want || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
