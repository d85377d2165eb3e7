// Package markdown writes chapters as Markdown, and reads them from it.
//
// What headings cannot say, such as ids, times and where an entry ends, is in
// HTML comments, which readers do not see. With them the text reads back to
// the same chapters. Without them it is read by its headings.
//
//   - "## " starts a closed chapter under the canonical schema. Its id is the heading in lower
//     case, with hyphens between the words. It is dated by a year-first date in the heading,
//     in UTC, or else now.
//   - "### " starts a section. Canonical names are recognised in any case. Other headings,
//     and those in code fences, are text.
//   - Text before a chapter's first section goes to Notes, and text before the first chapter
//     to its Preamble.
package markdown

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/schemas"
)

// format numbers the comments.
const format = 1

// A mark is a comment that ends a line: its opening, some JSON, and markEnd.
// The JSON has < and > escaped, so no text can end a mark or pass for one.
const (
	chapterMark = "<!-- chapter "
	sectionMark = "<!-- section "
	entryMark   = "<!-- entry "
	markEnd     = " -->"
	entryEnd    = "<!-- /entry -->"
)

type chapterData struct {
	Format int `json:"format"`
	chapter.Meta
}

type entryData struct {
	// N is the entry's place in the chapter, from 1.
	N  int   `json:"n"`
	At int64 `json:"at"`
	// Escaped says that & and CR are entities, to survive a change of line endings.
	Escaped bool `json:"escaped,omitempty"`
}

func mark[T chapterData | entryData | string](opening string, value T) string {
	data, _ := json.Marshal(value) // these types always encode
	return opening + string(data) + markEnd
}

// Render appends c to out, with every entry. Sections that the layout does not
// name follow those that it does.
func Render(out *strings.Builder, c *chapter.Chapter, layout schemas.Layout) {
	date := time.UnixMilli(c.OpenedAt).UTC().Format(time.DateOnly)
	title := strings.NewReplacer("{date}", date, "{name}", c.ID).
		Replace(cmp.Or(layout.ChapterHeader, "## {date} — {name}"))
	fmt.Fprintf(out, "%s %s\n\n", asHeading("## ", title), mark(chapterMark, chapterData{format, c.Meta}))

	order := slices.Clone(layout.SectionOrder)
	places := map[string][]int{}
	for i, e := range c.Entries {
		order, places[e.Section] = append(order, e.Section), append(places[e.Section], i)
	}
	for _, name := range order {
		if places[name] == nil {
			continue
		}
		line := asHeading("### ",
			strings.ReplaceAll(cmp.Or(layout.SectionHeader, "### {section_name}"), "{section_name}", name))
		level, text := heading(line)
		if level != sectionLevel || text != name || name == "" || strings.Contains(line, "<!--") {
			line += " " + mark(sectionMark, name)
		}
		out.WriteString(line + "\n")
		for _, i := range places[name] {
			renderEntry(out, c.Entries[i], i+1)
		}
		out.WriteByte('\n')
		delete(places, name)
	}
}

// asHeading makes text one line that starts with #.
func asHeading(prefix, text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if strings.HasPrefix(text, "#") {
		return text
	}
	return prefix + text
}

func renderEntry(out *strings.Builder, e chapter.Entry, n int) {
	data := entryData{N: n, At: e.At, Escaped: strings.Contains(e.Body, "\r")}
	if data.Escaped {
		e.Body = strings.NewReplacer("&", "&amp;", "\r", "&#13;").Replace(e.Body)
	}
	out.WriteString(mark(entryMark, data) + "\n")
	for line := range strings.SplitSeq(e.Body, "\n") {
		if looksLikeEnd(line) {
			out.WriteByte('\\')
		}
		out.WriteString(line + "\n")
	}
	out.WriteString(entryEnd + "\n")
}

// looksLikeEnd picks the lines of a body that gain a backslash.
func looksLikeEnd(line string) bool {
	return strings.TrimSpace(strings.TrimLeft(line, `\`)) == entryEnd
}
