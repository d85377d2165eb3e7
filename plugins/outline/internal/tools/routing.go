package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

func genRouting(_ context.Context, _ *sdk.Session, in inBook) (string, error) {
	volumes, wanted, err := in.volumes()
	if err != nil {
		return "", err
	}
	var rows, warnings strings.Builder
	for _, v := range volumes {
		if !wanted(v) {
			continue
		}
		b, err := v.Read()
		if err != nil {
			warnings.WriteString(warning(err))
			continue
		}
		routes := routes(b)
		for _, scene := range slices.Sorted(maps.Keys(routes)) {
			fmt.Fprintf(&rows, "| %s | %s | %s |\n", cell(scene), cell(v.Slug), cell(strings.Join(routes[scene], ", ")))
		}
	}
	if rows.Len() == 0 {
		return "No nodes with a routing property." + warnings.String(), nil
	}
	return "| 場面 | Book | ノード |\n|---|---|---|\n" + rows.String() + warnings.String(), nil
}

// routes returns references to the nodes that serve each scene.
func routes(b *book.Book) map[string][]string {
	found := map[string][]string{}
	for p := range b.Walk(nil) {
		for scene := range strings.SplitSeq(p.Properties["routing"], "|") {
			scene = strings.TrimSpace(scene)
			if scene != "" {
				found[scene] = append(found[scene], cmp.Or(p.Properties["routing_ref"], "§"+p.Number+" "+p.Title))
			}
		}
	}
	return found
}

func cell(text string) string { return strings.ReplaceAll(book.OneLine(text), "|", `\|`) }
