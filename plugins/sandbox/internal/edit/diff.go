package edit

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lds/lds/sdk/clip"
)

// Diff returns the hunks of a unified diff, for reading: at most maxLines
// lines, each of bounded length and without its CR.
func Diff(before, after string, maxLines int) string {
	const header, context, maxWidth = 2, 2, 300
	diff, err := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), context)
	if err != nil || diff == "" {
		return ""
	}
	lines := splitLines(toLF(diff))[header:]
	var out strings.Builder
	for _, line := range lines[:min(len(lines), maxLines)] {
		out.WriteString(clip.Line(line, maxWidth) + "\n")
	}
	if len(lines) > maxLines {
		fmt.Fprintf(&out, "[%d more lines]\n", len(lines)-maxLines)
	}
	return out.String()
}
