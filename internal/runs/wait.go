package runs

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	// poll is how often a run looks for requests, and a waiter for output or the run's end.
	poll = 50 * time.Millisecond
	// heartbeat is the time between a waiter's progress reports.
	heartbeat = 2 * time.Second
	// maxCallWait is under the 60 seconds after which many clients give a call up.
	maxCallWait = 50 * time.Second

	// Output is searched scanChunk bytes at a time, each time with the last
	// scanOverlap bytes before it. So a match that is longer can be missed.
	scanChunk   = 256 << 10
	scanOverlap = 8 << 10
)

// CallWait returns how long a call waits for a run that may go on without it.
func CallWait(s *sdk.Session) time.Duration {
	if s.Timeout <= 0 {
		return maxCallWait
	}
	return min(s.Timeout, maxCallWait)
}

// Pattern compiles a wait_for argument, in which ^ and $ match at each line. It returns nil for "".
func Pattern(waitFor string) (*regexp.Regexp, error) {
	if waitFor == "" {
		return nil, nil
	}
	if _, err := regexp.Compile(waitFor); err != nil {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "wait_for is not a regular expression: %w", err)
	}
	return regexp.Compile("(?m)" + waitFor)
}

// A Wait says when to stop waiting for a run that has not ended.
type Wait struct {
	// Limit is the longest wait.
	Limit time.Duration
	// Pattern, if set, ends the wait when the cleaned output after From matches it.
	Pattern *regexp.Regexp
	// Quiet, if set, ends it when output has come after From, and then none for this long.
	Quiet time.Duration
	From  Position
	// ForCommand ends it when a shell command has ended, though something that it started goes on.
	ForCommand bool
}

// Await returns the run as it is when it has ended, or when w ends the wait.
func (r *Record) Await(ctx context.Context, w Wait) (*Record, error) {
	matched, err := r.await(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	now, err := read(r.folder)
	if err == nil {
		now.Matched = matched
	}
	return now, err
}

// await waits, and returns the value for Record.Matched. If done is not nil,
// its closing is the run's end.
func (r *Record) await(ctx context.Context, w Wait, done <-chan struct{}) (matched *bool, err error) {
	output := outputWatch{Wait: w, scanned: w.From}
	deadline, ticks, beats := time.Now().Add(w.Limit), time.Tick(poll), time.Tick(heartbeat)
	for {
		// Ask first, so that the output of a run that has ended is searched to its end.
		ended := isClosed(done) || done == nil && !live(r.folder)
		ended = ended || w.ForCommand && r.LingeringExitCode() != nil
		if output.satisfied(r) || ended || !time.Now().Before(deadline) {
			break
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-done:
		case <-ticks:
		case <-beats:
			elapsed := time.Since(r.Started).Round(time.Second)
			sdk.Progress(ctx, elapsed.Seconds(), 0, fmt.Sprintf("%s has run for %s", r.Summary(), elapsed))
		}
	}
	if w.Pattern == nil {
		return nil, nil
	}
	return &output.matched, nil
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Summary returns a few words that tell the run from others.
func (r *Record) Summary() string {
	switch r.Kind {
	case Shell, Command:
		return clip.Line(strings.Join(strings.Fields(strings.Join(r.Steps[0].Command, " ")), " "), 100)
	case Recipe:
		return r.Steps[0].Name
	}
	var names []string
	for _, step := range r.Steps {
		names = append(names, step.Name)
	}
	return clip.Line(string(r.Kind)+" "+strings.Join(names, ", "), 100)
}

// An outputWatch follows a run's output for a Wait. It reads each byte once.
type outputWatch struct {
	Wait
	scanned Position
	// recent is the end of what was scanned of each stream.
	recent  [2]string
	grewAt  time.Time
	matched bool
}

func (w *outputWatch) satisfied(r *Record) bool {
	if w.Pattern == nil && w.Quiet == 0 {
		return false
	}
	outputs := r.Outputs()
	if w.Pattern != nil {
		w.matched = w.scan(outputs, Stdout) || w.scan(outputs, Stderr)
		return w.matched
	}
	if outputs.End() != w.scanned {
		w.scanned, w.grewAt = outputs.End(), time.Now()
	}
	return !w.grewAt.IsZero() && time.Since(w.grewAt) >= w.Quiet
}

func (w *outputWatch) scan(outputs Outputs, stream Stream) bool {
	output := outputs[stream]
	for {
		from := output.kept(w.scanned[stream])
		chunk := output.read(from, min(output.To, from+scanChunk))
		if chunk == "" {
			return false
		}
		w.scanned[stream] = from + int64(len(chunk))
		text := w.recent[stream] + chunk
		if w.Pattern.MatchString(strings.ReplaceAll(Clean(text), "\r\n", "\n")) {
			return true
		}
		if len(text) > scanOverlap {
			// Begin at a line if there is one, or ^ would match in the middle of it.
			text = text[len(text)-scanOverlap:]
			text = text[strings.IndexByte(text, '\n')+1:]
		}
		w.recent[stream] = text
	}
}
