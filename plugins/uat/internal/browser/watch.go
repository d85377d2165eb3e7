package browser

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk/clip"
)

// maxTroubles is how many console errors, and failed requests, are kept.
const maxTroubles = 20

// A watch follows a tab's events.
type watch struct {
	frame             cdp.FrameID
	loopbackOnly      bool
	onCrash, onDialog func()

	mu       sync.Mutex
	loading  bool
	document network.RequestID
	// failure says why the present page is an error.
	failure           error
	open              map[network.RequestID]*network.Request
	console, requests []string
}

func (w *watch) note(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e := event.(type) {
	case *inspector.EventTargetCrashed:
		w.onCrash()
	case *page.EventJavascriptDialogOpening:
		go w.onDialog() // a listener may not call the browser
	case *page.EventFrameStartedLoading:
		w.loading = w.loading || e.FrameID == w.frame
	case *page.EventFrameStoppedLoading:
		w.loading = w.loading && e.FrameID != w.frame
	case *network.EventRequestWillBeSent:
		if w.open == nil {
			w.open = map[network.RequestID]*network.Request{}
		}
		w.open[e.RequestID] = e.Request
		if e.Type == network.ResourceTypeDocument && e.FrameID == w.frame {
			w.document, w.failure = e.RequestID, nil
		}
	case *network.EventResponseReceived:
		if e.Response.Status >= 400 {
			w.fail(e.RequestID, fmt.Sprint("HTTP ", e.Response.Status))
		}
	case *network.EventLoadingFailed:
		if !e.Canceled {
			w.fail(e.RequestID, cmp.Or(e.ErrorText, string(e.BlockedReason)))
		}
		delete(w.open, e.RequestID)
	case *network.EventLoadingFinished:
		delete(w.open, e.RequestID)
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			keep(&w.console, describe(e.Args...))
		}
	case *runtime.EventExceptionThrown:
		keep(&w.console, e.ExceptionDetails.Text+" "+describe(e.ExceptionDetails.Exception))
	}
}

func (w *watch) fail(id network.RequestID, reason string) {
	request := w.open[id]
	if request == nil || id != w.document && strings.HasSuffix(request.URL, "/favicon.ico") {
		return
	}
	delete(w.open, id)
	if u := queue.WebURL(request.URL); w.loopbackOnly && u != nil && !Loopback(u) {
		reason = blocked
	}
	line := fmt.Sprintf("%s %s: %s", request.Method, request.URL, reason)
	keep(&w.requests, line)
	if id == w.document {
		w.failure = errors.New(line)
	}
}

func keep(lines *[]string, line string) {
	*lines = append((*lines)[max(0, len(*lines)+1-maxTroubles):], clip.Line(line, 10_000))
}

func describe(values ...*runtime.RemoteObject) string {
	var words []string
	for _, v := range values {
		if v == nil {
			continue
		}
		var text string
		_ = json.Unmarshal(v.Value, &text) // other types have a description, or are their own JSON
		words = append(words, cmp.Or(text, v.Description, string(v.Value)))
	}
	return strings.Join(words, " ")
}

func (w *watch) state() (loading bool, failure error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.loading, w.failure
}

func (w *watch) troubles() (console, requests []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.console), slices.Clone(w.requests)
}
