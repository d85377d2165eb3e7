package schemas

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// The error codes for what a schema forbids.
const (
	CodeNoTransition   = "no_transition"
	CodeUnknownSection = "unknown_section"
	CodeAppendOnce     = "append_once"
	CodeIncomplete     = "chapter_incomplete"
)

const appendOnce = "append-once"

// Initial returns the state in which a chapter starts.
func (s *Schema) Initial() (string, error) {
	for _, state := range s.States {
		if state.Initial {
			return state.ID, nil
		}
	}
	return "", sdk.Errorf(CodeInvalid, "no chapter can be opened under '%s'; give one of its states initial: true",
		s.Key())
}

func (s *Schema) transition(c chapter.Meta, event string) (transition, error) {
	for _, t := range s.Transitions {
		if t.From == c.State && t.On == event {
			return t, nil
		}
	}
	hint := "journal_schema_show lists the transitions"
	if c.ClosedAt != nil {
		hint = "the chapter is closed, so open another"
	} else if event == "close_chapter" {
		hint = "append the chapter's sections first"
	}
	return transition{}, sdk.Errorf(CodeNoTransition, "no transition from state '%s' on event '%s'; %s", c.State, event,
		hint)
}

// Once reports whether a section takes only one entry.
func (s *Schema) Once(section string) bool { return s.Sections[section].Policy == appendOnce }

// Append judges a new entry, and returns the state that it leads to. c needs
// its entries only if the section is written [Schema.Once].
func (s *Schema) Append(c *chapter.Chapter, section string) (next string, err error) {
	t, err := s.transition(c.Meta, "append_section")
	if err != nil {
		return "", err
	}
	if _, ok := s.Sections[section]; !ok && len(s.Sections) > 0 {
		return "", sdk.Errorf(CodeUnknownSection, "section '%s' not found in schema '%s'; use one of: %s",
			clip.Line(section, 200), s.ID, strings.Join(slices.Sorted(maps.Keys(s.Sections)), ", "))
	}
	if s.Once(section) && len(c.Bodies(section)) > 0 {
		return "", sdk.Errorf(CodeAppendOnce,
			"append_once policy violated: '%s' already has its entry; use another section", section)
	}
	return t.To, nil
}

// Warnings returns a line for each of a section's hooks that body sets off.
func (s *Schema) Warnings(section, body string) (lines []string) {
	for _, h := range s.Sections[section].Hooks {
		found := slices.DeleteFunc(slices.Clone(h.OnAppend.Patterns),
			func(p string) bool { return !strings.Contains(body, p) })
		if h.OnAppend.Type == "keyword_detect" && len(found) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", h.OnAppend.Response, section, strings.Join(found, ", ")))
		}
	}
	return lines
}

// Close judges closing c, and returns the state that it leads to.
func (s *Schema) Close(c *chapter.Chapter) (next string, err error) {
	t, err := s.transition(c.Meta, "close_chapter")
	if err != nil {
		return "", err
	}
	var unmet []string
	for _, name := range t.Requires.Present {
		if len(c.Bodies(name)) == 0 {
			unmet = append(unmet, fmt.Sprintf("section '%s' present", name))
		}
	}
	for _, name := range t.Requires.NonEmpty {
		bodies := c.Bodies(name)
		reported := len(bodies) == 0 && slices.Contains(t.Requires.Present, name)
		if !reported && strings.TrimSpace(strings.Join(bodies, "")) == "" {
			unmet = append(unmet, fmt.Sprintf("section '%s' non-empty", name))
		}
	}
	if len(unmet) > 0 {
		return "", sdk.Errorf(CodeIncomplete, "close requires %s; add that with journal_append_section",
			strings.Join(unmet, ", "))
	}
	return t.To, nil
}
