package confine

import "testing"

func TestThePathThatFailedIsFoundWhole(t *testing.T) {
	for line, want := range map[string]string{
		"fatal: Unable to create '/Bob's app/.git/index.lock': Read-only file system": "/Bob's app/.git/index.lock",
		"python3: can't open file '/a/b.py': [Errno 13] Permission denied":            "/a/b.py",
		"OSError: [Errno 30] Read-only file system: '/my app/x'\n":                    "/my app/x",
		"mv: cannot move '/a' to '/b c': Read-only file system":                       "/b c",
		`touch: cannot touch "/Bob's app/x": Read-only file system`:                   "/Bob's app/x",
		"bash: line 1: /my app (old)/justfile: Read-only file system":                 "/my app (old)/justfile",
		"go: open /Bob's app/x: read-only file system":                                "/Bob's app/x",
		"rename /a/x /b/y: read-only file system":                                     "/b/y",
		"/usr/bin/tee: app/justfile: Read-only file system":                           "app/justfile",
		"bash: line 1: justfile: Read-only file system":                               "justfile",
	} {
		if got := pathsInLine(line); len(got) == 0 || got[0] != want {
			t.Errorf("in %q: got %q, want %q first", line, got, want)
		}
	}
}
