package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

type queryArgs struct {
	tocArgs
	Kind        string `json:"kind,omitempty" enum:"section,content" desc:"Only nodes of this type"`
	Status      string `json:"status,omitempty" enum:"active,draft" desc:"Only nodes of this status"`
	IncludeBody bool   `json:"include_body,omitempty" desc:"Show each node's text too"`
}

func queryNodes(_ context.Context, s *sdk.Session, in queryArgs) (string, error) {
	b, top, err := in.subtree(s)
	if err != nil {
		return "", err
	}
	places := b.All()
	if top != nil {
		places = b.Walk(top)
	}
	var out strings.Builder
	count := 0
	for p := range places {
		kind := strings.ToLower(p.Type)
		if !matches(p.Node, in.Filter) || in.Kind != "" && in.Kind != kind || in.Status != "" && in.Status != p.Status {
			continue
		}
		count++
		fmt.Fprintf(&out, "\n%d. [%s] %s\n   UUID: %s\n   Type: %s\n   Status: %s\n", count, book.ShortID(p.ID),
			book.OneLine(p.Title), p.ID, kind, p.Status)
		if p.Number == "" {
			out.WriteString("   Orphan: true\n")
		}
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(p.Properties)) {
			pairs = append(pairs, book.OneLine(key+"="+p.Properties[key]))
		}
		if len(pairs) > 0 {
			fmt.Fprintf(&out, "   Properties: %s\n", strings.Join(pairs, ", "))
		}
		if in.IncludeBody && p.Body != "" {
			fmt.Fprintf(&out, "   Body: %s\n", p.Body)
		}
		out.WriteString("   ---\n")
	}
	if count == 0 {
		return noMatches, nil
	}
	return fmt.Sprintf("# Query Results (%d matches)\n%s", count, &out), nil
}
