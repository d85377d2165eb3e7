package tools

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/seen"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
)

// maxSummed is the size up to which a file that is read in part is remembered by its content.
const maxSummed = 1 << 20

const notUTF8 = "This file is not UTF-8, and the bytes that are not are shown as U+FFFD. To read or change them, " +
	text.NameEncoding + "."

type fileRange struct {
	pathArgs
	StartLine int `json:"start_line,omitempty" min:"1" desc:"The line to start at, counting from 1"`
	EndLine   int `json:"end_line,omitempty" min:"1" desc:"The last line to read; default: the end"`
	StartByte int `json:"start_byte,omitempty" min:"0" desc:"How many bytes of a long start_line to skip"`
	inEncoding
}

type readArgs struct {
	fileRange
	inDir
}

func readFile() sdk.Tool {
	return sdk.Tool{
		Name:        "read_file",
		Description: "Read a text file, or a range of its lines.",
		Effect:      sdk.Read,
		Lean:        true,
		Core:        true,
		More:        "Read the rest with start_line and end_line, or inside a long line with start_byte.",
		Handler: handle(func(c call, in readArgs) (sdk.Noted, error) {
			content, numbered, err := c.read(in.fileRange)
			if numbered {
				return sdk.Noted{Value: numberedLines(content), Note: noteOn(content)}, err
			}
			return sdk.Noted{Value: fileText(content), Note: noteOn(content)}, err
		}),
	}
}

// fileText is a file's text, or the start of it.
type fileText string

func (t fileText) PlainText() string { return cmp.Or(string(t), "[the file is empty]") }

// numberedLines is a range of lines, each after its number. The text form leaves
// the numbers out, as sed does, so that a model can copy from it into an edit.
type numberedLines string

func (t numberedLines) PlainText() string {
	var out strings.Builder
	for line := range strings.Lines(string(t)) {
		rest, _ := strings.CutPrefix(strings.TrimLeft(line, "0123456789"), ": ")
		out.WriteString(rest)
	}
	return out.String()
}

// read returns the text that in asks for. The lines of a range are numbered.
func (c call) read(in fileRange) (content string, numbered bool, err error) {
	first, last := max(in.StartLine, 1), cmp.Or(in.EndLine, math.MaxInt)
	if last < first {
		return "", false, sdk.Errorf(sdk.CodeInvalidArgument, "end_line (%d) is before start_line (%d)", last, first)
	}
	bounds, err := limits.Get(c.session)
	if err != nil {
		return "", false, err
	}
	f, err := c.openText(in.Path, in.inEncoding)
	if err != nil {
		return "", false, err
	}
	defer f.Close()
	numbered, size := in.StartLine != 0 || in.EndLine != 0 || in.StartByte != 0, f.Info.Size()
	switch {
	case !numbered && size > int64(bounds.MaxFile) && bounds.MaxFileIsSet:
		err = sdk.Errorf(sdk.CodeTooLarge, "%s is too large: it has %d bytes, and the limit is %d ([sandbox] max_file). "+
			"It can still be searched, and read in parts with start_line and end_line", in.Path, size, bounds.MaxFile)
	case numbered || size > int64(min(c.budget(), bounds.MaxFile)):
		// Of a long file, the start and how to go on serve better than the two ends.
		want := text.Range{Skip: first - 1, Count: last - first + 1, Offset: in.StartByte, Numbered: numbered}
		content, err = c.readRange(f, want)
	default:
		content, err = readWhole(f)
	}
	return content, numbered, err
}

func noteOn(content string) string {
	if utf8.ValidString(content) {
		return ""
	}
	return notUTF8
}

func readWhole(f *text.File) (string, error) {
	data, err := f.Bytes()
	if f.Encoding.Converts() {
		return strings.TrimPrefix(f.Encoding.Decode(data), text.BOM), err
	}
	return string(data), err
}

func (c call) readRange(f *text.File, want text.Range) (string, error) {
	want.Budget = c.budget()
	got, err := text.Lines(c.ctx, f.Text(), want)
	first := want.Skip + 1
	switch {
	case got.CutAt > 0:
		got.Text += cutLine(got, first)
	case got.More:
		got.Text += fmt.Sprintf("\n\n[truncated: continue with start_line=%d]", first+got.Lines)
	case got.Lines == 0:
		got.Text = fmt.Sprintf("[nothing at line %d: the file has %d lines]", first, got.Skipped)
	case want.Offset > 0 && int64(want.Offset) >= got.Length:
		got.Text += fmt.Sprintf("\n\n[line %d has only %d bytes]", first, got.Length)
	}
	return got.Text, err
}

// cutLine says how to go on in, or after, the line that did not fit.
func cutLine(got text.Excerpt, line int) string {
	return fmt.Sprintf("… [truncated: this line has %d bytes; continue with read_file start_line=%d start_byte=%d, "+
		"or start_line=%d]", got.Length, line, got.CutAt, line+1)
}

// openText opens a file for the agent to read, and remembers that it has seen it.
func (c call) openText(name string, in inEncoding) (*text.File, error) {
	encoding, err := text.ParseEncoding(in.Encoding)
	if err != nil {
		return nil, err
	}
	p, err := c.readable(name)
	if err != nil {
		return nil, err
	}
	f, err := text.Open(p, encoding)
	if err != nil {
		return nil, c.Explain(name, err)
	}
	version := seen.Version{Size: f.Info.Size(), Modified: f.Info.ModTime().UnixNano()}
	if version.Size <= maxSummed {
		sum := sha256.New()
		if _, err := history.Copy(c.ctx, sum, f.Raw()); err == nil {
			sum.Sum(version.Sum[:0])
		}
	}
	seen.Note(c.session, p.Abs(), version)
	return f, nil
}

type readManyArgs struct {
	Files []fileRange `json:"files" min:"1" max:"50" desc:"The files to read, each with its own range of lines"`
	inDir
}

type readManyResult struct {
	Files []readOutcome `json:"files"`
}

// A readOutcome has Content or Error.
type readOutcome struct {
	Path    string   `json:"path"`
	Content *string  `json:"content,omitempty"`
	Note    string   `json:"note,omitempty"`
	Error   *failure `json:"error,omitempty"`
}

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func readFiles() sdk.Tool {
	return sdk.Tool{
		Name:        "read_files",
		Description: "Read several files or ranges as read_file does. Each fails alone.",
		Effect:      sdk.Read,
		Lean:        true,
		Listed:      sdk.NotInCodeProfile,
		More:        "Read fewer files at a time, or ranges of them.",
		Handler: handle(func(c call, in readManyArgs) (out readManyResult, _ error) {
			for _, file := range in.Files {
				outcome := readOutcome{Path: clip.Line(file.Path, 4096)}
				if content, _, err := c.read(file); err != nil {
					err = files.Ask(c.ctx, c.session, err)
					outcome.Error = &failure{sdk.AsError(err).Code, err.Error()}
				} else {
					outcome.Content, outcome.Note = &content, noteOn(content)
				}
				out.Files = append(out.Files, outcome)
			}
			return out, c.ctx.Err()
		}),
	}
}
