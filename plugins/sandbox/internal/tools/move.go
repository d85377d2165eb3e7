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
