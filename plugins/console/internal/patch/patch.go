// Package patch turns a file's unified diff into rows of highlighted text.
package patch

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/sourcegraph/go-diff/diff"

	"github.com/lds/lds/internal/terminal"
)

// A hunk with more bytes, or a longer line, is shown without colours, which would take too long to work out.
const maxColouredHunk, maxColouredLine = 100 << 10, 1000

// A Hunk is a stretch of a file that has changed.
type Hunk struct {
	// Heading is the line that begins with @@.
	Heading string
	Rows    []Row
}

// Kind says what became of a line.
type Kind string

// The kinds.
const (
	Kept    Kind = "kept"
	Added   Kind = "added"
	Removed Kind = "removed"
)

// A Row is a line of the old file, of the new one, or of both.
type Row struct {
	Kind Kind
	// Old and New are its numbers, or 0 where it is absent.
	Old, New int
	// Spans hold its text, with control characters spelled out.
	Spans []Span
	// EndsInCR says that it ends in a carriage return, which Spans lack.
	EndsInCR bool

	text string
}

// A Span is a piece of a line. Class names its colour, and is empty for plain text.
type Span struct{ Class, Text string }

// Parse returns the hunks of a patch for the named file. One that changes no line, as for a rename, has none.
func Parse(name, patch string) ([]Hunk, error) {
	parsed, err := diff.ParseHunksOptions([]byte(withoutHeaders(patch)), diff.ParseOptions{KeepCR: true})
	if err != nil || len(parsed) == 0 {
		return nil, err
	}
	lexer := lexerFor(name)
	hunks := make([]Hunk, len(parsed))
	for i, h := range parsed {
		hunks[i] = Hunk{
			Heading: fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", h.OrigStartLine, h.OrigLines, h.NewStartLine, h.NewLines, h.Section),
			Rows:    rowsOf(h),
		}
		// Each side is coloured as the text that it is, so that a string or a comment can span lines.
		colour(lexer, hunks[i].Rows, Added)
		colour(lexer, hunks[i].Rows, Removed)
	}
	return hunks, nil
}

// withoutHeaders returns the hunks of a patch. One for a file that becomes a link, or the reverse, has two headers.
func withoutHeaders(patch string) string {
	var hunks strings.Builder
	inHunks := false
	for line := range strings.Lines(patch) {
		inHunks = strings.HasPrefix(line, "@@ ") || inHunks && !strings.HasPrefix(line, "diff ")
		if inHunks {
			hunks.WriteString(line)
		}
	}
	return hunks.String()
}

// CountRows returns how many rows [Parse] would give, without its cost.
func CountRows(patch string) (rows int) {
	for line := range strings.Lines(withoutHeaders(patch)) {
		if line[0] != '@' && line[0] != '\\' {
			rows++
		}
	}
	return rows
}

// Slice returns the rows from the index from up to the index to, in their hunks.
func Slice(hunks []Hunk, from, to int) (part []Hunk) {
	for _, hunk := range hunks {
		count := len(hunk.Rows)
		if from < count && to > 0 {
			part = append(part, Hunk{Heading: hunk.Heading, Rows: hunk.Rows[max(from, 0):min(to, count)]})
		}
		from, to = from-count, to-count
	}
	return part
}

func rowsOf(h *diff.Hunk) (rows []Row) {
	oldLine, newLine := int(h.OrigStartLine), int(h.NewStartLine)
	for line := range strings.Lines(string(h.Body)) {
		row := Row{Kind: Kept}
		switch line[0] {
		case '+':
			row.Kind = Added
		case '-':
			row.Kind = Removed
		}
		if row.Kind != Added {
			row.Old = oldLine
			oldLine++
		}
		if row.Kind != Removed {
			row.New = newLine
			newLine++
		}
		row.text, row.EndsInCR = strings.CutSuffix(strings.TrimSuffix(line[1:], "\n"), "\r")
		row.text = terminal.Text(row.text)
		row.Spans = []Span{{Text: row.text}}
		rows = append(rows, row)
	}
	return rows
}

// lexersByName holds a chroma.Lexer, or nil, for each file name, since finding one tries every language's patterns.
var lexersByName sync.Map

func lexerFor(name string) chroma.Lexer {
	name = path.Base(name)
	if extension := path.Ext(name); extension != "" && extension != ".txt" {
		name = "file" + extension
	}
	known, ok := lexersByName.Load(name)
	if !ok {
		known, _ = lexersByName.LoadOrStore(name, lexers.Match(name))
	}
	lexer, _ := known.(chroma.Lexer)
	return lexer
}

// colour sets the Spans of all rows but those of one kind.
func colour(lexer chroma.Lexer, rows []Row, except Kind) {
	var side []*Row
	var source strings.Builder
	for i := range rows {
		if len(rows[i].text) > maxColouredLine {
			return
		}
		if rows[i].Kind != except {
			side = append(side, &rows[i])
			source.WriteString(rows[i].text + "\n")
		}
	}
	if lexer == nil || source.Len() > maxColouredHunk {
		return
	}
	tokens, err := chroma.Tokenise(lexer, nil, source.String())
	lines := chroma.SplitTokensIntoLines(tokens)
	if err != nil || len(lines) < len(side) {
		return
	}
	for i, row := range side {
		// What a person approves must be the file's text, whatever a lexer makes of it.
		if spans, text := spansOf(lines[i]); text == row.text {
			row.Spans = spans
		}
	}
}

func spansOf(line []chroma.Token) (spans []Span, text string) {
	for _, token := range line {
		span := Span{Class: classOf(token.Type), Text: strings.TrimSuffix(token.Value, "\n")}
		text += span.Text
		if last := len(spans) - 1; last >= 0 && spans[last].Class == span.Class {
			spans[last].Text += span.Text
		} else if span.Text != "" {
			spans = append(spans, span)
		}
	}
	return spans, text
}

func classOf(token chroma.TokenType) string {
	switch {
	case token.InCategory(chroma.Comment):
		return "comment"
	case token.InCategory(chroma.Keyword), token == chroma.NameTag, token == chroma.GenericHeading:
		return "keyword"
	case token.InSubCategory(chroma.LiteralString):
		return "string"
	case token.InSubCategory(chroma.LiteralNumber):
		return "number"
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameBuiltin:
		return "name"
	}
	return ""
}
