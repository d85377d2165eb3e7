package tools

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
	const most = 20
	shown := make([]string, min(len(paths), most))
	for i := range shown {
		shown[i] = quotePath(paths[i])
	}
	text := strings.Join(shown, ", ")
	if len(paths) > most {
		text += " and " + strconv.Itoa(len(paths)-most) + " more"
	}
	return text
}

// quotePath quotes a name that would not read as one path on one line.
func quotePath(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) || strings.Contains(path, " -> ") {
		return strconv.Quote(path)
	}
	return path
}
