package tools

import (
	"context"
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

func prDiff(ctx context.Context, s *sdk.Session, args prDiffArgs) (sdk.Noted, error) {
	if args.Files && args.Path != "" {
		return sdk.Noted{}, sdk.Errorf(sdk.CodeInvalidArgument, "give files or path, not both")
	}
	diff, err := ghcli.Output(ctx, s, args.command("pr diff", "--color=never")...)
	// Only a gh that asks for this flag knows it.
	if allow := "--allow-escape-sequences"; ghcli.Said(err, allow) {
		diff, err = ghcli.Output(ctx, s, args.command("pr diff", "--color=never", allow)...)
	}
	switch {
	case err != nil:
		return sdk.Noted{}, err
	case args.Files:
		return sdk.Noted{Value: patch.Split(diff)}, nil
	case args.Path != "":
		return fileDiff(diff, args)
	case len(diff) > s.MaxOutput:
		return sdk.Noted{Value: diff, Note: "The diff is cut. List its files with files: true, and read each with path."}, nil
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
		return sdk.Noted{}, sdk.Errorf(
			ghcli.CodeNotFound,
			"pull request %d does not change %q; files: true lists what it changes",
			args.Number,
			clip.Line(args.Path, 200),
		)
	}
	return sdk.Noted{Value: text.String()}, nil
}
