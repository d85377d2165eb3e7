package tools

import (
	"fmt"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
)

// A replacement converts to an edit.Edit.
type replacement struct {
	Old string `json:"old_text" desc:"The exact text to replace, which must occur once"`
	New string `json:"new_text" desc:"The text to put in its place"`
	All bool   `json:"replace_all,omitempty" desc:"Whether to replace every occurrence"`
}

type editArgs struct {
	textArgs
	replacement
}

type sandboxEditArgs struct {
	textArgs
	Old string `json:"old_string" desc:"The exact text to replace, which must occur once"`
	New string `json:"new_string" desc:"The text to put in place of old_string"`
	All bool   `json:"replace_all,omitempty" desc:"Whether to replace every occurrence"`
}

type editResult struct {
	Path         string `json:"path"`
	Replacements int    `json:"replacements"`
	snapshot
	Diff string `json:"diff"`
}

func (r editResult) PlainText() string {
	if r.Replacements > 1 {
		return fmt.Sprintf("%s%d replacements\n%s", r.Diff, r.Replacements, r.line())
	}
	return r.Diff + r.line()
}

func editFile() sdk.Tool {
	const name = "edit_file"
	return sdk.Tool{
		Name:        name,
		Description: "Replace text that occurs once in a file. Line endings follow the file.",
		Effect:      sdk.Write,
		Lean:        true,
		Core:        true,
		Handler: handle(func(c call, in editArgs) (editResult, error) {
			return c.edit(name, in.textArgs, in.replacement)
		}),
	}
}

func sandboxEdit() sdk.Tool {
	const name = "sandbox_edit"
	return sdk.Tool{
		Name:        name,
		Description: "Replace exact text, as edit_file does.",
		Effect:      sdk.Write,
		Listed:      sdk.NotInCodeProfile,
		Handler: handle(func(c call, in sandboxEditArgs) (editResult, error) {
			return c.edit(name, in.textArgs, replacement{in.Old, in.New, in.All})
		}),
	}
}

func (c call) edit(tool string, in textArgs, replacements ...replacement) (editResult, error) {
	encoding, err := text.ParseEncoding(in.Encoding)
	if err != nil {
		return editResult{}, err
	}
	edits := make([]edit.Edit, len(replacements))
	for i, r := range replacements {
		edits[i] = edit.Edit(r)
	}
	done, err := c.change(tool).Edit(in.Path, encoding, edits...)
	return editResult{in.Path, done.Replacements, undoneBy(done.ID), done.Diff}, err
}
