package markdown

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/schemas"
)

func TestRenderedChaptersReadBack(t *testing.T) {
	pieces := []string{
		"a",
		" ",
		"\n",
		"\r",
		"\t",
		"#",
		"## x",
		"### Done",
		"done",
		"```",
		"~~~",
		`\`,
		"&amp;",
		"&#13;",
		"é",
		"\u2028",
		"\uFEFF",
		"{name}",
		"-->",
		entryEnd,
		`<!-- entry {"n":1} -->`,
		`<!-- chapter {} -->`,
	}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		var want []*chapter.Chapter
		var out strings.Builder
		for range rapid.IntRange(1, 3).Draw(t, "chapters") {
			c := &chapter.Chapter{
				Meta: chapter.Meta{
					ID:       text.Draw(t, "id"),
					Schema:   "s-v1",
					State:    "x",
					OpenedAt: 5,
					ClosedAt: rapid.Ptr(rapid.Int64(), true).Draw(t, "closed"),
				},
			}
			for i := range rapid.IntRange(0, 5).Draw(t, "entries") {
				c.Entries = append(c.Entries,
					chapter.Entry{Section: text.Draw(t, "section"), Body: text.Draw(t, "body"), At: int64(i)})
			}
			Render(
				&out,
				c,
				schemas.Layout{
					ChapterHeader: text.Draw(t, "chapter header"),
					SectionHeader: text.Draw(t, "section header"),
					SectionOrder:  []string{"a", "done", "a"},
				},
			)
			want = append(want, c)
		}
		for _, file := range []string{out.String(), "\uFEFF" + strings.ReplaceAll(out.String(), "\n", "\r\n")} {
			if got, err := Parse([]byte(file), 0); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q read back as %+v, %v", file, got, err)
			}
		}
	})
}

const handWritten = "# Log\n\n## 2026-03-02 — Fix the Café\nIntro\n\n###  not done ##\n\n#### Later\n```sh\n" +
	"## a comment\n```\n\n### Empty\n\n## a_B — a_B\n"

func TestHandWrittenFileHoweverSaved(t *testing.T) {
	const day, now = 1772409600000, 7
	want := []*chapter.Chapter{
		{
			Meta: chapter.Meta{
				ID:       "2026-03-02-fix-the-café",
				Schema:   schemas.Canonical,
				State:    "closed",
				OpenedAt: day,
				ClosedAt: new(int64(day)),
			},
			Entries: []chapter.Entry{
				{Section: "Preamble", Body: "# Log", At: day}, {Section: "Notes", Body: "Intro", At: day},
				{Section: "Not Done", Body: "#### Later\n```sh\n## a comment\n```", At: day}, {Section: "Empty", At: day},
			},
		},
		{Meta: chapter.Meta{ID: "a_B", Schema: schemas.Canonical, State: "closed", OpenedAt: now, ClosedAt: new(int64(now))}},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(handWritten)
	for _, file := range []string{handWritten, "\uFEFF" + strings.ReplaceAll(handWritten, "\n", "\r\n"), wide} {
		if got, err := Parse([]byte(file), now); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	for file, want := range map[string]string{
		"## a\n```\n## b\n":                      "line 2: this code fence",
		"## !!\n":                                "line 1: the heading",
		"## caf\xe9\n":                           "UTF-8",
		"## a <!-- chapter {\"format\":2} -->\n": "format 2",
		"## a <!-- chapter {} -->\n<!-- entry {\"n\":1} -->\nx": "line 2: this entry never ends",
	} {
		if _, err := Parse([]byte(file), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(handWritten)
	f.Add(
		"## a <!-- chapter {} -->\n### s <!-- section \"t\" -->\n<!-- entry {\"n\":1} -->\n\\<!-- /entry -->\n" +
			"<!-- /entry -->\n",
	)
	f.Fuzz(func(t *testing.T, file string) {
		chapters, err := Parse([]byte(file), 0)
		if err != nil || !utf8.ValidString(file) {
			return
		}
		var out strings.Builder
		for _, c := range chapters {
			Render(&out, c, schemas.Layout{})
		}
		if again, err := Parse([]byte(out.String()), 0); err != nil || !reflect.DeepEqual(again, chapters) {
			t.Fatalf("%q read back as %+v, %v", out.String(), again, err)
		}
	})
}
