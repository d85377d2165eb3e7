package tools

import "github.com/lds/lds/sdk"

type patchArgs struct {
	textArgs
	Edits []replacement `json:"edits" min:"1" max:"1000" desc:"Each as for edit_file"`
}

func applyPatch() sdk.Tool {
	const name = "apply_patch"
	return sdk.Tool{
		Name:        name,
		Description: "Make several edit_file edits in one file, in order: all or none.",
		Effect:      sdk.Write,
		Lean:        true,
		Handler:     handle(func(c call, in patchArgs) (editResult, error) { return c.edit(name, in.textArgs, in.Edits...) }),
	}
}
