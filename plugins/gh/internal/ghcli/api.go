package ghcli

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

// A Repository is one that gh has resolved, on the host where it found it.
type Repository struct{ host, owner, name string }

// RepositoryOf returns the repository in an address that GitHub gave: its own, or that of a pull request.
func RepositoryOf(address string) (Repository, error) {
	parts := strings.Split(address, "/")
	if len(parts) < 5 {
		return Repository{}, sdk.Errorf(CodeFailed, "%q is not an address in a repository", address)
	}
	return Repository{host: parts[2], owner: parts[3], name: parts[4]}, nil
}

// A Listing is a list in the REST API. Only Query may hold text from the agent.
type Listing struct {
	// Path starts at the repository, as "releases" does.
	Path  string
	Query url.Values
	// Items is a jq filter that makes an array of one page.
	Items string
}

// List returns the first items of l, up to limit.
func (r Repository) List(ctx context.Context, s *sdk.Session, l Listing, limit int) ([]json.RawMessage, error) {
	pageSize := min(limit, 100)
	var items []json.RawMessage
	for number := 1; len(items) < limit; number++ {
		query := url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)}}
		for name := range l.Query {
			if value := l.Query.Get(name); value != "" {
				query.Set(name, value)
			}
		}
		page, err := JSON[[]json.RawMessage](ctx, s, r.get(l.Path+"?"+query.Encode(), l.Items)...)
		if err != nil {
			return nil, err
		}
		items = append(items, page...)
		if len(page) < pageSize {
			break
		}
	}
	return items[:min(len(items), limit)], nil
}

// LatestRelease returns the id of the release that is marked as the latest, or 0 if none is.
func (r Repository) LatestRelease(ctx context.Context, s *sdk.Session) (int64, error) {
	release, err := JSON[struct{ ID int64 }](ctx, s, r.get("releases/latest", "{id}")...)
	if Is(err, CodeNotFound) {
		return 0, nil
	}
	return release.ID, err
}

func (r Repository) get(path, filter string) []string {
	path = "repos/" + r.owner + "/" + r.name + "/" + path
	return []string{"api", "--method=GET", "--hostname=" + r.host, "--jq=" + filter, path}
}
