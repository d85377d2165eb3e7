// Package glob matches paths against globs as lds's users and agents write them.
// Use it for a setting or an argument that picks files, so that a glob means
// there what it means in [files] hide and in search_files.
//
// A glob with no slash matches a name at any depth. Any other matches a path
// from the top, and may start with / or ./. Spaces around it and a final slash
// do not count. Besides *, ? and [a-z] there are {a,b}, and ** for any number of
// folders. Case matters. Paths are relative, clean and separated by slashes.
package glob

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Pattern is a compiled glob. The zero value matches nothing.
type Pattern struct {
	valid, anchored bool
	// text is the glob itself, and withContent the one that adds all below a match.
	text, withContent string
	// Every match starts with prefix and ends with suffix, which is far quicker to test.
	prefix, suffix string
}

// Compile reads a glob. If it is malformed, the Pattern matches nothing.
func Compile(written string) (Pattern, error) {
	const special = `*?[]{}\/`
	trimmed := strings.TrimRight(strings.TrimSpace(written), "/")
	text := strings.TrimPrefix(strings.TrimPrefix(trimmed, "./"), "/")
	if !doublestar.ValidatePattern(text) {
		return Pattern{}, malformed(written)
	}
	return Pattern{
		valid:       true,
		anchored:    strings.Contains(trimmed, "/"),
		text:        text,
		withContent: strings.TrimSuffix(text, "/**") + "/**",
		prefix:      text[:strings.IndexAny(text+"*", special)],
		suffix:      text[strings.LastIndexAny(text, special)+1:],
	}, nil
}

// Check returns an error for a glob that does not belong in a config file: one
// that is malformed, is empty, or starts with the ! of a .gitignore.
func Check(written string) error {
	if strings.Trim(written, "/. ") == "" || strings.HasPrefix(written, "!") {
		return malformed(written)
	}
	_, err := Compile(written)
	return err
}

func malformed(written string) error {
	return fmt.Errorf(`%q is not a glob such as "*.pem" or "deploy/**"`, written)
}

// Match reports whether the glob names path itself.
func (p Pattern) Match(path string) bool {
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return p.valid && strings.HasPrefix(path, p.prefix) && strings.HasSuffix(path, p.suffix) &&
		doublestar.MatchUnvalidated(p.text, path)
}

// Covers reports whether the glob names path, or a folder above it.
func (p Pattern) Covers(path string) bool {
	if p.anchored {
		return strings.HasPrefix(path, p.prefix) && doublestar.MatchUnvalidated(p.withContent, path)
	}
	for name := range strings.SplitSeq(path, "/") {
		if p.Match(name) {
			return true
		}
	}
	return false
}

// Parts returns the glob split at its slashes, without those that begin or end it.
func (p Pattern) Parts() []string { return strings.Split(p.text, "/") }
