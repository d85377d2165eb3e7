package screen

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

type style struct{ dim, inverse bool }

// A row is a line of the screen, with a style for each byte of its text.
type row struct {
	text   string
	styles []style
}

func (r row) slice(from, to int) row { return row{r.text[from:to], r.styles[from:to]} }

func (r row) from(i int) row { return r.slice(i, len(r.text)) }

func (r row) trimEnd() row { return r.slice(0, len(strings.TrimRight(r.text, " "))) }

func (r row) width() int { return ansi.StringWidth(r.text) }

// solid returns the text that is not dim.
func (r row) solid() string {
	var text []byte
	for i, s := range r.styles {
		if !s.dim {
			text = append(text, r.text[i])
		}
	}
	return string(text)
}

// parse draws a screen as rows, without the blanks at their ends or the blank rows at the bottom.
func parse(screen string) (rows []row) {
	var (
		text   []byte
		styles []style
		pen    style
	)
	draw := func(r rune) {
		if r == '\u00a0' {
			r = ' '
		}
		for text = append(text, string(r)...); len(styles) < len(text); {
			styles = append(styles, pen)
		}
	}
	endRow := func() {
		rows, text, styles = append(rows, row{string(text), styles}.trimEnd()), nil, nil
	}
	parser := ansi.NewParser()
	parser.SetHandler(ansi.Handler{
		Print: draw,
		Execute: func(control byte) {
			switch control {
			case '\n':
				endRow()
			case '\t':
				draw(' ')
			}
		},
		HandleCsi: func(cmd ansi.Cmd, params ansi.Params) {
			if cmd == 'm' {
				pen = pen.with(params)
			}
		},
	})
	for i := range len(screen) {
		parser.Advance(screen[i])
	}
	endRow()
	for i, r := range slices.Backward(rows) {
		if r.text != "" {
			return rows[:i+1]
		}
	}
	return nil
}

// with applies an SGR sequence. The numbers inside a colour are not attributes.
func (s style) with(params ansi.Params) style {
	if len(params) == 0 {
		return style{}
	}
	for i := 0; i < len(params); i++ {
		if params[i].HasMore() { // a group such as 4:2 or 38:5:2
			for i < len(params) && params[i].HasMore() {
				i++
			}
			continue
		}
		switch code := params[i].Param(0); code {
		case 0:
			s = style{}
		case 2, 22:
			s.dim = code == 2
		case 7, 27:
			s.inverse = code == 7
		case 38, 48, 58:
			if space, _, _ := params.Param(i+1, 0); space == 2 {
				i += 4
			} else {
				i += 2
			}
		}
	}
	return s
}
