package markdown

import (
	"strings"
	"time"
	"unicode"
)

const (
	chapterLevel = 2
	sectionLevel = 3
)

// heading returns the level and the text of a # heading, or 0 for another line.
func heading(line string) (level int, text string) {
	bare := strings.TrimLeft(line, " ")
	text = strings.TrimLeft(bare, "#")
	level = len(bare) - len(text)
	if len(line)-len(bare) > 3 || text == strings.TrimLeftFunc(text, unicode.IsSpace) {
		return 0, ""
	}
	text = strings.TrimSpace(text)
	if open := strings.TrimRight(text, "#"); strings.HasSuffix(open, " ") {
		text = strings.TrimSpace(open)
	}
	return level, text
}

// fenceAfter returns the code fence that is open after a line, given the one before it.
func fenceAfter(open, line string) string {
	bare := strings.TrimSpace(line)
	switch {
	case open != "" && strings.HasPrefix(bare, open) && strings.Trim(bare, open[:1]) == "":
		return ""
	case open != "":
		return open
	case strings.HasPrefix(bare, "~~~"),
		strings.HasPrefix(bare, "```") && !strings.Contains(strings.TrimLeft(bare, "`"), "`"):
		return bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
	}
	return ""
}

// cutMark returns the JSON of the mark that ends line, if it has that opening.
func cutMark(line, opening string) (data string, ok bool) {
	line, ok = strings.CutSuffix(strings.TrimSpace(line), markEnd)
	start := strings.LastIndex(line, "<!--")
	if !ok || start < 0 {
		return "", false
	}
	data, ok = strings.CutPrefix(line[start:], opening)
	return data, ok && (strings.HasPrefix(data, "{") || strings.HasPrefix(data, `"`))
}

// idOf makes a chapter's id of its heading. journal-mcp's own projection has
// the id twice, around a dash.
func idOf(title string) string {
	const dash = " — "
	if half := title[:max(len(title)-len(dash), 0)/2]; title == half+dash+half {
		return half
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	}), "-")
}

// dateOf returns the first date in a heading that has the year first, as midnight UTC.
func dateOf(title string) (ms int64, ok bool) {
	numbers := strings.FieldsFunc(title, func(r rune) bool { return !strings.ContainsRune("0123456789-/.", r) })
	for _, word := range numbers {
		parts := strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsDigit(r) })
		if date, err := time.Parse("2006-1-2", strings.Join(parts[:min(len(parts), 3)], "-")); err == nil {
			return date.UnixMilli(), true
		}
	}
	return 0, false
}
