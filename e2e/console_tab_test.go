//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/lds/lds/e2e/rig"
)

// A tab is Chromium, showing a page of `lds ui`.
type tab struct {
	*rig.Console
	t   *testing.T
	w   *rig.World
	ctx context.Context
}

// openConsole starts `lds ui`, and opens the address that it prints.
func openConsole(t *testing.T, w *rig.World) tab {
	p := tab{Console: w.UI("--no-open"), t: t, w: w, ctx: browser(t, w)}
	p.do(chromedp.EmulateViewport(1100, 760), chromedp.Navigate(p.Address))
	return p
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.w.Must(chromedp.Do(p.ctx, actions...))
}

// await waits until a JavaScript expression is true, through any change of page.
func (p tab) await(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(30 * time.Millisecond) {
		isTrue := chromedp.Evaluate[bool]("document.readyState == 'complete' && !!(" + expression + ")")
		if ok, _ := chromedp.Run(p.ctx, isTrue); ok {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s is not true of this page:\n%s", expression, p.value("document.body.innerText"))
		}
	}
}

func (p tab) value(expression string) string {
	p.t.Helper()
	return look(p.ctx, p.w, chromedp.Evaluate[string]("String("+expression+")"))
}

// shows waits until an element has each of the texts.
func (p tab) shows(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.await(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
	}
}

// find returns the expression for the first element that matches and has the text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))", selector, text)
}

// click clicks the element of an expression with the mouse. For a double click, counts are 1 and 2.
func (p tab) click(element string, counts ...int) {
	p.t.Helper()
	p.await(element)
	at := look(p.ctx, p.w, chromedp.Evaluate[[]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(%s)`, element)))
	if counts == nil {
		counts = []int{1}
	}
	for _, count := range counts {
		p.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count)))
		// A quick page has changed by the second click.
		time.Sleep(time.Duration(len(counts)-1) * 600 * time.Millisecond)
	}
}

func (p tab) press(keys string) { p.t.Helper(); p.do(chromedp.KeyEvent(keys)) }

// shoot keeps pictures of the page for `go test -artifacts`: light, and dark at a phone's width, which it must fit.
func (p tab) shoot(name string) {
	p.t.Helper()
	for _, width := range []int64{390, 1100} {
		scheme := map[int64]string{390: "dark", 1100: "light"}[width]
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		p.w.Must(err)
		p.do(chromedp.EmulateViewport(width, 760))
		if p.value("document.documentElement.scrollWidth <= innerWidth") != "true" {
			p.t.Errorf("%s is wider than %d pixels", name, width)
		}
		path := filepath.Join(p.t.ArtifactDir(), strings.Join([]string{name, scheme, "png"}, "."))
		p.w.Must(os.WriteFile(path, look(p.ctx, p.w, chromedp.CaptureScreenshot()), 0o644))
	}
}
