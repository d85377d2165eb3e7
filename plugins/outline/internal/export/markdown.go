package export

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/lds/lds/plugins/outline/internal/book"
)

// Markdown exports top and what is below it as a checklist, or the whole book for nil.
func Markdown(b *book.Book, top *book.Node, placeholders bool) []byte {
	w := checklist{book: b, placeholders: placeholders}
	if top == nil {
		w.heading(1, b.Title)
	} else {
		w.heading(1, top.Title)
		w.text(top, "")
		w.gap()
	}
	w.list(b.Children(top), 0)
	if orphans := b.Orphans(); top == nil && len(orphans) > 0 {
		w.heading(2, "Orphans")
		w.list(orphans, 0)
	}
	return w.out.Bytes()
}

type checklist struct {
	book         *book.Book
	placeholders bool
	out          bytes.Buffer
}

func (w *checklist) list(nodes []*book.Node, level int) {
	pad := strings.Repeat("  ", level)
	for _, n := range nodes {
		if n.Type == book.Section {
			w.heading(min(level+2, 4), n.Title)
		} else {
			fmt.Fprintf(&w.out, "%s%s\n", pad, boxed("- "+book.OneLine(n.Title)))
		}
		w.text(n, pad+"  ")
		if len(n.Children) > 0 {
			w.gap()
			w.list(w.book.Children(n), level+1)
		}
	}
}

func (w *checklist) heading(level int, title string) {
	w.gap()
	fmt.Fprintf(&w.out, "%s %s\n\n", strings.Repeat("#", level), book.OneLine(title))
}

// gap ends the text so far with one blank line.
func (w *checklist) gap() {
	if w.out.Len() > 0 && !bytes.HasSuffix(w.out.Bytes(), []byte("\n\n")) {
		w.out.WriteByte('\n')
	}
}

func (w *checklist) text(n *book.Node, pad string) {
	fence := "" // what opened the code block that the line is in
	for line := range strings.Lines(string(n.Body)) {
		line = strings.TrimRight(line, "\r\n")
		switch bare := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(bare, "~~~"),
			strings.HasPrefix(bare, "```") && !strings.Contains(strings.TrimLeft(bare, "`"), "`"):
			fence = bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
		default:
			line = boxed(line)
		}
		fmt.Fprintf(&w.out, "%s%s\n", pad, line)
	}
	if fence != "" {
		fmt.Fprintf(&w.out, "%s%s\n", pad, fence)
	}
	if w.placeholders && n.Placeholder != "" {
		fmt.Fprintf(&w.out, "%s> %s: ___\n", pad, book.OneLine(string(n.Placeholder)))
	}
}

// boxed gives a list item a check box, unless it has one.
func boxed(line string) string {
	item := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(item, "- ") && !strings.HasPrefix(item, "* ") {
		return line
	}
	indent, text := line[:len(line)-len(item)], item[2:]
	for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
		if strings.HasPrefix(text+" ", box) {
			return indent + "- " + text
		}
	}
	return indent + "- [ ] " + text
}

// FileStem makes a file's name, less the extension, of a title in any script.
func FileStem(title string) string {
	const maxBytes = 150
	words := strings.FieldsFunc(strings.ReplaceAll(title, "..", "_"), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune("-.()", r)
	})
	stem := strings.Join(words, "_")
	stem = strings.ToValidUTF8(stem[:min(len(stem), maxBytes)], "")
	return cmp.Or(strings.Trim(stem, "._"), "untitled")
}
