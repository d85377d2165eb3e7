package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var showTool = sdk.Tool{
	Name:        "git_show",
	Description: "Show a commit with its patch or, given path, that file or folder as the commit has it.",
	Effect:      sdk.Read,
	Lean:        true,
	More:        "Read on in a file with start_line. For one file's patch, use git_diff with path and base REF^..REF.",
	Handler:     reading(show),
}

type showArgs struct {
	Ref       string `json:"ref" default:"HEAD"`
	Path      string `json:"path,omitempty"`
	StartLine int    `json:"start_line,omitempty" min:"1"`
	where
}

// A showResult has either a commit's fields or a file's.
type showResult struct {
	git.Commit
	*CommitBody
	Path string `json:"path,omitempty"`
	*git.File
}

// CommitBody is what git_show says of a commit beyond what git_log does.
type CommitBody struct {
	Message string   `json:"message"`
	Parents []string `json:"parents"`
	changes
}

func show(ctx context.Context, w *workspace.Workspace, args showArgs) (result showResult, err error) {
	if ref, path, ok := strings.Cut(args.Ref, ":"); ok && args.Path == "" && !strings.Contains(ref, "{") {
		args.Ref, args.Path = ref, cmp.Or(path, ".") // git's own REF:PATH
	}
	if result.Commit, err = w.ReadCommit(ctx, args.Ref); err != nil {
		return result, err
	}
	if args.Path != "" {
		if result.Path, err = w.Relative(args.Path); err != nil {
			return result, err
		}
		file, err := w.ReadFile(ctx, result.SHA, result.Path, args.StartLine)
		result.File = &file
		return result, err
	}
	comparison, err := w.Introduced(ctx, result.Commit)
	if err != nil {
		return result, err
	}
	found, err := compare(ctx, w, comparison, true)
	result.CommitBody = &CommitBody{Message: result.Commit.Message, Parents: result.Commit.Parents, changes: found}
	return result, err
}
