package patch

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
)

// Apply returns content with the file's hunks applied. Lines that stay keep their
// bytes. Added lines end as those around them do, unless the hunks have CRs.
func (f File) Apply(ctx context.Context, content string) (string, error) {
	exact := f.wasMadeFrom(content)
	trustsNumbers := exact || f.wasMadeFrom(strings.ReplaceAll(content, "\r\n", "\n"))
	mark := ""
	if strings.HasPrefix(content, text.BOM) && !exact && !f.Mentions(text.BOM) {
		mark = text.BOM
	}
	old := slices.Collect(strings.Lines(content[len(mark):]))
	hunks, err := newPlacer(old, trustsNumbers).place(ctx, f.Hunks)
	if err != nil {
		return "", err
	}
	out := &output{old: old, keepsEndings: exact || f.Mentions("\r\n")}
	for _, h := range hunks {
		out.apply(h)
	}
	out.copyUpTo(len(old))
	after := out.text.String()
	tellsEnding := slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.tellsEnding })
	if !tellsEnding && len(old) > 0 && !strings.HasSuffix(content, "\n") && strings.HasSuffix(after, "\n") {
		after = withoutEnding(after)
	}
	if after == "" {
		return "", nil
	}
	return mark + after, nil
}

// Mentions reports whether a line of the file's hunks holds part.
func (f File) Mentions(part string) bool {
	return strings.Contains(f.Text(), part)
}

// Text returns the lines of the file's hunks, without their first characters.
func (f File) Text() string {
	var all strings.Builder
	for _, h := range f.Hunks {
		for _, l := range h.lines {
			all.WriteString(l.text)
		}
	}
	return all.String()
}

// wasMadeFrom reports whether the diff names content as git's blob that it starts from.
func (f File) wasMadeFrom(content string) bool {
	const shortestID = 7
	if len(f.oldBlob) < shortestID {
		return false
	}
	blob := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return strings.HasPrefix(fmt.Sprintf("%x", sha1.Sum(blob)), f.oldBlob) ||
		strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(blob)), f.oldBlob)
}

// An output builds the new text from the old lines.
type output struct {
	old []string
	// keepsEndings says that added lines are written as the patch has them.
	keepsEndings bool

	text strings.Builder
	// next is the first old line that has been neither copied nor dropped.
	next int
	// unended says that the last line written has no line ending.
	unended bool
}

func (o *output) apply(h placed) {
	index := h.start
	for _, l := range h.lines {
		switch l.kind {
		case kept:
			index++
		case removed:
			o.copyUpTo(index)
			index++
			o.next = index
		case added:
			o.copyUpTo(index)
			if !o.keepsEndings && strings.HasSuffix(l.text, "\n") {
				l.text = withoutEnding(l.text) + o.ending()
			}
			o.write(l.text)
		}
	}
}

func (o *output) copyUpTo(index int) {
	for ; o.next < index; o.next++ {
		o.write(o.old[o.next])
	}
}

func (o *output) write(text string) {
	if o.unended {
		o.text.WriteString(o.ending())
	}
	o.text.WriteString(text)
	o.unended = !strings.HasSuffix(text, "\n")
}

// ending returns the line ending of the old line that was passed last, or of one beside it.
func (o *output) ending() string {
	for _, index := range []int{o.next - 1, o.next, o.next - 2} {
		if index >= 0 && index < len(o.old) && strings.HasSuffix(o.old[index], "\n") {
			return o.old[index][len(withoutEnding(o.old[index])):]
		}
	}
	return "\n"
}
