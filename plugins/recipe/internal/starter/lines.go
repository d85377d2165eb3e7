package starter

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/targets"
)

// line returns the line of .safe-dev.toml for a command, whose words hold no spaces.
func line(kind targets.Kind, command string) string {
	return listLine(kind, strings.Fields(command)...)
}

func listLine(kind targets.Kind, words ...string) string {
	return fmt.Sprintf("%s = [%s]\n", kind, quote(words))
}

func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return strings.Join(quoted, ", ")
}

// comment makes a comment of each line of text.
func comment(text string) string {
	return "# " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n# ") + "\n"
}

// suggestion returns a command's line as a comment, after one that says when it applies.
func suggestion(when, line string) string { return comment(when+":") + comment(line) }

// A test is a test command, with what is known of its needs.
type test struct {
	command string
	// before holds lines for sh, which prepare each run.
	before []string
	// remark goes above the command.
	remark string
	// onlyWhen, if set, says what is lacking. Until then the command is a comment, since it would stop every landing.
	onlyWhen string
}

func (t test) String() string {
	text := line(targets.Test, t.command)
	if len(t.before) > 0 {
		// The command stays in words of its own, where run_tests can add a path and knows the test runner.
		text = fmt.Sprintf("%s = [\"sh\", \"-ec\", '''\n%s\n\"$@\"\n''', \"sh\", %s]\n",
			targets.Test, strings.Join(t.before, "\n"), quote(strings.Fields(t.command)))
	}
	if t.onlyWhen != "" {
		return suggestion(t.onlyWhen, text)
	}
	if t.remark != "" {
		return comment(t.remark) + text
	}
	return text
}

// onceTested is for a test runner that fails when it finds no test.
const onceTested = "Once there is a test"
