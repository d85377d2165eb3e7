package git

import (
	"fmt"
	"strings"
)

func parseStatusLines(out string) []StatusLine {
	var lines []StatusLine
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		tag, rest, _ := strings.Cut(record, " ")
		line := StatusLine{Letters: strings.ReplaceAll(rest[:min(len(rest), 2)], ".", " ")}
		switch tag {
		case "?":
			line = StatusLine{Letters: "??", Path: rest}
		case "u":
			line.Path = after(rest, 9)
		case "1":
			line.Path = after(rest, 7)
		case "2":
			line.Path = after(rest, 8)
			line.OldPath, out, _ = strings.Cut(out, "\x00")
		default:
			continue
		}
		lines = append(lines, line)
	}
	return lines
}

func parseStatus(out string) *Status {
	var s Status
	for out != "" {
		var record, oldPath string
		record, out, _ = strings.Cut(out, "\x00")
		switch tag, rest, _ := strings.Cut(record, " "); tag {
		case "#":
			s.header(rest)
			continue
		case "?":
			if strings.HasSuffix(rest, "/") {
				s.Nested = append(s.Nested, rest)
			} else {
				s.Untracked = append(s.Untracked, rest)
			}
		case "u":
			s.Staged = append(s.Staged, Change{Path: after(rest, 9), Kind: Conflicted})
		case "1":
			s.tracked(rest, after(rest, 7), "")
		case "2":
			oldPath, out, _ = strings.Cut(out, "\x00")
			s.tracked(rest, after(rest, 8), oldPath)
		}
		s.Entries++
	}
	return &s
}

func (s *Status) header(text string) {
	switch key, value, _ := strings.Cut(text, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.Head = value
	case key == "branch.head" && value != "(detached)":
		s.Branch = value
	case key == "branch.upstream":
		s.Upstream = value
	case key == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind) // they are "?" unless counted
	}
}

// tracked adds a record whose first two letters describe the index and the working tree.
func (s *Status) tracked(record, path, oldPath string) {
	if len(record) > 6 && record[1] == 'M' && record[3] == 'S' {
		s.Submodules = append(s.Submodules, Submodule{Path: path, Moved: record[4] == 'C'})
	}
	for i, list := range []*[]Change{&s.Staged, &s.Unstaged} {
		if i >= len(record) || record[i] == '.' {
			continue
		}
		change := Change{Path: path, Kind: "modified"}
		switch record[i] {
		case 'A', 'C':
			change.Kind = "new"
		case 'D':
			change.Kind = Deleted
		case 'T':
			change.Kind = "typechange"
		case 'R':
			change.Kind, change.OldPath = "renamed", oldPath
		}
		*list = append(*list, change)
	}
}

// after returns what follows the first n words of text.
func after(text string, n int) string {
	for range n {
		_, text, _ = strings.Cut(text, " ")
	}
	return text
}
