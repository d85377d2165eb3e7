package settings

import (
	"crypto/sha256"
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

// A Layout holds the bytes that Undo cannot know: the spaces in an object that was empty, the kind of a line ending,
// or that a JSON file had no braces. It holds no value of the file, since that may be the key of another server.
type Layout struct {
	// Digest identifies the text that Undo gives, as long as nobody else changes the file.
	Digest string `json:"digest"`
	// Edits turn that text into the original.
	Edits []udiff.Edit `json:"edits"`
}

// LayoutOf returns what is needed beside changes to get from applied back to original, or nil if nothing is.
func LayoutOf(path, original, applied string, changes []Change) *Layout {
	undone, _, err := Undo(path, applied, changes)
	if err != nil || undone == original {
		return nil
	}
	return &Layout{Digest: digest(undone), Edits: udiff.Strings(undone, original)}
}

// Restore returns the original for a text that Undo gave. A text that somebody has changed is returned as it is.
func (l *Layout) Restore(undone string) string {
	if l == nil || l.Digest != digest(undone) {
		return undone
	}
	original, err := udiff.Apply(undone, l.Edits)
	if err != nil {
		return undone
	}
	return original
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
