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
	const more = "`lds pack` prints the whole report."
	return sdk.Plugin{
		Name:     "pack",
		Config:   append(files.Config(), survey.Table),
		Programs: []sdk.Program{{Name: "git", Hint: "https://git-scm.com/downloads", Optional: true}},
		Commands: []sdk.Command{{Name: "pack", Summary: "Move a whole project in one checked archive", Run: cli.Run}},
		Tools: []sdk.Tool{
			{
				Name: "pack_create", Description: "Archive a project with its .git and untracked files, less secrets and caches.",
				Effect: sdk.Write, Rootless: true, OwnTimeout: true, More: more, Handler: sdk.Handle(createPack),
			},
			{
				Name: "pack_inspect", Description: "Read a pack's manifest.",
				Effect: sdk.Read, Rootless: true, OwnTimeout: true, More: more, Handler: sdk.Handle(inspectPack),
			},
			{
				Name: "pack_restore", Description: "Check and unpack a pack, rewiring its worktrees. See lds://docs/pack.",
				Effect: sdk.Write, Rootless: true, OwnTimeout: true, More: more, Handler: sdk.Handle(restorePack),
			},
		},
		Resources: []sdk.Resource{{
			URI: "lds://docs/pack", Name: "how packs work", MIMEType: "text/markdown",
			Read: func(context.Context, *sdk.Session) (string, error) { return guide, nil },
		}},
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
