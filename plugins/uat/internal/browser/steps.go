package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

const (
	blocked = "blocked by --loopback-only"
	// afterClick lets what a click sets off begin.
	afterClick = 300 * time.Millisecond
	maxSleep   = time.Minute
)

// An Observation is what a step saw. It never holds what was typed.
type Observation struct {
	Actual string
	// Secret says that the step typed into a password field, and Plain into any other.
	Secret, Plain bool
	PNG           []byte
}

// Do carries out any step but a custom one. home is the test's URL. A step
// that leaves the tab on an error page fails.
func (t *Tab) Do(step queue.Step, home string) (seen Observation, err error) {
	target, value := strings.TrimSpace(step.Target), strings.TrimSpace(step.Value)
	limit := t.browser.options.StepTimeout
	switch step.Action {
	case "navigate":
		seen.Actual, err = t.navigate(cmp.Or(value, target, home))
	case "click":
		seen.Actual, err = t.click(target)
	case "type":
		seen, err = t.fill(target, step.Value)
	case "select":
		seen.Actual, err = t.check("Selected", request{"select", target, step.Value}, limit)
	case "scroll":
		seen.Actual, err = t.scroll(target, value)
	case "wait":
		seen.Actual, err = t.wait(target, value)
	case "assert_visible":
		seen.Actual, err = t.check("Found", request{Op: "find", Target: target}, limit)
	case "assert_text":
		if value == "" {
			target, value = "", target
		}
		seen.Actual, err = t.check("Found the text in", request{"text", target, value}, limit)
	case "assert_url":
		seen.Actual, err = t.check("The URL is", request{Op: "url", Value: cmp.Or(value, target)}, limit)
	case "screenshot":
		seen.Actual = "Took a screenshot"
		seen.PNG, err = t.Screenshot()
	default:
		err = fmt.Errorf("there is no action %q", step.Action)
	}
	if err == nil {
		err = t.settle()
	}
	return seen, err
}

// look is await for a request that must say what to look for: the empty text is in every page.
func (t *Tab) look(r request, limit time.Duration) (answer, error) {
	switch expects := r.Op == "text" || r.Op == "url"; {
	case expects && r.Value == "":
		return answer{}, errors.New("the step has no value to expect")
	case !expects && r.Target == "":
		return answer{}, errors.New("the step has no target")
	}
	return t.await(r, limit)
}

func (t *Tab) check(verb string, r request, limit time.Duration) (string, error) {
	a, err := t.look(r, limit)
	return verb + " " + a.Found, err
}

func (t *Tab) navigate(to string) (string, error) {
	if base := queue.WebURL(t.URL()); base != nil {
		if relative, err := url.Parse(to); err == nil {
			to = base.ResolveReference(relative).String()
		}
	}
	switch u := queue.WebURL(to); {
	case u == nil:
		return "", fmt.Errorf("%q is not an http or https URL", to)
	case t.browser.options.LoopbackOnly && !Loopback(u):
		return "", fmt.Errorf("%s: %s", to, blocked)
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.browser.options.LoadTimeout)
	defer cancel()
	result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: to})
	if errors.Is(err, context.DeadlineExceeded) {
		return "", t.tooSlow()
	} else if err != nil {
		return "", err
	}
	if result.ErrorText != "" {
		return "", cmp.Or(t.settle(), fmt.Errorf("GET %s: %s", to, result.ErrorText))
	}
	a, err := t.await(request{Op: "loaded"}, t.browser.options.LoadTimeout)
	return "Loaded " + a.Found, err
}

func (t *Tab) click(target string) (string, error) {
	a, err := t.look(request{Op: "click", Target: target}, t.browser.options.StepTimeout)
	if err == nil {
		_, err = run(
			t,
			chromedp.Steps(chromedp.MouseEvent("mouseMoved", a.X, a.Y), chromedp.MouseClickXY(a.X, a.Y),
				chromedp.Sleep(afterClick)),
		)
	}
	return "Clicked " + a.Found, err
}

func (t *Tab) scroll(target, value string) (string, error) {
	if target != "" {
		return t.check("Scrolled to", request{Op: "scroll", Target: target}, t.browser.options.StepTimeout)
	}
	pixels, err := strconv.Atoi(strings.TrimSuffix(cmp.Or(value, "600"), "px"))
	if err != nil {
		return "", fmt.Errorf("%q is not a number of pixels", value)
	}
	_, err = t.await(request{Op: "scrollBy", Value: strconv.Itoa(pixels)}, t.browser.options.StepTimeout)
	return fmt.Sprintf("Scrolled by %d px", pixels), err
}

func (t *Tab) wait(target, value string) (string, error) {
	if target != "" {
		limit, err := duration(value, t.browser.options.StepTimeout, 0)
		if err != nil {
			return "", err
		}
		return t.check("Found", request{Op: "find", Target: target}, min(limit, 10*time.Minute))
	}
	pause, err := duration(value, time.Second, 100)
	pause = min(pause, maxSleep)
	if err == nil {
		err = t.sleep(pause)
	}
	return fmt.Sprint("Waited ", pause), err
}

// duration reads "2s", or a bare number: seconds if under secondsBelow, else milliseconds.
func duration(text string, absent time.Duration, secondsBelow float64) (time.Duration, error) {
	if text == "" {
		return absent, nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		if n < secondsBelow {
			n *= 1000
		}
		return time.Duration(math.Min(n, 1e9) * float64(time.Millisecond)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%q is not a time such as 500 or 2s", text)
}
