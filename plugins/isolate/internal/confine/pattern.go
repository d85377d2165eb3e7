package confine

import (
	"regexp"
	"sync"
)

// lazyPattern compiles a regular expression when it is first used. lds starts once
// for each confined run, and few runs need any.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
