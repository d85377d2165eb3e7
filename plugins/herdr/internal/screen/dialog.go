package screen

import "slices"

// dialogRows is how far above the bottom the choices of a dialog may be.
const dialogRows = 25

var (
	footer = pattern(
		`(?i)\besc(ape)? to (cancel|go back|exit|close|reject|deny)|\benter to (confirm|select|continue|accept)`,
	)
	chosen   = pattern(`^[ │┃]*[❯›>●] +\d+\. `)
	choice   = pattern(`^[ │┃]+\d+\. `)
	question = pattern(`(?i)([\[(]y(es)?/no?(/[^\])]*)?[\])]|pass(word|phrase)[^:]*:)[ :?]*$`)
)

// isDialog reports whether the rows end in a question that a key would answer.
func isDialog(rows []row) bool {
	if len(rows) == 0 {
		return false
	}
	last := rows[max(0, len(rows)-3):]
	return isMenu(rows) || question().MatchString(rows[len(rows)-1].text) ||
		slices.ContainsFunc(last, func(r row) bool { return footer().MatchString(r.text) })
}

// isMenu reports whether the rows end in numbered choices, one of them marked.
func isMenu(rows []row) bool {
	marked, others := false, false
	for _, r := range slices.Backward(rows[max(0, len(rows)-dialogRows):]) {
		switch {
		case chosen().MatchString(r.text):
			marked = true
		case choice().MatchString(r.text):
			others = true
		case promptEnd(r.text) > 0, bareMark().MatchString(r.text):
			return marked && others // what is above has been answered
		}
	}
	return marked && others
}
