package targets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func anyLine(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)`)
	})
}

var (
	// noneRan matches the line with which a test runner reports that it ran nothing.
	noneRan = anyLine(
		`(?:ok|\?) +\t.*\[no (?:tests to run|test files)\]`,                               // go
		`(?:=+ )?(?:no tests ran|(?:\d+ (?:deselected|skipped|warnings?)(?:, )?)+) in \d`, // pytest
		`Ran 0 tests in `, // unittest
		`No test files found|Tests +(?:\d+ (?:skipped|todo)(?: \| )?)+ \(\d+\)`, // vitest
		`No tests found|Tests: +(?:\d+ (?:skipped|todo), )+\d+ total`,           // jest
		`test result: ok\. 0 passed; 0 failed`,                                  // cargo
		`[#ℹ] pass 0$`,                                                          // node --test
		`0 passing \(`,                                                          // mocha
	)
	// someRan matches any other closing line of those runners.
	someRan = anyLine(`ok +\t|FAIL\b`, `.*\b[1-9]\d* (?:passed|failed|passing|failing|xfailed|xpassed|errors?)\b`,
		`Ran [1-9]\d* tests? in `, `[#ℹ] (?:pass|fail|cancelled) [1-9]`)
)

// RanNoTests reports whether the output of a test command says that it ran no
// test. It is false for a runner whose output is not known.
func RanNoTests(output string) bool {
	var others []string
	none := false
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if noneRan().MatchString(line) {
			none = true
		} else {
			others = append(others, line)
		}
	}
	return none && !slices.ContainsFunc(others, someRan().MatchString)
}
