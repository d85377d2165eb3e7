package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/git/internal/publicity"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

var publicityTool = sdk.Tool{
	Name:        "publicity",
	Description: "Tell whether the project is public on GitHub and crates.io.",
	Effect:      sdk.Read,
	Network:     true,
	Listed:      sdk.NotInCodeProfile,
	Handler:     sdk.Handle(checkPublicity),
}

type publicityArgs struct {
	Platform string `json:"platform,omitempty" desc:"The platform to ask, github or crates; default: those that apply"`
	Root     string `json:"root,omitempty" desc:"The folder of the project to ask about; default: the session's root"`
}

type publicityResult struct {
	Root    string             `json:"root"`
	Results []publicity.Result `json:"results"`
}

func checkPublicity(ctx context.Context, s *sdk.Session, args publicityArgs) (result publicityResult, err error) {
	result.Root = s.Root
	if args.Root != "" {
		if result.Root, err = roots.Resolve(s, args.Root); err != nil {
			return result, err
		}
	}
	var github, crates bool
	switch strings.ToLower(strings.TrimSpace(args.Platform)) {
	case "":
		_, err := os.Stat(filepath.Join(result.Root, publicity.Manifest))
		github, crates = true, err == nil
	case "github", "gh":
		github = true
	case "crates", "crates.io", "cratesio", "cargo":
		crates = true
	default:
		const message = "platform must be github or crates, not %q"
		return result, sdk.Errorf(sdk.CodeInvalidArgument, message, clip.Line(args.Platform, 100))
	}
	if github {
		result.Results = append(result.Results, publicity.GitHub(ctx, s, result.Root))
	}
	if crates {
		result.Results = append(result.Results, publicity.Crates(ctx, result.Root, publicity.CratesIO))
	}
	return result, nil
}
