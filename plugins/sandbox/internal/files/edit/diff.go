package edit

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk/clip"
)

// Diff returns the hunks of a unified diff, for reading: at most maxLines
// lines, each of bounded length and without its CR.
func Diff(before, after string, maxLines int) string { return diff(before, after, 2, maxLines, nil) }

// ShortDiff is Diff without lines of context.
func ShortDiff(before, after string, maxLines int) string {
	return diff(before, after, 0, maxLines, nil)
}

// MaskedDiff is Diff with secrets masked. That is done before a long line is cut, which could leave a part of one.
func MaskedDiff(before, after string, maxLines int, masks *secrets.Masks) string {
	return diff(before, after, 2, maxLines, masks)
}

func diff(before, after string, context, maxLines int, masks *secrets.Masks) string {
	const header = 2
	if strings.HasPrefix(before, text.BOM) && strings.HasPrefix(after, text.BOM) {
		before, after = before[len(text.BOM):], after[len(text.BOM):]
	}
	unified, err := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), context)
	if err != nil || unified == "" {
		return ""
	}
	lines := splitLines(masks.Text(toLF(unified)))[header:]
	var out strings.Builder
	for i, line := range lines[:min(len(lines), maxLines)] {
		out.WriteString(changedPart(line, lines[max(i-2, 0):min(i+3, len(lines))]) + "\n")
	}
	if len(lines) > maxLines {
		fmt.Fprintf(&out, "[%d more lines]\n", len(lines)-maxLines)
	}
	return out.String()
}

// changedPart shortens a long line of a diff. If one of nearby is its other
// version, it keeps the part where the two begin to differ.
func changedPart(line string, nearby []string) string {
	const maxWidth, lead = 300, 60
	if len(line) <= maxWidth {
		return line
	}
	same := 1
	for _, other := range nearby {
		if other == "" || line[:1]+other[:1] != "+-" && line[:1]+other[:1] != "-+" {
			continue
		}
		for same < min(len(line), len(other)) && line[same] == other[same] {
			same++
		}
		break
	}
	if same > maxWidth-lead {
		line = line[:1] + "…" + strings.ToValidUTF8(line[same-lead:min(len(line), same+maxWidth)], "")
	}
	return clip.Line(line, maxWidth)
}
