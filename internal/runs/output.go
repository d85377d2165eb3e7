package runs

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Output is a stretch of one stream, as it stood at one moment.
type Output struct {
	base string
	// From and To are offsets in the stream.
	From, To int64
	// growing says that more may follow.
	growing bool
}

// A Position is an offset in each stream.
type Position [2]int64

// Outputs holds a stretch of each stream.
type Outputs [2]Output

// Outputs returns the run's two streams, whole.
func (r *Record) Outputs() (both Outputs) {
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

// End returns the position that follows the outputs.
func (o Outputs) End() Position { return Position{o[Stdout].To, o[Stderr].To} }

// Size counts the bytes of both streams.
func (o Outputs) Size() int64 { return o[Stdout].Size() + o[Stderr].Size() }

// Since leaves out what lies before from.
func (o Outputs) Since(from Position) Outputs {
	for stream := range o {
		o[stream].From = min(max(o[stream].From, from[stream]), o[stream].To)
	}
	return o
}

// FromStart puts back all that lies before the outputs.
func (o Outputs) FromStart() Outputs {
	o[Stdout].From, o[Stderr].From = 0, 0
	return o
}

// StepOutputs narrows outputs of the run to those of step i.
func (r *Record) StepOutputs(outputs Outputs, i int) Outputs {
	begun := func(i int) bool {
		return i < len(r.Steps) && r.Steps[i].State != Pending && r.Steps[i].State != Skipped
	}
	if !begun(i) {
		return Outputs{}
	}
	if begun(i + 1) {
		for stream := range outputs {
			outputs[stream].To = min(outputs[stream].To, r.Steps[i+1].From[stream])
		}
	}
	return outputs.Since(r.Steps[i].From)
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
		text, offset = append(text, piece[:n]...), offset+int64(n)
		if err != nil {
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

// settled leaves out a last character or escape sequence that is still being written.
func (o Output) settled() Output {
	if o.growing {
		end := o.read(max(o.From, o.To-maxEscape), o.To)
		o.To -= int64(len(end) - len(trimUnfinished(end)))
	}
	return o
}

// page returns up to limit bytes from offset, and the offset that follows
// them. It does not end inside a character or an escape sequence, so pages join up.
func (o Output) page(offset, limit int64) (text string, next int64) {
	if offset >= o.To {
		return "", o.To
	}
	if from := o.kept(offset); from > offset {
		return fmt.Sprintf("\n--- [bytes %d to %d were not kept] ---\n", offset, from), from
	}
	text = o.read(offset, min(o.To, offset+max(limit, utf8.UTFMax)))
	more := offset+int64(len(text)) < o.To
	if whole := trimUnfinished(text); more && whole != "" || !more && o.growing {
		text = whole
	}
	return text, offset + int64(len(text))
}
