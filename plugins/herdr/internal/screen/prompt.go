package screen

import (
	"slices"
	"strings"
)

const (
	// minWidth is the narrowest pane in which wrapping is recognised. The width
	// is not given, so the widest row stands for it.
	minWidth = 30
	// rightGap is the least space before a right-hand prompt.
	rightGap = "        "
)

// prefixes are such as "(venv) " and "[12:30] ".
const prefixes = `^(?:[(\[][^)\]]*[)\]] ?)*`

var (
	// named is user@host, a folder and a sign.
	named  = pattern(prefixes + `\S*\w@[\w.-]+.*?[%$#>](?: |$)`)
	themed = pattern(prefixes + `(?:` + strings.Join([]string{
		`➜ +\S+(?: \w+:\([^)]*\))?(?: ✗)?`, // oh-my-zsh
		`.*\x{e0b0}`,                       // Powerline
		`(?:\S.{0,80}?)??[❯λ»]`,            // pure, Starship and the like
		`\S*\$|\S*[a-z~/\]─][#%]|\w+-[\d.]+#|[#%]`,
		`[~/]\S*(?: \([^)]*\))? ?[$#%>]`,
		`[\w.-]+:\S+ [\w.-]+[$#]`, // bash on macOS
		`>>>|\w+>|PS \S+>`,
	}, "|") + `)(?: |$)`)
	continued = pattern(`^(?:(?:quote|dquote|bquote|heredoc|cmdsubst|pipe|for|while|if|then) ?)*>(?: |$)`)
	comment   = pattern(`^[#%] +\S`)
	newShell  = pattern(`\b(?:\w{0,2}sh|su|sudo|exec|run|chroot|login)\b`)
	bareMark  = pattern(`^›(?: |$)`)
)

// promptEnd returns where the prompt that begins a row ends, or 0.
func promptEnd(text string) int {
	if end := len(named().FindString(text)); end > 0 {
		return end
	}
	return len(themed().FindString(text))
}

// findPrompt returns what follows the shell's prompt at the end of the rows.
func findPrompt(rows []row) (input []row, ok bool) {
	width := minWidth
	for _, r := range rows {
		width = max(width, r.width())
	}
	// A row that ends in a space, or before a wide character, is one short.
	full := func(r row) bool { return r.width() >= width-1 }

	for i, r := range slices.Backward(rows) {
		end := promptEnd(r.text)
		if end > 0 && !continued().MatchString(r.text) && !isOutput(r, rows[:i]) {
			first := r.from(end)
			if gap := strings.LastIndex(first.text, rightGap); gap >= 0 && full(r) {
				first = first.slice(0, gap).trimEnd()
				if i < len(rows)-1 && !continued().MatchString(rows[i+1].text) {
					return nil, false // it was no wrapped row, so output follows
				}
			}
			return append([]row{first}, rows[i+1:]...), true
		}
		if i == 0 || !full(rows[i-1]) && !continued().MatchString(r.text) {
			break
		}
	}
	return nil, false
}

// isOutput reports whether a row like "# x" was printed by a command: the
// shell has another prompt, and was not told to start a second shell.
func isOutput(r row, above []row) bool {
	if !comment().MatchString(r.text) {
		return false
	}
	for _, earlier := range slices.Backward(above) {
		if end := promptEnd(earlier.text); end > 0 && !comment().MatchString(earlier.text) && len(earlier.text) > 1 {
			return end < len(earlier.text) && !newShell().MatchString(earlier.text[end:])
		}
	}
	return false
}
