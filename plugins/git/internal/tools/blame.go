package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var blameTool = sdk.Tool{
	Name:        "git_blame",
	Description: "Show the commit that last changed each line.",
	Effect:      sdk.Read,
	Listed:      sdk.NotBesideAShell,
	More:        "Ask for a range with start_line and end_line.",
	Handler:     reading(blame),
}

type blameArgs struct {
	Path      string `json:"path" desc:"The path of the file to annotate"`
	Ref       string `json:"ref,omitempty" desc:"The revision to read the file at; default: the file as it is on disk"`
	StartLine int    `json:"start_line" default:"1" min:"1" desc:"The line to start at, counting from 1"`
	EndLine   int    `json:"end_line,omitempty" min:"1" desc:"The last line to show; default: the end of the file"`
	where
}

type blameResult struct {
	Path string `json:"path"`
	git.Blame
	noted
}

// PlainText is shaped like git blame --date=short.
func (r blameResult) PlainText() string {
	labels := map[string]string{}
	for _, commit := range r.Commits {
		labels[commit.ShortSHA] = authorAndDate(commit)
	}
	var text strings.Builder
	for _, line := range r.Lines {
		fmt.Fprintf(&text, "%s (%s %d) %s\n", line.ShortSHA, labels[line.ShortSHA], line.Line, line.Text)
	}
	return cmp.Or(text.String(), "the file is empty\n") + r.noteLine()
}

func blame(ctx context.Context, w *workspace.Workspace, args blameArgs) (result blameResult, err error) {
	if args.EndLine != 0 && args.EndLine < args.StartLine {
		const message = "end_line (%d) must not be less than start_line (%d)"
		return result, sdk.Errorf(sdk.CodeInvalidArgument, message, args.EndLine, args.StartLine)
	}
	var sha string
	if args.Ref != "" {
		if sha, err = w.Resolve(ctx, args.Ref); err != nil {
			return result, err
		}
	}
	file, err := findFile(ctx, w, sha, args.Path)
	if err != nil {
		return result, err
	}
	result.Path, result.Note = file.fromTop, file.note
	result.Blame, err = file.repo.Blame(ctx, file.sha, file.path, args.StartLine, args.EndLine)
	return result, err
}
