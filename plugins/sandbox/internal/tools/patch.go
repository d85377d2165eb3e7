package tools

import (
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/patch"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
)

// maxFilesListed bounds the files that the result of a change names.
const maxFilesListed = 100

type patchArgs struct {
	Patch string        `json:"patch,omitempty" desc:"The changes, as a git diff or in the *** Begin Patch form"`
	Path  string        `json:"path,omitempty" desc:"The file that edits apply to"`
	Edits []replacement `json:"edits,omitempty" min:"1" max:"1000" desc:"The replacements to make in path, instead of a patch"`
	inEncoding
	inDir
}

// A batchResult tells of a change to many files.
type batchResult struct {
	Files []change.FileChange `json:"files"`
	// MoreFiles counts those that are left out of Files.
	MoreFiles int `json:"more_files,omitempty"`
	snapshot
	Diff string `json:"diff"`
}

func newBatchResult(done change.Batch) batchResult {
	listed := min(len(done.Files), maxFilesListed)
	return batchResult{done.Files[:listed], len(done.Files) - listed, undoneBy(done.ID), done.Diff}
}

// changes returns the diff, and a line for each file that the diff does not tell of.
func (r batchResult) changes() string {
	var out strings.Builder
	out.WriteString(r.Diff)
	for _, file := range r.Files {
		switch {
		case file.To != "":
			fmt.Fprintf(&out, "%s: %s to %s\n", file.Action, oneLine(file.Path), oneLine(file.To))
		case strings.Contains("\n"+r.Diff, "\n+++ "+file.Path+"\n"):
		case file.Action == "":
			fmt.Fprintf(&out, "%s:%d\n", oneLine(file.Path), file.Replacements)
		default:
			fmt.Fprintf(&out, "%s: %s\n", file.Action, oneLine(file.Path))
		}
	}
	if r.MoreFiles > 0 {
		fmt.Fprintf(&out, "and %d more files\n", r.MoreFiles)
	}
	return out.String()
}

func (r batchResult) PlainText() string { return r.changes() + r.line() }

const patchTool = "apply_patch"

func applyPatch() sdk.Tool {
	return sdk.Tool{
		Name:        patchTool,
		Description: "Patch many files, or make several edits to one. All or none.",
		Effect:      sdk.Write,
		Lean:        true,
		Core:        true,
		Handler:     handle(patchFiles),
	}
}

func patchFiles(c call, in patchArgs) (sdk.PlainTexter, error) {
	if in.Patch == "" && in.Path != "" && in.Edits != nil {
		return c.edit(patchTool, textArgs{pathArgs{in.Path}, in.inEncoding, in.inDir}, in.Edits...)
	}
	if in.Patch == "" || in.Edits != nil {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "give either patch, or path and edits")
	}
	encoding, err := text.ParseEncoding(in.Encoding)
	if err != nil {
		return nil, err
	}
	parts, err := patch.Parse(in.Patch, in.Path)
	if err != nil {
		return nil, err
	}
	done, err := c.change(patchTool).Patch(parts, encoding)
	return newBatchResult(done), err
}
