package markdown

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/schemas"
	"github.com/lds/lds/sdk"
)

// The sections that take text from before the first chapter, and from before a chapter's first section.
const (
	preamble = "Preamble"
	notes    = "Notes"
)

// Parse reads the chapters of a file. One that was written by hand is closed,
// under the canonical schema, and dated by its heading or else now.
func Parse(data []byte, now int64) ([]*chapter.Chapter, error) {
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "the file is not UTF-8 text; save it as UTF-8")
	}
	p := parser{now: now, lines: strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")}
	for ; p.at < len(p.lines); p.at++ {
		if err := p.step(); err != nil {
			return nil, sdk.Errorf(sdk.CodeInvalidArgument, "line %d: %w", p.at+1, err)
		}
	}
	p.endChapter()
	return p.chapters, nil
}

type parser struct {
	now      int64
	lines    []string
	at       int
	chapters []*chapter.Chapter

	// Of the chapter being read:
	marked  bool
	entries []numbered
	section string
	// headed says that the section has a heading and no entry yet.
	headed bool
	loose  []string
}

type numbered struct {
	chapter.Entry
	n int
}

// step reads the line at p.at, and any that belong with it.
func (p *parser) step() error {
	line := p.lines[p.at]
	level, text := heading(line)
	if fence := fenceAfter("", line); fence != "" {
		return p.code(fence)
	}
	if data, ok := cutMark(line, chapterMark); ok {
		return p.markedChapter(data)
	}
	if data, ok := cutMark(line, sectionMark); ok && p.marked {
		p.beginSection("")
		return json.Unmarshal([]byte(data), &p.section)
	}
	if data, ok := cutMark(line, entryMark); ok && p.marked {
		return p.entry(data)
	}
	switch {
	case level == chapterLevel && text != "":
		at, dated := dateOf(text)
		if !dated {
			at = p.now
		}
		return p.beginChapter(
			chapter.Meta{ID: idOf(text), Schema: schemas.Canonical, State: "closed", OpenedAt: at, ClosedAt: &at},
			false,
		)
	case level == sectionLevel && text != "" && len(p.chapters) > 0:
		p.beginSection(text)
	default:
		p.loose = append(p.loose, line)
	}
	return nil
}

// code takes a fenced block as text. One that never ends would swallow the headings after it.
func (p *parser) code(fence string) error {
	rest := p.lines[p.at+1:]
	end := slices.IndexFunc(rest, func(line string) bool { return fenceAfter(fence, line) == "" })
	if end < 0 {
		if slices.ContainsFunc(rest, func(line string) bool {
			level, _ := heading(line)
			return level == chapterLevel || level == sectionLevel
		}) {
			return fmt.Errorf("this code fence is never closed, so the headings after it may be code; close it with %s", fence)
		}
		end = len(rest) - 1
	}
	p.loose = append(p.loose, p.lines[p.at:p.at+end+2]...)
	p.at += end + 1
	return nil
}

func (p *parser) markedChapter(text string) error {
	var data chapterData
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		return fmt.Errorf("the chapter's comment is damaged (%w); fix or delete it", err)
	}
	if data.Format > format {
		return fmt.Errorf("the chapter has format %d, and this program reads up to %d; upgrade it", data.Format, format)
	}
	return p.beginChapter(data.Meta, true)
}

func (p *parser) beginChapter(meta chapter.Meta, marked bool) error {
	if meta.ID == "" && !marked {
		return fmt.Errorf("the heading %q has no letter or digit to make an id of; add one", p.lines[p.at])
	}
	first := len(p.chapters) == 0
	if !first {
		p.endChapter()
	}
	p.chapters = append(p.chapters, &chapter.Chapter{Meta: meta})
	if first {
		p.section = preamble
		p.flush()
	}
	p.marked, p.section = marked, notes
	return nil
}

func (p *parser) beginSection(name string) {
	p.flush()
	p.section, p.headed = name, !p.marked
	if p.marked {
		return
	}
	known := schemas.BuiltIn()[schemas.Canonical].Render.Layout.SectionOrder
	plain := strings.Join(strings.Fields(name), " ")
	if i := slices.IndexFunc(known, func(s string) bool { return strings.EqualFold(s, plain) }); i >= 0 {
		p.section = known[i]
	}
}

func (p *parser) entry(text string) error {
	var data entryData
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		return fmt.Errorf("the entry's comment is damaged (%w); fix or delete it", err)
	}
	lines := p.lines[p.at+1:]
	end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == entryEnd })
	if end < 0 {
		return fmt.Errorf("this entry never ends; put %s after it", entryEnd)
	}
	for i, line := range lines[:end] {
		if looksLikeEnd(line) {
			lines[i] = line[1:]
		}
	}
	body := strings.Join(lines[:end], "\n")
	if data.Escaped {
		body = strings.NewReplacer("&amp;", "&", "&#13;", "\r").Replace(body)
	}
	p.flush()
	p.entries = append(p.entries, numbered{chapter.Entry{Section: p.section, Body: body, At: data.At}, data.N})
	p.at += end + 1
	return nil
}

// flush makes an entry of the text outside any marks, less the blank lines around it.
func (p *parser) flush() {
	lines := p.loose
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	if body := strings.TrimRight(strings.Join(lines, "\n"), " \t\n"); body != "" || p.headed {
		entry := chapter.Entry{Section: p.section, Body: body, At: p.chapters[len(p.chapters)-1].OpenedAt}
		p.entries = append(p.entries, numbered{entry, math.MaxInt})
	}
	p.loose, p.headed = nil, false
}

func (p *parser) endChapter() {
	if len(p.chapters) == 0 {
		return
	}
	p.flush()
	c := p.chapters[len(p.chapters)-1]
	slices.SortStableFunc(p.entries, func(a, b numbered) int { return cmp.Compare(a.n, b.n) })
	for _, e := range p.entries {
		c.Entries = append(c.Entries, e.Entry)
	}
	p.entries = nil
}
