package tools

import (
	"fmt"

	"github.com/lds/lds/sdk"
)

type deleteArgs struct {
	Path      string `json:"path" desc:"A file, link or folder"`
	Recursive bool   `json:"recursive,omitempty" desc:"With a folder's content"`
	inDir
}

type deleteResult struct {
	Path string `json:"path"`
	// Deleted counts files, links and folders.
	Deleted int `json:"deleted"`
	snapshot
}

func (r deleteResult) PlainText() string { return fmt.Sprintf("deleted: %d\n%s", r.Deleted, r.line()) }

func deleteFile() sdk.Tool {
	const name = "delete_file"
	return sdk.Tool{
		Name:        name,
		Description: "Delete a file or a folder.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: handle(func(c call, in deleteArgs) (deleteResult, error) {
			id, count, err := c.change(name).Delete(in.Path, in.Recursive)
			return deleteResult{in.Path, count, undoneBy(id)}, c.Explain(in.Path, err)
		}),
	}
}

type moveArgs struct {
	Source      string `json:"source" desc:"The old path"`
	Destination string `json:"destination" desc:"The whole new path"`
	Overwrite   bool   `json:"overwrite,omitempty" desc:"Replace what is there"`
	inDir
}

type moveResult struct {
	Source      string `json:"source"`
	Destination string `json:"destination"`
	snapshot
}

func (r moveResult) PlainText() string { return r.line() }

func moveFile() sdk.Tool {
	const name = "move_file"
	return sdk.Tool{
		Name:        name,
		Description: "Move or rename a file or a folder.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: handle(func(c call, in moveArgs) (moveResult, error) {
			id, err := c.change(name).Move(in.Source, in.Destination, in.Overwrite)
			return moveResult{in.Source, in.Destination, undoneBy(id)}, c.Explain(in.Source, err)
		}),
	}
}
