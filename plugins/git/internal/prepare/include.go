package prepare

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk/glob"
)

// unmatchedLines returns a note on the lines of an include file that name none of the
// ignored files which it has brought, or none. include and matched start at the top of the Source.
func (src Source) unmatchedLines(include string, matched []string) []string {
	text, _ := os.ReadFile(filepath.Join(src.Path, include)) // git has reported a file that cannot be read
	folder := strings.TrimPrefix(path.Dir(include)+"/", "./")
	var unmatched []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = strings.TrimRight(line, " \r\n")
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		pattern, _ := glob.Compile(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(line))
		matches := func(file string) bool {
			return pattern.Covers(strings.TrimSuffix(strings.TrimPrefix(file, folder), "/"))
		}
		// To git these are part of the name, though a glob would pass over them.
		literalStart := strings.HasPrefix(line, "./") || strings.TrimSpace(line) != line
		if literalStart || !slices.ContainsFunc(matched, matches) {
			unmatched = append(unmatched, strconv.Quote(line))
		}
	}
	return noteOn("These lines of "+include+" match no ignored file of the main checkout: %s.", unmatched)
}
