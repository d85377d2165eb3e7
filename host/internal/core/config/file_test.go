package config

import (
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	const text = "top = 1\n[table]\nkey = 2\n[[list]]\nname = 'a'\n\n[[list]]\nname = 'b'\n[[list]]\nother = 3\n"
	for key, want := range map[string]int{
		"top": 1, "table.key": 3, "table.absent": 2, "list.0.name": 5, "list.1.name": 8, "list.2.name": 9, "absent": 0,
	} {
		if got := locate(text, strings.Split(key, ".")); got != want {
			t.Errorf("%s: got line %d, want %d", key, got, want)
		}
	}
}
