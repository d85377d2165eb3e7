package setup

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the change as a unified diff. It shows no other line, as these files may hold the keys of other
// servers. udiff's own printer numbers such hunks wrongly.
func (f FileChange) Diff() string {
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", f.Path, f.Path)
	gained := 0
	for _, edit := range udiff.Lines(f.Before, f.After) {
		above := strings.Count(f.Before[:edit.Start], "\n")
		removed, removedCount := markLines("-", f.Before[edit.Start:edit.End])
		added, addedCount := markLines("+", edit.New)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(above, removedCount), lineRange(above+gained, addedCount))
		out.WriteString(removed + added)
		gained += addedCount - removedCount
	}
	return out.String()
}

func markLines(mark, text string) (marked string, count int) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
		count++
	}
	return out.String(), count
}

// lineRange names count lines that have a number of lines above them. An empty range goes by the line before it.
func lineRange(above, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", above)
	case 1:
		return fmt.Sprint(above + 1)
	}
	return fmt.Sprintf("%d,%d", above+1, count)
}
