package terminal

import "testing"

func TestControlsAreSpelledOut(t *testing.T) {
	const text = "é\x1b[2J\u202e\tb\n\x9b"
	if got, want := Line(text), `é\x1b[2J\u202e\tb\n`+"\uFFFD"; got != want {
		t.Errorf("Line gave %q, want %q", got, want)
	}
	if got, want := Text(text), `é\x1b[2J\u202e`+"\tb\n\uFFFD"; got != want {
		t.Errorf("Text gave %q, want %q", got, want)
	}
}
