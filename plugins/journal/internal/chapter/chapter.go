// Package chapter defines what a journal is made of.
package chapter

import (
	"strings"
	"unicode"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// Meta says where a chapter stands. Times are Unix milliseconds.
type Meta struct {
	ID       string `json:"chapter_id"`
	Schema   string `json:"schema_id"`
	State    string `json:"current_state"`
	OpenedAt int64  `json:"opened_at"`
	// ClosedAt is nil while the chapter is open.
	ClosedAt *int64 `json:"closed_at"`
}

// A Chapter is one stretch of work.
type Chapter struct {
	Meta
	// Entries are in the order in which they were made.
	Entries []Entry
}

// An Entry is one text that was appended to a section.
type Entry struct {
	Section, Body string
	At            int64
}

// Bodies returns the entries of one section.
func (c *Chapter) Bodies(section string) (bodies []string) {
	for _, e := range c.Entries {
		if e.Section == section {
			bodies = append(bodies, e.Body)
		}
	}
	return bodies
}

// CheckID judges the id of a new chapter.
func CheckID(id string) error {
	const maxBytes = 1024
	if strings.TrimSpace(id) == "" || len(id) > maxBytes || strings.ContainsFunc(id, unicode.IsControl) {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%q cannot name a chapter; give one line of at most %d bytes",
			clip.Line(id, 200), maxBytes)
	}
	return nil
}
