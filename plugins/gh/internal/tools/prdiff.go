package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/plugins/gh/internal/patch"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

type prDiffArgs struct {
	numberArgs
	Files bool   `json:"files,omitempty" desc:"List the changed files instead"`
	Path  string `json:"path,omitempty" desc:"Only this file's diff"`
}

// changedFiles is the result with files set.
type changedFiles []patch.File

// PlainText is shaped like git diff --stat.
func (files changedFiles) PlainText() string {
	var text strings.Builder
	for _, file := range files {
		name, counts := file.Path, fmt.Sprintf("+%d -%d", file.Additions, file.Deletions)
		if file.PreviousPath != "" {
			name = file.PreviousPath + " => " + name
		}
		if file.Binary {
			counts = "binary"
		}
		text.WriteString(row(name, file.Status, counts))
	}
	return cmp.Or(text.String(), "no file is changed\n")
}

func prDiff(ctx context.Context, s *sdk.Session, args prDiffArgs) (sdk.Noted, error) {
	if args.Files && args.Path != "" {
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "give files or path, not both")
	}
	diff, err := ghcli.Output(ctx, s, args.command("pr diff", "--color=never")...)
	// Only a gh that asks for this flag knows it.
	const allow = "--allow-escape-sequences"
	if ghcli.Said(err, allow) {
		diff, err = ghcli.Output(ctx, s, args.command("pr diff", "--color=never", allow)...)
	}
	switch {
	case err != nil:
		return sdk.Noted{}, err
	case args.Files:
		return sdk.Noted{Value: changedFiles(patch.Split(diff))}, nil
	case args.Path != "":
		return fileDiff(diff, args)
	case len(diff) > s.MaxOutput:
		const note = "The diff is cut. List the pull request's files, and read each with path."
		return sdk.Noted{Value: diff, Note: note}, nil
	}
	return sdk.Noted{Value: diff}, nil
}

func fileDiff(diff string, args prDiffArgs) (sdk.Noted, error) {
	// A path has two parts where its type changes, or where another file takes its name.
	var text strings.Builder
	for _, file := range patch.Split(diff) {
		if file.Path == args.Path || file.PreviousPath == args.Path {
			text.WriteString(file.Text)
		}
	}
	if text.Len() == 0 {
		const message = "pull request %d does not change %q; list its files to see what it changes"
		return sdk.Noted{}, sdk.Errorf(ghcli.CodeNotFound, message, args.Number, clip.Line(args.Path, 200))
	}
	return sdk.Noted{Value: text.String()}, nil
}
