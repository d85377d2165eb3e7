// Package joblog finds the errors in the output of `gh run view --log-failed`.
package joblog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/sdk/clip"
)

// UnknownStep is the name under which gh gives a job's whole log.
const UnknownStep = "UNKNOWN STEP"

const (
	maxLine   = 2000
	maxErrors = 10
	errorMark = "##[error]"
	// exitMark begins the runner's own last word on a step that failed.
	exitMark = errorMark + "Process completed with exit code"
)

// noise matches a line's timestamp, and colour codes, whose ESC gh spells ^[.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x{FEFF}?(\d{4}-\d\d-\d\dT[\d:.]+Z ?)?|(\^\[|\x1b)\[[\d;]*[A-Za-z]|\r$`)
})

// A Step is what matters of one failed step's log.
type Step struct {
	Job  string `json:"job_name"`
	Name string `json:"step_name"`
	// Tail is the lines that lead to the failure, and a few after it.
	Tail string `json:"log_tail"`
	// Errors is the first lines that the runner marked as errors.
	Errors []string `json:"errors,omitempty"`
}

// A Reader digests a log that is written to it, in memory that does not grow
// with the length of a step.
type Reader struct {
	lines   int
	partial []byte
	steps   map[[2]string]*window
}

// NewReader returns a Reader that keeps the given number of lines of each step.
func NewReader(lines int) *Reader { return &Reader{lines: lines, steps: map[[2]string]*window{}} }

// Write never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		room := 2*maxLine - len(r.partial)
		r.partial = append(r.partial, piece[:min(len(piece), room)]...)
		if piece[len(piece)-1] == '\n' {
			r.endLine()
		}
	}
	return len(p), nil
}

func (r *Reader) endLine() {
	columns := strings.SplitN(strings.TrimSuffix(string(r.partial), "\n"), "\t", 3)
	r.partial = r.partial[:0]
	if len(columns) < 3 {
		return
	}
	key := [2]string{columns[0], columns[1]}
	if r.steps[key] == nil {
		r.steps[key] = &window{size: r.lines}
	}
	r.steps[key].add(columns[2])
}

// Steps ends the log, and returns its steps, by job and then by name.
func (r *Reader) Steps() []Step {
	r.endLine()
	var steps []Step
	for key, w := range r.steps {
		lines := w.around
		if lines == nil {
			lines = w.recent
		}
		steps = append(steps, Step{Job: key[0], Name: key[1], Tail: strings.Join(tidy(lines), "\n"), Errors: tidy(w.errors)})
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Name, b.Name)) })
	return steps
}

func tidy(lines []string) (tidied []string) {
	for _, line := range lines {
		tidied = append(tidied, clip.Line(noise().ReplaceAllString(line, ""), maxLine))
	}
	return tidied
}

// A window follows one step. It settles on the first exitMark, or else on the
// last error, since in a whole job's log the end is only the clean-up.
type window struct {
	size    int
	recent  []string
	around  []string
	toCome  int
	settled bool
	errors  []string
}

func (w *window) add(line string) {
	w.recent = append(w.recent[max(0, len(w.recent)-w.size+1):], line)
	isError := strings.Contains(line, errorMark)
	if isError && len(w.errors) < maxErrors {
		w.errors = append(w.errors, line)
	}
	switch {
	case isError && !w.settled:
		w.around, w.toCome, w.settled = w.recent, w.size/5, strings.Contains(line, exitMark)
		if w.settled {
			w.toCome = 0 // what follows belongs to the next step
		}
	case w.toCome > 0:
		w.around = w.recent
		w.toCome--
	}
}
