// Package shellquote writes text so that a POSIX shell reads it as one word.
package shellquote

import "strings"

// Word returns text in single quotes. The text must not hold a NUL byte.
func Word(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
