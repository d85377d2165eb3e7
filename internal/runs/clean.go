package runs

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxEscape is the longest unfinished escape sequence that is held back for its end.
const maxEscape = 64

var (
	// control matches an escape sequence, a backspace, or carriage returns with
	// the line feed that may follow them.
	control = regexp.MustCompile(
		`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|\x08|\r+\n?`,
	)
	unfinishedEscape = regexp.MustCompile(`\x1b(?:\[[0-?]*)?$`)
)

// Clean removes colour codes and other escape sequences from a program's output.
// Of a line that was drawn several times, it keeps the last version. Text that
// has neither, with CRLF line ends or not, stays as it is.
func Clean(text string) string {
	if !strings.ContainsAny(text, "\x1b\r\b") {
		return text
	}
	var screen screen
	for line := range strings.Lines(text) {
		done := 0
		for _, at := range control.FindAllStringIndex(line, -1) {
			screen.print(line[done:at[0]])
			screen.obey(line[at[0]:at[1]])
			done = at[1]
		}
		screen.print(line[done:])
	}
	return string(screen.text)
}

// A screen is the text that a terminal would show. It assumes that a program
// which goes back to redraw something redraws all of it.
type screen struct {
	text []byte
	// lineStart is the offset of the last line.
	lineStart int
	// returned says that the next text replaces the last line.
	returned bool
}

func (s *screen) print(text string) {
	if text == "" {
		return
	}
	if s.returned && text != "\n" {
		s.text = s.text[:s.lineStart]
	}
	s.text, s.returned = append(s.text, text...), false
	if strings.HasSuffix(text, "\n") {
		s.lineStart = len(s.text)
	}
}

func (s *screen) obey(code string) {
	switch code {
	case "\b":
		_, size := utf8.DecodeLastRune(s.text[s.lineStart:])
		s.text = s.text[:len(s.text)-size]
	case "\x1b[G", "\x1b[0G", "\x1b[1G":
		s.returned = true
	case "\x1b[2K":
		s.text = s.text[:s.lineStart]
	case "\x1b[K", "\x1b[0K":
		if s.returned {
			s.text = s.text[:s.lineStart]
		}
	default:
		switch last := code[len(code)-1]; {
		case last == '\n':
			s.returned = false
			s.print(code)
		case code[0] == '\r':
			s.returned = true
		case strings.HasPrefix(code, "\x1b[") && (last == 'A' || last == 'F'):
			lines, _ := strconv.Atoi(code[2 : len(code)-1])
			s.moveUp(max(lines, 1))
		}
	}
}

func (s *screen) moveUp(lines int) {
	for ; lines > 0 && s.lineStart > 0; lines-- {
		s.lineStart = bytes.LastIndexByte(s.text[:s.lineStart-1], '\n') + 1
	}
	s.text = s.text[:s.lineStart]
}

// trimUnfinished removes the start of a character or an escape sequence from the end of text.
func trimUnfinished(text string) string {
	end := text[max(0, len(text)-maxEscape):]
	text = text[:len(text)-len(unfinishedEscape.FindString(end))]
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return text
}
