package tools

import (
	"context"

	"github.com/lds/lds/plugins/sandbox/internal/change"
	"github.com/lds/lds/plugins/sandbox/internal/edit"
	"github.com/lds/lds/sdk"
)

// A replacement converts to an edit.Edit.
type replacement struct {
	Old string `json:"old_text"`
	New string `json:"new_text"`
	All bool   `json:"replace_all,omitempty"`
}

type editArgs struct {
	pathArgs
	replacement
}

type patchArgs struct {
	pathArgs
	Edits []replacement `json:"edits" min:"1" max:"1000"`
}

type sandboxEditArgs struct {
	pathArgs
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all,omitempty"`
}

type editResult struct {
	Path         string `json:"path"`
	Replacements int    `json:"replacements"`
	snapshot
	Diff string `json:"diff"`
}

func editFile() sdk.Tool {
	const name = "edit_file"
	return sdk.Tool{
		Name:        name,
		Description: "Replace exact text, which must occur once unless replace_all. Line endings follow the file.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in editArgs) (editResult, error) {
			return replace(change.New(ctx, s, name), in.Path, in.replacement)
		}),
	}
}

func applyPatch() sdk.Tool {
	const name = "apply_patch"
	return sdk.Tool{
		Name:        name,
		Description: "Make several edit_file edits in one file, in order: all or none.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in patchArgs) (editResult, error) {
			return replace(change.New(ctx, s, name), in.Path, in.Edits...)
		}),
	}
}

func sandboxEdit() sdk.Tool {
	const name = "sandbox_edit"
	return sdk.Tool{
		Name:        name,
		Description: "Replace exact text, as edit_file does.",
		Effect:      sdk.Write,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in sandboxEditArgs) (editResult, error) {
			return replace(change.New(ctx, s, name), in.Path, replacement{in.Old, in.New, in.All})
		}),
	}
}

func replace(c *change.Change, path string, replacements ...replacement) (editResult, error) {
	edits := make([]edit.Edit, len(replacements))
	for i, r := range replacements {
		edits[i] = edit.Edit(r)
	}
	done, err := c.Edit(path, edits...)
	return editResult{path, done.Replacements, undoneBy(done.ID), done.Diff}, err
}
