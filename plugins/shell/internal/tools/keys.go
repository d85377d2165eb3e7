package tools

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// namedKeys has what an xterm sends for each key.
var namedKeys = map[string]string{
	"enter": "\r", "return": "\r", "tab": "\t", "esc": "\x1b", "escape": "\x1b", "space": " ", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "home": "\x1b[H", "end": "\x1b[F",
	"delete": "\x1b[3~", "pageup": "\x1b[5~", "pagedown": "\x1b[6~",
}

// typed returns the bytes that the run is to read.
func (args inputArgs) typed(isTerminal bool) (string, error) {
	if len(args.Keys) > 0 && !isTerminal {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "keys need a terminal; start the run with tty, or send text")
	}
	text := args.Text
	if len(args.Keys) == 0 && !strings.HasSuffix(text, "\n") && (text != "" || !args.EOF) {
		text += "\n"
	}
	if isTerminal {
		text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) // that is what Enter sends
	}
	for _, name := range args.Keys {
		key, known := keyNamed(name)
		if !known {
			return "", sdk.Errorf(sdk.CodeInvalidArgument, "keys: %q is no key; use one character, ctrl- and a letter, or: %s",
				clip.Line(name, 100), strings.Join(slices.Sorted(maps.Keys(namedKeys)), ", "))
		}
		text += key
	}
	return text, nil
}

func keyNamed(name string) (key string, known bool) {
	if utf8.RuneCountInString(name) == 1 {
		return name, true
	}
	name = strings.ToLower(name)
	for _, prefix := range []string{"ctrl-", "ctrl+", "c-", "^"} {
		const controlBits = 0x1f
		if letter, ok := strings.CutPrefix(name, prefix); ok && len(letter) == 1 && '@' <= letter[0] && letter[0] <= 'z' {
			return string(rune(letter[0] & controlBits)), true
		}
	}
	key, known = namedKeys[name]
	return key, known
}
