// Package tools holds the tools of the pack plugin.
package tools

import (
	"context"
	_ "embed"

	"github.com/lds/lds/plugins/pack/internal/cli"
	"github.com/lds/lds/plugins/pack/internal/survey"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

//go:embed guide.md
var guide string

// Plugin returns the pack plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:     "pack",
		Config:   append(files.Config(), survey.Table),
		Programs: []sdk.Program{{Name: "git", Hint: "https://git-scm.com/downloads", Optional: true}},
		Commands: []sdk.Command{{Name: "pack", Summary: "Move a whole project in one checked archive", Run: cli.Run}},
		Tools: []sdk.Tool{
			tool("pack_create", "Archive a project with its .git and untracked files, less secrets and caches.",
				sdk.Write, sdk.Handle(createPack)),
			tool("pack_inspect", "Read a pack's manifest.", sdk.Read, sdk.Handle(inspectPack)),
			tool("pack_restore", "Check and unpack a pack, rewiring its worktrees. See lds://docs/pack.",
				sdk.Write, sdk.Handle(restorePack)),
		},
		Resources: []sdk.Resource{{
			URI: "lds://docs/pack", Name: "how packs work", MIMEType: "text/markdown",
			Read: func(context.Context, *sdk.Session) (string, error) { return guide, nil },
		}},
	}
}

// tool returns a tool of this plugin. The code profile has none, since moving a project is the operator's job.
func tool(name, description string, effect sdk.Effect, handler sdk.Handler) sdk.Tool {
	return sdk.Tool{
		Name: name, Description: description, Effect: effect, Handler: handler, Listed: sdk.NotInCodeProfile,
		Rootless: true, OwnTimeout: true, More: "`lds pack` prints the whole report.",
	}
}

// progress returns a function that tells the client of each further hundredth.
func progress(ctx context.Context, doing string) func(done, total int64) {
	var last int64
	return func(done, total int64) {
		if done < last || done-last > total/100 {
			last = done
			sdk.Progress(ctx, float64(done), float64(total), doing)
		}
	}
}
