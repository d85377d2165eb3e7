package tools

import (
	"context"

	"github.com/lds/lds/plugins/sandbox/internal/change"
	"github.com/lds/lds/sdk"
)

type deleteArgs struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty"`
}

type deleteResult struct {
	Path string `json:"path"`
	// Deleted counts files, links and folders.
	Deleted int `json:"deleted"`
	snapshot
}

func deleteFile() sdk.Tool {
	const name = "delete_file"
	return sdk.Tool{
		Name:        name,
		Description: "Delete a file or a link; with recursive, a folder and its content.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in deleteArgs) (deleteResult, error) {
			id, count, err := change.New(ctx, s, name).Delete(in.Path, in.Recursive)
			return deleteResult{in.Path, count, undoneBy(id)}, err
		}),
	}
}

type moveArgs struct {
	Source      string `json:"source"`
	Destination string `json:"destination" desc:"The whole new path"`
	Overwrite   bool   `json:"overwrite,omitempty"`
}

type moveResult struct {
	Source      string `json:"source"`
	Destination string `json:"destination"`
	snapshot
}

func moveFile() sdk.Tool {
	const name = "move_file"
	return sdk.Tool{
		Name:        name,
		Description: "Move or rename a file or a folder.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in moveArgs) (moveResult, error) {
			id, err := change.New(ctx, s, name).Move(in.Source, in.Destination, in.Overwrite)
			return moveResult{in.Source, in.Destination, undoneBy(id)}, err
		}),
	}
}
