package tools

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/search"
)

const noMatches = "no matches"

type matchList struct {
	Matches []search.Match `json:"matches"`
	page
	// inOneFile says that the agent named the file, so the text form need not.
	inOneFile bool
}

// PlainText returns the matches as `rg --heading --line-number` does, without its empty lines.
func (r matchList) PlainText() string {
	var out strings.Builder
	// printed is the last line of the current file that has been written.
	printed := 0
	write := func(first int, mark string, lines []string, limit int) {
		for i, line := range lines {
			if number := first + i; number > printed && (limit == 0 || number < limit) {
				fmt.Fprintf(&out, "%d%s%s\n", number, mark, line)
				printed = number
			}
		}
	}
	for i, m := range r.Matches {
		if i == 0 || r.Matches[i-1].Path != m.Path {
			printed = 0
			if !r.inOneFile {
				out.WriteString(oneLine(m.Path) + "\n")
			}
		} else if len(m.Before) > 0 && m.Line-len(m.Before) > printed+1 {
			out.WriteString("--\n")
		}
		nextMatch := 0
		if i+1 < len(r.Matches) && r.Matches[i+1].Path == m.Path {
			nextMatch = r.Matches[i+1].Line
		}
		write(m.Line-len(m.Before), "-", m.Before, 0)
		write(m.Line, ":", strings.Split(m.Text, "\n"), 0)
		if printed < m.EndLine {
			fmt.Fprintf(&out, "[the match goes on to line %d]\n", m.EndLine)
		}
		write(cmp.Or(m.EndLine, m.Line)+1, "-", m.After, nextMatch)
	}
	return r.after(out.String(), noMatches)
}

type fileList struct {
	Files []string `json:"files"`
	page
}

func (r fileList) PlainText() string { return r.after(pathLines(r.Files), noMatches) }

func (c call) fileList(found *search.Result, in pageArgs, p page) fileList {
	paths := make([]string, len(found.Files))
	for i, file := range found.Files {
		paths[i] = file.Path
	}
	paths = cutPage(c, paths, in, &p)
	return fileList{paths, p}
}

type countList struct {
	Counts []fileCount `json:"counts"`
	// Total counts the matching lines of all files, on every page.
	Total int `json:"total"`
	page
}

type fileCount struct {
	Path  string `json:"path"`
	Count int    `json:"count"`
}

func (f fileCount) line() string { return fmt.Sprintf("%s:%d\n", oneLine(f.Path), f.Count) }

// PlainText returns the counts as `rg --count` does, and the total if they do not show it.
func (r countList) PlainText() string {
	var out strings.Builder
	shown := 0
	for _, file := range r.Counts {
		out.WriteString(file.line())
		shown += file.Count
	}
	if shown != r.Total {
		fmt.Fprintf(&out, "[%d on all pages]\n", r.Total)
	}
	return r.after(out.String(), noMatches)
}

func (c call) countList(found *search.Result, in pageArgs, p page) (list countList) {
	for _, file := range found.Files {
		list.Counts = append(list.Counts, fileCount{file.Path, file.Count})
		list.Total += file.Count
	}
	list.Counts = cutPage(c, list.Counts, in, &p)
	list.page = p
	return list
}
