package screen

import (
	"slices"
	"strings"
)

var (
	// A rule may carry a label, or be the edge of a frame.
	rule = pattern(`^ ?[╭╰┌└]?[─━═╌]{3}`)
	// The mark of shell mode, "!", was typed, so it is part of the input.
	mark = pattern(`^ *(?:[│┃] *)?(?:[❯>›*#] ?|(!) ?)`)
	side = pattern(`^ *[│┃]| *[│┃]$`)
)

// findBox finds an agent's input box: a marked row under a rule, up to the next
// rule. below starts with that rule. A box with a shell's prompt under it is
// what an agent left behind.
func findBox(rows []row) (input, below []row, ok bool) {
	for i := len(rows) - 1; i > 0; i-- {
		at := mark().FindStringSubmatchIndex(rows[i].text)
		if at == nil || !rule().MatchString(rows[i-1].text) {
			continue
		}
		if at[2] >= 0 {
			input = append(input, rows[i].slice(at[2], at[3]))
		}
		framed := side().MatchString(rows[i].text[:at[1]])
		input, below = append(input, rows[i].from(at[1])), rows[i+1:]
		for len(below) > 0 && !rule().MatchString(below[0].text) {
			input, below = append(input, below[0]), below[1:]
		}
		if framed {
			unframe(input)
		}
		rest := rows[i+1:]
		if len(below) > 0 {
			rest = below[1:]
		}
		return input, below, !slices.ContainsFunc(rest, func(r row) bool {
			return !strings.HasPrefix(r.text, "  ") && promptEnd(r.text) > 0 // an agent's status line is indented
		})
	}
	return nil, nil, false
}

func unframe(rows []row) {
	for i, r := range rows {
		for _, at := range slices.Backward(side().FindAllStringIndex(r.text, -1)) {
			if at[1] == len(r.text) {
				r = r.slice(0, at[0])
			} else {
				r = r.from(at[1])
			}
		}
		rows[i] = r
	}
}

// findBareBox finds an input without rules: a row that starts with ›, up to a
// blank row, with only indented hints under it.
func findBareBox(rows []row) (input []row, ok bool) {
	for i, r := range slices.Backward(rows) {
		if strings.HasPrefix(r.text, "›") {
			input = append(input, r.from(len(r.text)-len(strings.TrimLeft(r.text, "› "))))
			for _, next := range rows[i+1:] {
				if next.text == "" {
					break
				}
				input = append(input, next)
			}
			return input, true
		}
		if r.text != "" && r.text[0] != ' ' {
			break
		}
	}
	return nil, false
}
