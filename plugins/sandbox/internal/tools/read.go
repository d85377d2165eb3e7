package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

type readArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" min:"1"`
	EndLine   int    `json:"end_line,omitempty" min:"1"`
}

func readFile() sdk.Tool {
	return sdk.Tool{
		Name:        "read_file",
		Description: "Read a text file as it is, or a numbered range of its lines (from 1, inclusive).",
		Effect:      sdk.Read,
		Lean:        true,
		More:        "Read the rest with start_line and end_line.",
		Handler:     sdk.Handle(readOne),
	}
}

func readOne(ctx context.Context, s *sdk.Session, in readArgs) (string, error) {
	if in.StartLine == 0 && in.EndLine == 0 {
		return readWhole(ctx, s, in.Path)
	}
	first, last := max(in.StartLine, 1), cmp.Or(in.EndLine, math.MaxInt)
	if last < first {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "end_line (%d) is before start_line (%d)", last, first)
	}
	got, err := readLines(ctx, s, in.Path, text.Range{Skip: first - 1, Count: last - first + 1, Numbered: true})
	switch {
	case got.More:
		got.Text += fmt.Sprintf("\n\n[truncated: continue with start_line=%d]", first+got.Lines)
	case got.Lines == 0:
		got.Text = fmt.Sprintf("[nothing at line %d: the file has %d lines]", first, got.Skipped)
	}
	return got.Text, err
}

func readWhole(ctx context.Context, s *sdk.Session, name string) (string, error) {
	bounds, err := limits.Get(s)
	if err != nil {
		return "", err
	}
	p, err := readable(ctx, s, name)
	if err != nil {
		return "", err
	}
	data, err := text.ReadAll(p, bounds.MaxFile)
	return string(data), err
}

func readLines(ctx context.Context, s *sdk.Session, name string, want text.Range) (text.Excerpt, error) {
	f, err := openText(ctx, s, name)
	if err != nil {
		return text.Excerpt{}, err
	}
	defer func() { _ = f.Close() }()
	want.Budget = budget(s)
	return text.Lines(ctx, f, want)
}

func openText(ctx context.Context, s *sdk.Session, name string) (text.File, error) {
	p, err := readable(ctx, s, name)
	if err != nil {
		return text.File{}, err
	}
	return text.Open(p)
}

// budget is the session's output limit, less room for the notes on a cut.
func budget(s *sdk.Session) int { return max(s.MaxOutput-150, 1) }

type readManyArgs struct {
	Files []readArgs `json:"files" min:"1" max:"50"`
}

type readManyResult struct {
	Files []readOutcome `json:"files"`
}

// A readOutcome has Content or Error.
type readOutcome struct {
	Path    string   `json:"path"`
	Content *string  `json:"content,omitempty"`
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
		More:        "Read fewer files at a time, or ranges of them.",
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in readManyArgs) (out readManyResult, _ error) {
			for _, file := range in.Files {
				outcome := readOutcome{Path: clip.Line(file.Path, 4096)}
				if content, err := readOne(ctx, s, file); err != nil {
					outcome.Error = &failure{sdk.AsError(err).Code, err.Error()}
				} else {
					outcome.Content = &content
				}
				out.Files = append(out.Files, outcome)
			}
			return out, ctx.Err()
		}),
	}
}
