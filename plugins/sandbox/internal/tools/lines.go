package tools

import (
	"fmt"
	"math"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
)

type textArgs struct {
	pathArgs
	inEncoding
	inDir
}

type offsetArgs struct {
	textArgs
	Offset int  `json:"offset,omitempty" min:"0" desc:"How many lines to skip at the start"`
	Limit  *int `json:"limit" min:"0" desc:"The most lines to read; default: all"`
}

type endArgs struct {
	textArgs
	Lines int `json:"lines" default:"20" min:"0" desc:"How many lines to read"`
}

func sandboxRead() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_read",
		Description: "Read lines of a text file, unnumbered.",
		Effect:      sdk.Read,
		Listed:      sdk.NotInCodeProfile,
		Handler:     handle(readFromOffset),
	}
}

func readFromOffset(c call, in offsetArgs) (sdk.Noted, error) {
	f, err := c.openText(in.Path, in.inEncoding)
	if err != nil {
		return sdk.Noted{}, err
	}
	defer f.Close()
	want := text.Range{Skip: in.Offset, Count: math.MaxInt, Budget: c.budget()}
	if in.Limit != nil {
		want.Count = *in.Limit
	}
	got, err := text.Lines(c.ctx, f.Text(), want)
	switch {
	case got.CutAt > 0:
		got.Text += cutLine(got, in.Offset+1)
	case got.More:
		got.Text += fmt.Sprintf("\n\n[truncated: continue with sandbox_read offset=%d]", in.Offset+got.Lines)
	}
	return sdk.Noted{Value: got.Text, Note: noteOn(got.Text)}, err
}

func sandboxHead() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_head",
		Description: "Read the first lines of a text file.",
		Effect:      sdk.Read,
		Listed:      sdk.NotInCodeProfile,
		Handler: handle(func(c call, in endArgs) (sdk.Noted, error) {
			return readFromOffset(c, offsetArgs{textArgs: in.textArgs, Limit: &in.Lines})
		}),
	}
}

func sandboxTail() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_tail",
		Description: "Read the last lines of a text file of any size.",
		Effect:      sdk.Read,
		Listed:      sdk.NotInCodeProfile,
		Handler: handle(func(c call, in endArgs) (sdk.Noted, error) {
			f, err := c.openText(in.Path, in.inEncoding)
			if err != nil {
				return sdk.Noted{}, err
			}
			defer f.Close()
			got, err := text.Tail(f, in.Lines, c.budget())
			if got.More {
				got.Text = "[truncated: only the end fits; read earlier lines with read_file]\n\n" + got.Text
			}
			return sdk.Noted{Value: got.Text, Note: noteOn(got.Text)}, err
		}),
	}
}
