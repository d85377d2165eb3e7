package runs

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/sdk/clip"
)

const (
	// cleaningRoom is how much more than its limit a view reads at each end of a
	// stream, since cleaning may leave little of it.
	cleaningRoom = 512 << 10
	// remarkPrefix begins the last lines of standard error in which the wrapper
	// says what confinement refused. They are kept, up to maxRemarks bytes, however
	// the rest is cut.
	remarkPrefix = "lds: "
	maxRemarks   = 2 << 10
)

// A View says how much of a run's output a result shows, and in what form.
type View struct {
	// Limit is in bytes, for both streams together.
	Limit int64
	// Tail, if set, keeps only that many last lines of each stream.
	Tail *int
	// Clean applies [Clean].
	Clean bool
}

// Shown is the output that a View lets through.
type Shown struct {
	Stdout, Stderr string
	// Cut says which streams lost something to the limit.
	Cut [2]bool
	// headBytes is how much of the start of each stream is shown before a cut.
	// Cleaning only shortens text, so the cut lies at that offset or after it.
	headBytes [2]int64
}

// Truncated reports whether either stream was cut.
func (s Shown) Truncated() bool { return s.Cut[Stdout] || s.Cut[Stderr] }

// Show gives each stream half of the limit, and what the other leaves.
func (v View) Show(outputs Outputs) (shown Shown) {
	stdout, stderr := v.load(outputs[Stdout]), v.load(outputs[Stderr])
	remarks := stderr.takeRemarks()
	if v.Tail != nil {
		stdout, stderr = stdout.lastLines(*v.Tail), stderr.lastLines(*v.Tail)
	}
	limit := int(max(v.Limit/2, v.Limit-int64(len(remarks))))
	forStdout := limit - min(len(stderr.head)+len(stderr.tail), limit/2)
	shown.Stdout, shown.Cut[Stdout] = v.fit(stdout, forStdout)
	forStderr := limit - min(len(shown.Stdout), forStdout)
	shown.Stderr, shown.Cut[Stderr] = v.fit(stderr, forStderr)
	if v.Tail == nil && shown.Truncated() {
		shown.headBytes = [2]int64{stdout.wholeLines(forStdout / 2), stderr.wholeLines(forStderr / 2)}
	}
	shown.Stderr += remarks
	return shown
}

// ShowEach gives each stream the whole limit.
func (v View) ShowEach(outputs Outputs) Shown {
	stdout, stderr := v.Show(Outputs{Stdout: outputs[Stdout]}), v.Show(Outputs{Stderr: outputs[Stderr]})
	return Shown{Stdout: stdout.Stdout, Stderr: stderr.Stderr, Cut: [2]bool{stdout.Cut[Stdout], stderr.Cut[Stderr]}}
}

// An excerpt is the two ends of a stream. If nothing is missing, all of it is in tail.
type excerpt struct {
	head, tail string
	missing    bool
	// size counts the bytes of the stream.
	size int64
}

func (v View) load(o Output) excerpt {
	room := v.Limit + maxRemarks
	if v.Clean {
		room += cleaningRoom
	}
	e := excerpt{size: o.Size()}
	if o.Size() <= 2*room {
		e.tail = o.read(o.From, o.To)
	}
	if int64(len(e.tail)) < o.Size() {
		room = min(room, o.Size()/2)
		e.head, e.tail, e.missing = o.read(o.From, o.From+room), o.read(o.kept(o.To-room), o.To), true
	}
	if v.Clean {
		e.head, e.tail = Clean(e.head), Clean(e.tail)
	}
	return e
}

// takeRemarks removes the wrapper's last lines, and returns each once. The wrapper repeats
// there what it has said during the run, in case that is cut, so the earlier line goes too.
func (e *excerpt) takeRemarks() string {
	start := len(e.tail)
	for start > 0 {
		line := strings.LastIndexByte(e.tail[:start-1], '\n') + 1
		if !strings.HasPrefix(e.tail[line:], remarkPrefix) || len(e.tail)-line > maxRemarks {
			break
		}
		start = line
	}
	var remarks []string
	for remark := range strings.Lines(e.tail[start:]) {
		if !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	e.tail = e.tail[:start]
	for _, remark := range remarks {
		e.head, e.tail = withoutRemark(e.head, remark), withoutRemark(e.tail, remark)
	}
	if len(remarks) > 0 && e.tail != "" && !strings.HasSuffix(e.tail, "\n") {
		e.tail += "\n"
	}
	return strings.Join(remarks, "")
}

// withoutRemark removes a remark that was made during the run, with the line break that the wrapper put before it.
func withoutRemark(text, remark string) string {
	before, after, found := strings.Cut(text, "\n"+remark)
	if !found {
		return text
	}
	return JoinLines(before, after)
}

func (e excerpt) lastLines(lines int) excerpt {
	start := len(strings.TrimSuffix(e.tail, "\n"))
	for ; lines > 0 && start >= 0; lines-- {
		start = strings.LastIndexByte(e.tail[:start], '\n')
	}
	return excerpt{tail: e.tail[min(start+1, len(e.tail)):], missing: e.missing && start < 0}
}

// wholeLines counts the bytes of the lines that end in the first n bytes of e.
func (e excerpt) wholeLines(n int) int64 {
	start := e.tail
	if e.missing {
		start = e.head
	}
	return int64(strings.LastIndexByte(start[:min(n, len(start))], '\n') + 1)
}

// fit returns about limit bytes at most: all of e, or else its two ends, or the end of a tail.
func (v View) fit(e excerpt, limit int) (text string, cut bool) {
	last := func(n int) string { return e.tail[max(0, len(e.tail)-n):] }
	switch {
	case !e.missing && len(e.tail) <= limit:
		return e.tail, false
	case v.Tail != nil:
		return strings.TrimLeft(last(limit), string(utf8.RuneError)), true
	case !e.missing:
		e.head = e.tail
	}
	return clip.Join(e.head[:min(len(e.head), limit/2)], last(limit/2), e.size), true
}

// HowToPage returns the sentence for a result in which outputs were cut as shown.
func (rn *Runner) HowToPage(id string, outputs Outputs, shown Shown) string {
	stream := Stdout
	if !shown.Cut[Stdout] {
		stream = Stderr
	}
	return fmt.Sprintf(
		"The output is cut. Read on with %s: task_id=%s stream=%s offset=%d",
		rn.LogsTool, id, stream, outputs[stream].From+shown.headBytes[stream],
	)
}

// JoinLines joins the parts of a result's text form. Each begins on a new line,
// and empty ones are left out.
func JoinLines(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
		text.WriteString(part)
	}
	return text.String()
}

// JoinStreams returns both streams as one text, with a line between them if both have output.
func JoinStreams(stdout, stderr string) string {
	if stdout == "" || stderr == "" {
		return stdout + stderr
	}
	return JoinLines(stdout, "[stderr]", stderr)
}
