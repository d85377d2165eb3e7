package browser

import (
	"context"
	_ "embed" // for page.js
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

//go:embed page.js
var pageScript string

// A Tab is a page with cookies, storage and a cache of its own.
type Tab struct {
	browser *Browser
	ctx     context.Context
	close   func()
	watch   *watch
}

// NewTab opens an empty page. Its work stops when ctx ends.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) {
	tabCtx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext())
	tabCtx, abort := context.WithCancel(tabCtx)
	release := context.AfterFunc(ctx, abort)
	t := &Tab{browser: b, ctx: tabCtx, close: func() { release(); abort(); closeTab() }}
	defer time.AfterFunc(callTimeout, abort).Stop()
	if err := t.prepare(abort); err != nil {
		t.Close()
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	return t, nil
}

func (t *Tab) prepare(abort func()) error {
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(Width, Height)); err != nil {
		return err
	}
	own := chromedp.FromContext(t.ctx)
	t.watch = &watch{
		frame:        cdp.FrameID(own.Target.TargetID),
		loopbackOnly: t.browser.options.LoopbackOnly,
		onCrash:      abort,
		onDialog: func() {
			_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		},
	}
	_, focus := chromedp.Call(t.ctx, emulation.SetFocusEmulationEnabled,
		emulation.SetFocusEmulationEnabledParams{Enabled: true})
	_, downloads := chromedp.CallBrowser(t.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: own.BrowserContextID})
	return errors.Join(focus, downloads, chromedp.Listen(t.ctx, t.watch.note))
}

// Close drops the page with all that it stored.
func (t *Tab) Close() { t.close() }

// Broken reports whether the tab or the browser has died, or was told to stop.
// A failure then says nothing about the page.
func (t *Tab) Broken() bool { return !t.browser.Alive() || t.ctx.Err() != nil }

// Troubles returns the latest console errors and failed requests.
func (t *Tab) Troubles() (console, requests []string) { return t.watch.troubles() }

// Screenshot returns the viewport as a PNG.
func (t *Tab) Screenshot() ([]byte, error) { return run(t, chromedp.CaptureScreenshot()) }

// Reveal scrolls to the element that target names, if there is one, for a screenshot of a failure.
func (t *Tab) Reveal(target string) {
	target = strings.TrimSpace(target)
	if target != "" {
		_, _ = t.ask(request{Op: "reveal", Target: target})
	}
}

// URL returns the page's address, or "" if that is not to be had.
func (t *Tab) URL() string {
	history, err := run(t, chromedp.NavigationEntries())
	if err != nil || history.CurrentIndex < 0 || int(history.CurrentIndex) >= len(history.Entries) {
		return ""
	}
	return history.Entries[history.CurrentIndex].URL
}

func run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the page did not respond for %s", callTimeout)
	}
	return value, err
}

func (t *Tab) sleep(d time.Duration) error { return chromedp.Do(t.ctx, chromedp.Sleep(d)) }

// settle waits for a page that is loading, and fails if the present one is an error.
func (t *Tab) settle() error {
	for deadline := time.Now().Add(t.browser.options.LoadTimeout); ; {
		loading, err := t.watch.state()
		if !loading {
			return err
		}
		if time.Now().After(deadline) {
			return t.tooSlow()
		}
		if err := t.sleep(20 * time.Millisecond); err != nil {
			return err
		}
	}
}

func (t *Tab) tooSlow() error {
	_, _ = run(t, chromedp.Stop())
	return fmt.Errorf("the page did not finish loading in %s", t.browser.options.LoadTimeout)
}

// A request and an answer are the Request and Answer of page.js.
type (
	request struct {
		Op     string `json:"op"`
		Target string `json:"target"`
		Value  string `json:"value"`
	}
	answer struct {
		Problem string  `json:"problem"`
		Found   string  `json:"found"`
		X       float64 `json:"x"`
		Y       float64 `json:"y"`
		Secret  bool    `json:"secret"`
		Filled  bool    `json:"filled"`
		Done    bool    `json:"done"`
	}
)

func (t *Tab) ask(r request) (answer, error) {
	arg, _ := json.Marshal(r)
	script := strings.Replace(pageScript, "export function", "function", 1)
	a, err := run(t, chromedp.Evaluate[answer](fmt.Sprintf("(() => {%s\nreturn answer(%s)})()", script, arg)))
	if err == nil && a.Problem != "" {
		err = errors.New(a.Problem)
	}
	return a, err
}

// await asks until the page has no problem with the request, or limit has passed.
func (t *Tab) await(r request, limit time.Duration) (answer, error) {
	for deadline := time.Now().Add(limit); ; {
		if err := t.settle(); err != nil {
			return answer{}, err
		}
		a, err := t.ask(r)
		if err == nil || time.Now().After(deadline) {
			return a, err
		}
		if err := t.sleep(100 * time.Millisecond); err != nil {
			return a, err
		}
	}
}
