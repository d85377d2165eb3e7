package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

// A releaseRow is a release in a list.
type releaseRow struct {
	Name, TagName, PublishedAt      string
	IsLatest, IsDraft, IsPrerelease bool
}

func (r releaseRow) PlainText() string {
	var kind string
	switch {
	case r.IsLatest:
		kind = "Latest"
	case r.IsDraft:
		kind = "Draft"
	case r.IsPrerelease:
		kind = "Pre-release"
	}
	return row(r.TagName, r.Name, kind, day(r.PublishedAt))
}

func releaseList(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	found, err := args.fetch(ctx, s, "release", "name,tagName,isLatest,isDraft,isPrerelease,publishedAt,createdAt")
	if ghcli.TooOld(err) {
		found, err = releasesFromAPI(ctx, s, args)
	}
	return firstItems[releaseRow](found, args.Limit), err
}

func releasesFromAPI(ctx context.Context, s *sdk.Session, args listArgs) ([]json.RawMessage, error) {
	repo, err := args.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	latest, err := repo.LatestRelease(ctx, s)
	if err != nil {
		return nil, err
	}
	const filter = `map({name: (.name // ""), tagName: .tag_name, isLatest: (.id == %d), isDraft: .draft,
		isPrerelease: .prerelease, publishedAt: (.published_at // "0001-01-01T00:00:00Z"), createdAt: .created_at})`
	return repo.List(ctx, s, ghcli.Listing{Path: "releases", Items: fmt.Sprintf(filter, latest)}, args.wanted())
}

type releaseViewArgs struct {
	Tag string `json:"tag" min:"1" max:"255" desc:"Such as v1.2.0"`
	repoArg
}

func releaseView(ctx context.Context, s *sdk.Session, args releaseViewArgs) (json.RawMessage, error) {
	if err := checkPathPart("tag", args.Tag); err != nil {
		return nil, err
	}
	const fields = "name,tagName,publishedAt,assets,body,url,isDraft,isPrerelease"
	return ghcli.JSON[json.RawMessage](ctx, s, args.command("release view", "--json="+fields, "--", args.Tag)...)
}
