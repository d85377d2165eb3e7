package overlap

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/store"
)

// A memo keeps git's answers from one Survey to the next, so that git is asked only about
// what has changed. A key names all that its answer depends on: commits, and files' stamps.
type memo struct {
	file store.File[answers]
	// last are the answers of the last Survey, and used those of this one, which alone are kept.
	last, used answers
	isNew      bool
}

// answers are by the hash of their keys.
type answers map[string]answer

// An answer has one of its fields set.
type answer struct {
	Commit string   `json:"commit,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Lines  Lines    `json:"lines,omitzero"`
}

// Remember makes the Survey use the answers in the file at path, and leave its own there when it is closed.
// It suits a Survey of all checkouts that is made again and again.
func (s *Survey) Remember(path string) {
	s.memo = &memo{file: store.File[answers]{Path: path, Version: 1}, used: answers{}}
	s.memo.last, _ = s.memo.file.Read() // git can answer again
}

// recall returns the answer for the parts of a key, and calls ask if there is none.
// If a part is empty, or there is no memo, nothing is remembered.
func (m *memo) recall(ask func() (answer, error), key ...string) (found answer, err error) {
	if m == nil || slices.Contains(key, "") {
		return ask()
	}
	hash := store.Key(strings.Join(key, "\x00"))
	found, ok := m.used[hash]
	if !ok {
		found, ok = m.last[hash]
	}
	if !ok {
		// JSON would spoil a name that is not UTF-8.
		if found, err = ask(); err != nil || !utf8.ValidString(strings.Join(found.Paths, "/")) {
			return found, err
		}
		m.isNew = true
	}
	m.used[hash] = found
	return found, nil
}

func (m *memo) save() {
	if m != nil && m.isNew {
		_ = m.file.Write(m.used) // git can answer again
	}
}

// fingerprint returns a text that changes whenever a checkout's commit or uncommitted
// files do. It is empty if they could change and leave it as it is.
func fingerprint(top, head string, uncommitted []string) string {
	folders, err := disk.OpenTree(top)
	if err != nil || head == "" {
		return ""
	}
	defer folders.Close()
	var all strings.Builder
	now := time.Now()
	for _, path := range uncommitted {
		var info disk.Info
		dir, name, err := folders.Parent(path)
		if err == nil {
			info, err = dir.Stat(name)
		}
		// A folder here is a submodule, whose commit has no bearing on its stamp.
		if err != nil && !disk.IsAbsent(err) || info.Mode.IsDir() || info.Recent(now) {
			return ""
		}
		fmt.Fprintf(&all, "%q %v\n", path, info.Stamp)
	}
	return head + store.Key(all.String())
}
