package tools

import (
	"fmt"

	"github.com/lds/lds/sdk"
)

type deleteArgs struct {
	Path      string `json:"path" desc:"The file, link or folder to delete"`
	Recursive bool   `json:"recursive,omitempty" desc:"Whether to delete a folder with all that it holds"`
	inDir
}

type deleteResult struct {
	Path string `json:"path"`
	// Deleted counts files, links and folders.
	Deleted int `json:"deleted"`
	snapshot
	Warnings []string `json:"warnings,omitempty"`
}

func (r deleteResult) PlainText() string {
	return fmt.Sprintf("deleted: %d\n", r.Deleted) + warningLines(r.Warnings) + r.line()
}

func deleteFile() sdk.Tool {
	const name = "delete_file"
	return sdk.Tool{
		Name:        name,
		Description: "Delete a file or a folder.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: handle(func(c call, in deleteArgs) (deleteResult, error) {
			done, err := c.change(name).Delete(in.Path, in.Recursive)
			out := deleteResult{Path: in.Path, Deleted: done.Count, snapshot: undoneBy(done.ID)}
			if len(done.Freed) > 0 {
				out.Warnings = []string{fmt.Sprintf("the disk is full, so %s cannot be had back: %s",
					counted(len(done.Freed), "large file"), c.someNames(done.Freed))}
			}
			return out, c.Explain(in.Path, err)
		}),
	}
}

type moveArgs struct {
	Source      string `json:"source" desc:"The file, link or folder to move"`
	Destination string `json:"destination" desc:"The whole new path, with the name"`
	Overwrite   bool   `json:"overwrite,omitempty" desc:"Whether to replace a file at destination"`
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
