// Package shellquote writes text so that a POSIX shell reads it as one word.
package shellquote

import (
	"regexp"
	"strings"
)

// plainWord matches an argument that needs no quotes. zsh expands a leading equals sign.
var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Word returns text in single quotes. The text must not hold a NUL byte.
func Word(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Arguments returns the arguments of a command as a person would type them, with quotes only where they are needed.
func Arguments(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if !plainWord.MatchString(arg) {
			words[i] = Word(arg)
		}
	}
	return strings.Join(words, " ")
}
