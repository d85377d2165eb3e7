package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/plugins/journal/internal/markdown"
	"github.com/lds/lds/plugins/journal/internal/schemas"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

const maxImport = 64 << 20

// render returns the chapters that q picks as Markdown, in the order of their ids.
func (p project) render(tx *database.Tx, q database.Query, withOpen bool) (string, error) {
	r, err := p.registry(tx)
	if err != nil {
		return "", err
	}
	var chapters []*chapter.Chapter
	err = tx.Records(q, func(record database.Record) bool {
		if withOpen || record.ClosedAt != nil {
			chapters = append(chapters, record.Chapter())
		}
		return true
	})
	slices.SortFunc(chapters, func(a, b *chapter.Chapter) int { return cmp.Compare(a.ID, b.ID) })
	var out strings.Builder
	for _, c := range chapters {
		var layout schemas.Layout
		if schema := r.byKey[c.Schema]; schema != nil {
			layout = schema.Render.Layout
		}
		markdown.Render(&out, c, layout)
	}
	return out.String(), err
}

type dumpArgs struct {
	inProject
	period
}

func dump(p project, in dumpArgs) (string, error) {
	return view(p, func(tx *database.Tx) (string, error) { return p.render(tx, in.query(), true) })
}

type importArgs struct {
	inProject
	Path string `json:"path" desc:"The Markdown file to read"`
}

func importFile(p project, in importArgs) ([]string, error) {
	data, err := files.ReadFile(p.ctx, p.session, in.Path, maxImport)
	if err != nil {
		return nil, err
	}
	chapters, err := markdown.Parse(data, now())
	if err != nil || len(chapters) == 0 {
		return nil, err
	}
	return update(p, func(tx *database.Tx) (ids []string, _ error) {
		for _, c := range chapters {
			if err := tx.Add(c); err != nil {
				if sdk.AsError(err).Code == sdk.CodeAlreadyExists {
					err = fmt.Errorf("import collision, so nothing was imported: %w", err)
				}
				return nil, err
			}
			ids = append(ids, c.ID)
		}
		return ids, nil
	})
}
