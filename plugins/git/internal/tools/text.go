package tools

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/plugins/git/internal/git"
)

// This file has the parts that the results' text forms share.

// savedLine names the ref of saved work, or is empty.
func savedLine(saved *git.Saved) string {
	if saved == nil {
		return ""
	}
	return "saved: " + saved.Ref + "\n"
}

// listLine returns "label: a, b" as a line, or "" if there are no paths.
func listLine(label string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return label + ": " + firstFew(paths) + "\n"
}

// firstFew joins the first paths of a list that may be long.
func firstFew(paths []string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = quotePath(path)
	}
	return listing.FirstFew(quoted, 20)
}

// quotePath quotes a name that would not read as one path on one line.
func quotePath(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) || strings.Contains(path, " -> ") {
		return strconv.Quote(path)
	}
	return path
}

// count returns "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// totalsLine sums up the changes of a commit.
func totalsLine(stats []git.FileStat) string {
	var added, deleted int
	for _, file := range stats {
		added, deleted = added+file.Added, deleted+file.Deleted
	}
	return fmt.Sprintf(" %s changed, +%d -%d\n", count(len(stats), "file"), added, deleted)
}

// statLines gives a line for each file, in the manner of git diff --stat.
func statLines(stats []git.FileStat) string {
	var text strings.Builder
	for _, file := range stats {
		text.WriteString(" ")
		if file.OldPath != "" {
			text.WriteString(quotePath(file.OldPath) + " => ")
		}
		if file.Binary {
			fmt.Fprintf(&text, "%s | Bin\n", quotePath(file.Path))
		} else {
			fmt.Fprintf(&text, "%s | +%d -%d\n", quotePath(file.Path), file.Added, file.Deleted)
		}
	}
	return text.String()
}

// aheadAndBehind is what git says of a branch and its upstream, or "" if they are level.
func aheadAndBehind(ahead, behind int) string {
	var parts []string
	if ahead > 0 {
		parts = append(parts, "ahead "+strconv.Itoa(ahead))
	}
	if behind > 0 {
		parts = append(parts, "behind "+strconv.Itoa(behind))
	}
	return strings.Join(parts, ", ")
}

// authorAndDate returns a commit's author, without the address, and its day.
func authorAndDate(c git.Commit) string {
	name, _, _ := strings.Cut(c.Author, " <")
	return name + " " + time.Unix(c.Timestamp, 0).Format(time.DateOnly)
}
