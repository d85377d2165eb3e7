package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/uat/internal/browser"
	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// maxCrashes is how many browsers a test may outlive before it is set aside as blocked.
const maxCrashes = 3

var errBrowserDied = errors.New("the browser died")

// take claims a test, runs it, and completes it or gives it back.
func (w *worker) take(ctx context.Context, listed *queue.Test) (completed bool, err error) {
	id, publicID := listed.ID, listed.PublicID()
	t, err := w.queue.Claim(ctx, id, w.owner)
	if err != nil {
		w.log.Printf("passing over %s: %v", publicID, withPublicID(err, listed))
		return false, ctx.Err()
	}
	w.log.Printf("running %s", publicID)
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	stopBeating := every(min(w.Stuck/4, 5*time.Second), func() {
		if err := w.queue.Heartbeat(id, w.owner); err != nil && sdk.AsError(err).Code == queue.CodeClaimLost {
			abandon()
		}
	})
	outcome, err := w.run(running, t)
	stopBeating()

	// A signal must not leave the test claimed.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		w.log.Printf("stopping, so giving %s back", publicID)
		return false, errors.Join(ctx.Err(), w.queue.GiveBack(last, id, w.owner, false))
	case running.Err() != nil:
		w.log.Printf("dropping %s, which was reset meanwhile", publicID)
		return false, nil
	case t.Claim.Crashes+1 < maxCrashes:
		w.closeBrowser()
		return false, errors.Join(fmt.Errorf("gave %s back: %w", id, err), w.queue.GiveBack(last, id, w.owner, true))
	default:
		outcome = queue.Outcome{
			Result:  queue.Blocked,
			Summary: fmt.Sprintf("The browser failed in %d runs of this test: %v.", maxCrashes, err),
		}
	}
	if t, err = w.queue.Complete(last, id, w.owner, outcome); err != nil {
		w.log.Printf("the result of %s was not recorded: %v", publicID, withPublicID(err, listed))
		if w.queue.GiveBack(last, id, w.owner, false) != nil {
			return false, nil // it is no longer ours
		}
		return false, err
	}
	w.log.Printf("%s %s: %q", t.Result, publicID, t.ForReaders().Summary)
	if t.Result == queue.Failed {
		w.failed++
	}
	return true, nil
}

// withPublicID returns an error about a test as the log may have it.
func withPublicID(err error, t *queue.Test) error {
	return errors.New(strings.ReplaceAll(err.Error(), t.ID, t.PublicID()))
}

// run carries out a test. An error means that there is no verdict.
func (w *worker) run(ctx context.Context, t *queue.Test) (o queue.Outcome, err error) {
	if len(t.Steps) == 0 || queue.WebURL(t.URL) == nil {
		return queue.Outcome{Result: queue.Failed, Summary: "A test needs an http or https url, and at least one step."}, nil
	}
	tab, err := w.browser.NewTab(ctx)
	if err != nil {
		return o, err
	}
	defer tab.Close()
	o.Result, o.Summary = queue.Passed, fmt.Sprintf("All %d step(s) passed.", len(t.Steps))
	for i := range t.Steps {
		o.StepResults = append(o.StepResults,
			queue.StepResult{StepReport: queue.StepReport{Index: i, Status: queue.Skipped, Notes: "Not reached."}})
	}

	// at is the step that holds the evidence of a failure.
	at, where := 0, "Opening the test's URL failed"
	_, failure := tab.Do(queue.Step{Action: "navigate"}, t.URL)
	for i := 0; i < len(t.Steps) && failure == nil; i++ {
		at, where = i, fmt.Sprintf("Step %d (%s) failed", i+1, queue.OneLine(t.Steps[i].Description))
		failure = w.step(ctx, tab, t, &o.StepResults[i])
	}
	if failure != nil {
		r := &o.StepResults[at]
		tab.Reveal(t.Steps[at].Target)
		r.PNG, _ = tab.Screenshot() // a page that hangs has none
		r.ConsoleErrors, r.FailedRequests = tab.Troubles()
		if tab.Broken() {
			return o, errBrowserDied
		}
		o.Result, o.Summary = queue.Failed, fmt.Sprintf("%s: %v", where, failure)
	} else if slices.ContainsFunc(o.StepResults, func(r queue.StepResult) bool { return r.Status == queue.Skipped }) {
		o.Result = queue.Blocked
		o.Summary = "Custom steps were skipped, and the others passed. Set UAT_AGENT=claude to run them."
	}
	host, _ := os.Hostname()
	o.Environment = queue.Environment{
		"browser": w.browser.Product, "viewport": fmt.Sprintf("%dx%d", browser.Width, browser.Height), "url": tab.URL(),
		"timestamp": string(queue.Now()), "worker": fmt.Sprintf("uat-worker@%s pid %d", host, os.Getpid()),
	}
	shorten(&o, t.Mask(o.StepResults))
	return o, nil
}

func (w *worker) step(ctx context.Context, tab *browser.Tab, t *queue.Test, r *queue.StepResult) (err error) {
	var seen browser.Observation
	switch step := t.Steps[r.Index]; {
	case step.Action != "custom":
		seen, err = tab.Do(step, t.URL)
	case w.Claude == "":
		r.Notes = "Custom steps need UAT_AGENT=claude."
		return nil
	default:
		seen.Actual, err = w.delegate(ctx, t, step, tab.URL())
	}
	r.Status, r.Actual, r.Notes, r.PNG = queue.Passed, seen.Actual, "", seen.PNG
	r.Secret, r.Plain = seen.Secret, seen.Plain
	if err != nil {
		r.Status, r.Actual = queue.Failed, err.Error()
	}
	return err
}

// shorten cuts what came from the page. It masks first: half a password would not be found later.
func shorten(o *queue.Outcome, mask func(string) string) {
	cut := func(text *string) { *text = clip.Line(mask(*text), 500) }
	cut(&o.Summary)
	for i := range o.StepResults {
		r := &o.StepResults[i]
		cut(&r.Actual)
		for _, lines := range [][]string{r.ConsoleErrors, r.FailedRequests} {
			for j := range lines {
				cut(&lines[j])
			}
		}
	}
}
