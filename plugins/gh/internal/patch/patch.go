// Package patch splits a git diff into its files.
package patch

import (
	"strconv"
	"strings"
)

// A File is one file's part of a diff.
type File struct {
	Path string `json:"path"`
	// PreviousPath is set for a file that was renamed or copied.
	PreviousPath string `json:"previousPath,omitempty"`
	// Status is added, deleted, renamed, copied or modified.
	Status    string `json:"status"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Binary    bool   `json:"binary,omitempty"`
	// Text is that part, from its "diff --git" line on.
	Text string `json:"-"`
}

// Split returns the files of diff, in its order.
func Split(diff string) []File {
	var files []File
	start, end, inHunks := 0, 0, false
	for line := range strings.Lines(diff) {
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			files = append(files, File{Path: sharedName(strings.TrimSuffix(names, "\n")), Status: "modified"})
			start, inHunks = end, false
		}
		end += len(line)
		if len(files) == 0 {
			continue
		}
		f := &files[len(files)-1]
		f.Text = diff[start:end]
		switch {
		case line[0] == '@':
			inHunks = true
		case !inHunks:
			f.readHeader(strings.TrimSuffix(line, "\n"))
		case line[0] == '+':
			f.Additions++
		case line[0] == '-':
			f.Deletions++
		}
	}
	return files
}

func (f *File) readHeader(line string) {
	first, rest, _ := strings.Cut(line, " ")
	second, name, _ := strings.Cut(rest, " ")
	switch first + " " + second {
	case "new file":
		f.Status = "added"
	case "deleted file":
		f.Status = "deleted"
	case "rename from":
		f.Status, f.PreviousPath = "renamed", unquote(name)
	case "copy from":
		f.Status, f.PreviousPath = "copied", unquote(name)
	case "rename to", "copy to":
		f.Path = unquote(name)
	case "Binary files", "GIT binary":
		f.Binary = true
	}
}

// sharedName returns NAME from "a/NAME b/NAME". Names may hold spaces, so it
// cuts in the middle; where the two differ, a later header gives the name.
func sharedName(names string) string {
	return strings.TrimPrefix(unquote(names[(len(names)+1)/2:]), "b/")
}

// unquote undoes the C quoting that git gives to an unusual name.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
