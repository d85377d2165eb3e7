package programs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAtLeast(t *testing.T) {
	for _, c := range []struct {
		printed, minimum string
		want             bool
	}{
		{"git version 2.39.5 (Apple Git-154)", "2.34", true},
		{"gh version 2.9.0 (2022-04-27)", "2.23", false},
		{"just 1.40", "1.40.0", true},
		{"just 1.40", "1.40.1", false},
		{"v20.1.0", "18.0", true},
	} {
		if got := ParseVersion(c.printed).AtLeast(c.minimum); got != c.want {
			t.Errorf("%q at least %s: got %v", c.printed, c.minimum, got)
		}
	}
}

func TestAnUpgradeIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tool")
	for _, c := range [][2]string{
		{"1.2", path + " 1.2 is installed, and 1.10 or later is needed; upgrade it"},
		{"1.10.3", ""},
	} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\necho tool "+c[0]), 0o755); err != nil {
			t.Fatal(err)
		}
		if got := TooOld(t.Context(), path, "1.10"); got != c[1] {
			t.Errorf("version %s: got %q", c[0], got)
		}
	}
}
