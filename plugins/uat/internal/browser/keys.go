package browser

import (
	"context"
	"unicode"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// maxKeys is how much of a value is typed key by key. What comes before is pasted.
const maxKeys = 500

// fill replaces the content of a field, as someone at the keyboard would.
func (t *Tab) fill(target, value string) (Observation, error) {
	a, err := t.look(request{"focus", target, value}, t.browser.options.StepTimeout)
	seen := Observation{Actual: "Typed into " + a.Found, Secret: a.Secret, Plain: err == nil && !a.Secret}
	if err != nil || a.Done {
		return seen, err
	}
	var keys []chromedp.Action[chromedp.Void]
	runes := []rune(value)
	if extra := len(runes) - maxKeys; extra > 0 {
		keys, runes = append(keys, insert(string(runes[:extra]))), runes[extra:]
	}
	for _, r := range runes {
		keys = append(keys, press(r))
	}
	if value == "" && a.Filled {
		keys = append(keys, chromedp.KeyEvent(kb.Backspace))
	}
	for _, key := range keys {
		if _, err := run(t, key); err != nil {
			return seen, err
		}
	}
	_, _ = t.ask(request{Op: "commit"}) // the last key may have left the page
	return seen, nil
}

func press(r rune) chromedp.Action[chromedp.Void] {
	switch {
	case !unicode.IsPrint(r): // as keys, a line break would submit and a tab would leave
		return insert(string(r))
	case r <= unicode.MaxASCII:
		return chromedp.KeyEvent(string(r))
	}
	// KeyEvent takes some letters, such as Ё, for names of special keys.
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for _, event := range kb.EncodeUnidentified(r) {
			if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, *event); err != nil {
				return err
			}
		}
		return nil
	})
}

func insert(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.InsertText, input.InsertTextParams{Text: text})
		return err
	})
}
