package runs

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/sdk/clip"
)

// An Output is a stretch of one stream, as it stood at one moment.
type Output struct {
	base string
	// From and To are offsets in the stream.
	From, To int64
	// growing says that more may follow.
	growing bool
}

// Outputs returns the run's two streams, whole.
func (r *Record) Outputs() (both [2]Output) {
	entries, _ := os.ReadDir(r.folder) // a run that was just pruned has no output
	for _, stream := range []Stream{Stdout, Stderr} {
		out := Output{base: r.base(stream), growing: r.State == Running}
		for _, entry := range entries {
			if number, ok := strings.CutPrefix(entry.Name(), stream.String()+"."); ok {
				n, _ := strconv.ParseInt(number, 10, 64)
				if info, err := entry.Info(); err == nil {
					out.To = max(out.To, n*segmentSize+info.Size())
				}
			}
		}
		both[stream] = out
	}
	return both
}

// StepOutputs narrows the run's Outputs to those of step i.
func (r *Record) StepOutputs(whole [2]Output, i int) [2]Output {
	begun := func(i int) bool {
		return i < len(r.Steps) && r.Steps[i].State != Pending && r.Steps[i].State != Skipped
	}
	if !begun(i) {
		return [2]Output{}
	}
	for stream := range whole {
		whole[stream].From = r.Steps[i].From[stream]
		if begun(i + 1) {
			whole[stream].To = r.Steps[i+1].From[stream]
		}
	}
	return whole
}

// Size counts the bytes that were printed, kept or not.
func (o Output) Size() int64 { return max(0, o.To-o.From) }

// read returns the bytes from offset to end, stopping short at any that are gone.
func (o Output) read(offset, end int64) string {
	var text []byte
	for offset < end {
		file, err := os.Open(segment(o.base, offset/segmentSize))
		if err != nil {
			break
		}
		piece := make([]byte, min(end-offset, segmentSize-offset%segmentSize))
		n, err := file.ReadAt(piece, offset%segmentSize)
		_ = file.Close()
		if text, offset = append(text, piece[:n]...), offset+int64(n); err != nil {
			break
		}
	}
	return string(text)
}

// kept returns the first offset from the given one on that has not been deleted.
func (o Output) kept(offset int64) int64 {
	for offset < o.To {
		if _, err := os.Stat(segment(o.base, offset/segmentSize)); err == nil {
			return offset
		}
		offset = (offset/segmentSize + 1) * segmentSize
	}
	return o.To
}

// Clip returns at most limit bytes: all of the text, or its head and its tail.
func (o Output) Clip(limit int64) (text string, cut bool) {
	if o.Size() <= limit {
		if text = o.read(o.From, o.To); int64(len(text)) == o.Size() {
			return text, false
		}
	}
	half := min(limit, o.Size()) / 2
	return clip.Join(o.read(o.From, o.From+half), o.read(o.kept(o.To-half), o.To), o.Size()), true
}

// Tail returns the last lines, and whether limit has cut them short.
func (o Output) Tail(lines int, limit int64) (text string, cut bool) {
	from := o.kept(max(o.From, o.To-limit))
	text = o.read(from, o.To)
	start := len(strings.TrimSuffix(text, "\n"))
	for ; lines > 0 && start >= 0; lines-- {
		start = strings.LastIndexByte(text[:start], '\n')
	}
	if start < 0 && from > o.From {
		return strings.TrimLeft(text, string(utf8.RuneError)), true
	}
	return text[min(start+1, len(text)):], false
}

// Page returns up to limit bytes from offset, and the offset that follows
// them. It does not end inside a character, so pages join up.
func (o Output) Page(offset, limit int64) (text string, next int64) {
	if offset >= o.To {
		return "", o.To
	}
	if from := o.kept(offset); from > offset {
		return fmt.Sprintf("\n--- [bytes %d to %d were not kept] ---\n", offset, from), from
	}
	text = o.read(offset, min(o.To, offset+max(limit, utf8.UTFMax)))
	if o.growing || offset+int64(len(text)) < o.To {
		for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
			if utf8.RuneStart(text[i]) {
				if !utf8.FullRuneInString(text[i:]) && (i > 0 || o.growing) {
					text = text[:i]
				}
				break
			}
		}
	}
	return text, offset + int64(len(text))
}
