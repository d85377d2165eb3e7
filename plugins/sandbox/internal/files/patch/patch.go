// Package patch reads a patch over many files, and applies a file's hunks to its text.
//
// It takes a unified diff as git or diff prints it, and the "*** Begin Patch" form.
// Models write both, with wrong line numbers and counts, so a hunk is placed by its
// lines alone, and only where there is no doubt.
//
// A hunk that fits in several places is refused, unless the order of the hunks or the line after its @@ settles it.
// A patch cannot change a binary file's content, a link or a submodule.
package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const maxSize = 32 << 20

// An Action is what a patch does to a file.
type Action int

// The actions. A Rename or a Copy may have hunks too.
const (
	Modify Action = iota
	Add
	Delete
	Rename
	Copy
)

// A File is the part of a patch that is about one file.
type File struct {
	Action Action
	// Path is the file that is read, added or deleted, and To the new one of a Rename or a Copy.
	Path, To string
	// Executable, if not nil, sets or clears the x bits.
	Executable *bool
	Hunks      []Hunk

	// oldBlob is the start of git's id for the content that the diff was made from.
	oldBlob string
}

// A Hunk is one passage of a file, with its changes.
type Hunk struct {
	lines []line
	// start is the index of its first line in the old file, by its header, or -1.
	start int
	// anchors are lines that come before it in the file, in this order.
	anchors []string
	// atEnd says that it reaches the end of the file. tellsEnding says that it also
	// tells whether the last line has a line ending.
	atEnd, tellsEnding bool
}

// A line has its line ending, unless the patch says that it has none.
type line struct {
	kind byte
	text string
}

// The kinds of line, by their first character in a patch.
const (
	kept    = ' '
	removed = '-'
	added   = '+'
)

// Parse reads a patch. Hunks that come before any file's name are for defaultPath.
func Parse(text, defaultPath string) ([]File, error) {
	if len(text) > maxSize {
		return nil, sdk.Errorf(sdk.CodeTooLarge, "the patch has over %d MiB; apply it in parts", maxSize>>20)
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	// A CR on a header is the patch's own. One on a hunk's lines alone is the file's.
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	r := &reader{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	var files []File
	var err error
	if start := slices.IndexFunc(r.lines, startsAnyForm); start >= 0 && isEnvelopeStart(r.lines[start]) {
		r.next = start
		files, err = parseEnvelope(r)
	} else {
		files, err = parseUnified(r, defaultPath)
	}
	if err == nil && len(files) == 0 {
		err = sdk.Errorf(sdk.CodeInvalidArgument, `the patch changes no file; give a unified diff with "--- a/PATH", `+
			`"+++ b/PATH" and "@@" lines, or one that starts with "*** Begin Patch"`)
	}
	return files, err
}

func startsAnyForm(text string) bool {
	return isEnvelopeStart(text) || hasAnyPrefix(text, "diff ", "--- ", "@@")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// A reader goes through the lines of a patch, which have no LF.
type reader struct {
	lines []string
	next  int
}

func (r *reader) done() bool { return r.next >= len(r.lines) }

// peek returns the line that is ahead lines after the next one, or "".
func (r *reader) peek(ahead int) string {
	if r.next+ahead >= len(r.lines) {
		return ""
	}
	return r.lines[r.next+ahead]
}

// take passes the next line if it starts with prefix, and returns the rest of it.
func (r *reader) take(prefix string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(r.peek(0), prefix)
	if ok {
		r.next++
	}
	return strings.TrimSuffix(rest, "\r"), ok
}

// fault returns an error about the next line.
func (r *reader) fault(format string, args ...any) error {
	return sdk.Errorf(sdk.CodeInvalidArgument, "line %d of the patch (%q): %s",
		r.next+1, clip.Line(r.peek(0), 100), fmt.Sprintf(format, args...))
}

const badHunkLine = "each line of a hunk must start with a space, - or +"

// readHunkLines adds to h the lines that follow, until one is no hunk's or ends is true.
// An empty line is a kept one whose space was trimmed, unless it is among the last.
func (r *reader) readHunkLines(h *Hunk, ends func() bool) {
	bare := 0
	for ; !r.done() && !ends(); r.next++ {
		text := r.peek(0)
		switch {
		case text == "" || text == "\r":
			h.lines = append(h.lines, line{kept, text + "\n"})
			bare++
			continue
		case text[0] == kept || text[0] == removed || text[0] == added:
			h.lines = append(h.lines, line{text[0], text[1:] + "\n"})
		case strings.HasPrefix(text, `\ `) && len(h.lines) > 0:
			last := &h.lines[len(h.lines)-1]
			last.text = strings.TrimSuffix(last.text, "\n")
			h.atEnd, h.tellsEnding = true, true
		default:
			h.lines = h.lines[:len(h.lines)-bare]
			return
		}
		bare = 0
	}
	h.lines = h.lines[:len(h.lines)-bare]
}

// side returns the texts of the lines that are not of the kind without.
func (h Hunk) side(without byte) (texts []string) {
	for _, l := range h.lines {
		if l.kind != without {
			texts = append(texts, l.text)
		}
	}
	return texts
}
