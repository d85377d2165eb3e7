package web

import (
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/terminal"
)

// functions returns those that the templates call.
func (s *Site) functions() template.FuncMap {
	return template.FuncMap{
		"at": s.at,
		// line and text spell out the characters that could reorder or hide what an agent wrote.
		"line":          terminal.Line,
		"text":          terminal.Text,
		"words":         func(state string) string { return strings.ReplaceAll(state, "_", " ") },
		"base":          filepath.Base,
		"firstFew":      overview.FirstFew,
		"firstOverlaps": firstOverlaps,
		"instant":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"arguments":     argumentsOf,
		"clock":         clock,
		"took":          took,
		"count":         count,
	}
}

// at returns the path of a page or an action.
func (s *Site) at(segments ...string) string {
	for i := range segments {
		segments[i] = url.PathEscape(segments[i])
	}
	return s.base + "/" + strings.Join(segments, "/")
}

func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return t.Format("Jan 2 15:04")
	}
	return t.Format(time.TimeOnly)
}

// took shows a number of milliseconds, unless it is too small to matter.
func took(ms float64) string {
	if ms < 100 {
		return ""
	}
	return (time.Duration(ms) * time.Millisecond).Round(100 * time.Millisecond).String()
}

// count returns a number and its noun, as in "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// firstOverlaps returns as many as a card has room for, conflicts first.
func firstOverlaps(all []reports.Overlap) []reports.Overlap {
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b reports.Overlap) int {
		return len(b.Conflicts) - len(a.Conflicts)
	})
	return sorted[:min(len(sorted), 3)]
}
