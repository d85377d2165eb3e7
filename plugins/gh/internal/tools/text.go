package tools

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/sdk"
)

// An item is JSON from gh, which reaches the agent unchanged. Its text form is that of T.
type item[T sdk.PlainTexter] struct{ json.RawMessage }

func (i item[T]) PlainText() string {
	var value T
	if json.Unmarshal(i.RawMessage, &value) != nil {
		return string(i.RawMessage) + "\n"
	}
	return value.PlainText()
}

// items is a list of them.
type items[T sdk.PlainTexter] []json.RawMessage

func (list items[T]) PlainText() string {
	var text strings.Builder
	for _, raw := range list {
		text.WriteString(item[T]{raw}.PlainText())
	}
	return cmp.Or(text.String(), "none found\n")
}

// row returns a line of the cells that have text, between tabs, as gh prints a list into a pipe.
func row(cells ...string) string {
	var filled []string
	for _, cell := range cells {
		if cell != "" {
			filled = append(filled, terminal.Line(cell))
		}
	}
	return strings.Join(filled, "\t") + "\n"
}

// field returns the line "name: value", or "" if there is no value.
func field(name, value string) string {
	if value == "" {
		return ""
	}
	return name + ": " + terminal.Line(value) + "\n"
}

// paragraph returns someone's text after an empty line, or "" if there is none.
func paragraph(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" {
		return ""
	}
	return "\n" + text + "\n"
}

// day returns the date of an RFC 3339 time. gh gives the year 1 for no time.
func day(timestamp string) string {
	if strings.HasPrefix(timestamp, "0001") {
		return ""
	}
	date, _, _ := strings.Cut(timestamp, "T")
	return date
}

type user struct{ Login string }

type labels []struct{ Name string }

func (l labels) String() string {
	names := make([]string, len(l))
	for i, label := range l {
		names[i] = label.Name
	}
	return strings.Join(names, ", ")
}

// A comment is one in a conversation, or a review.
type comment struct {
	Author                 user
	State, Body            string
	CreatedAt, SubmittedAt string
}

func (c comment) text() string {
	return post(row(c.Author.Login, c.State, day(cmp.Or(c.CreatedAt, c.SubmittedAt))), c.Body)
}

// post indents a comment under its heading, so that its text cannot pass for another heading.
func post(heading, body string) string {
	var text strings.Builder
	text.WriteString("\n-- " + heading)
	for line := range strings.Lines(strings.TrimPrefix(paragraph(body), "\n")) {
		text.WriteString("  " + line)
	}
	return text.String()
}
