package tools

import (
	"context"
	"fmt"
	"math"

	"github.com/lds/lds/plugins/sandbox/internal/text"
	"github.com/lds/lds/sdk"
)

type offsetArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" min:"0" desc:"Lines to skip"`
	Limit  *int   `json:"limit" min:"0"`
}

type endArgs struct {
	Path  string `json:"path"`
	Lines int    `json:"lines" default:"20" min:"0"`
}

func sandboxRead() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_read",
		Description: "Read lines of a text file, unnumbered.",
		Effect:      sdk.Read,
		Handler:     sdk.Handle(readFromOffset),
	}
}

func readFromOffset(ctx context.Context, s *sdk.Session, in offsetArgs) (string, error) {
	want := text.Range{Skip: in.Offset, Count: math.MaxInt}
	if in.Limit != nil {
		want.Count = *in.Limit
	}
	got, err := readLines(ctx, s, in.Path, want)
	if got.More {
		got.Text += fmt.Sprintf("\n\n[truncated: continue with sandbox_read offset=%d]", in.Offset+got.Lines)
	}
	return got.Text, err
}

func sandboxHead() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_head",
		Description: "Read the first lines of a text file.",
		Effect:      sdk.Read,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in endArgs) (string, error) {
			return readFromOffset(ctx, s, offsetArgs{Path: in.Path, Limit: &in.Lines})
		}),
	}
}

func sandboxTail() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_tail",
		Description: "Read the last lines of a text file of any size.",
		Effect:      sdk.Read,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in endArgs) (string, error) {
			f, err := openText(ctx, s, in.Path)
			if err != nil {
				return "", err
			}
			defer func() { _ = f.Close() }()
			got, err := text.Tail(f.SectionReader, in.Lines, budget(s))
			if got.More {
				got.Text = "[truncated: only the end fits; read earlier lines with read_file]\n\n" + got.Text
			}
			return got.Text, err
		}),
	}
}
