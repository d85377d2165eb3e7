package tools

import (
	"context"

	"github.com/lds/lds/plugins/sandbox/internal/change"
	"github.com/lds/lds/sdk"
)

type contentArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type writeArgs struct {
	contentArgs
	Executable *bool `json:"executable"`
}

type writeResult struct {
	Path         string `json:"path"`
	BytesWritten int    `json:"bytes_written"`
	snapshot
}

func writeFile() sdk.Tool {
	const name = "write_file"
	return sdk.Tool{
		Name:        name,
		Description: "Create or replace a file, making its folders.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in writeArgs) (writeResult, error) {
			id, err := change.New(ctx, s, name).Write(in.Path, in.Content, in.Executable)
			return writeResult{in.Path, len(in.Content), undoneBy(id)}, err
		}),
	}
}

func sandboxWrite() sdk.Tool {
	const name = "sandbox_write"
	return sdk.Tool{
		Name:        name,
		Description: "Create or replace a file, as write_file does.",
		Effect:      sdk.Write,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in contentArgs) (writeResult, error) {
			id, err := change.New(ctx, s, name).Write(in.Path, in.Content, nil)
			return writeResult{in.Path, len(in.Content), undoneBy(id)}, err
		}),
	}
}

func sandboxAppend() sdk.Tool {
	const name = "sandbox_append"
	return sdk.Tool{
		Name:        name,
		Description: "Add text to the end of a file, creating it if need be. No newline is added.",
		Effect:      sdk.Write,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in contentArgs) (writeResult, error) {
			id, written, err := change.New(ctx, s, name).Append(in.Path, in.Content)
			return writeResult{in.Path, written, undoneBy(id)}, err
		}),
	}
}
