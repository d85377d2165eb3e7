package tools

import (
	"context"
	"encoding/json"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

func releaseList(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	return args.list(ctx, s, "release", "name,tagName,isLatest,isDraft,isPrerelease,publishedAt,createdAt")
}

type releaseViewArgs struct {
	Tag string `json:"tag" min:"1" max:"255"`
	repoArg
}

func releaseView(ctx context.Context, s *sdk.Session, args releaseViewArgs) (json.RawMessage, error) {
	return ghcli.JSON[json.RawMessage](
		ctx,
		s,
		args.command(
			"release view",
			"--json=name,tagName,publishedAt,assets,body,url,isDraft,isPrerelease",
			"--",
			args.Tag,
		)...)
}
