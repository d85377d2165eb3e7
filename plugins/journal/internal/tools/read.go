package tools

import (
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A page collects whole items until the result is full.
type page[T any] struct {
	items []T
	room  int
	full  bool
}

func newPage[T any](p project) *page[T] { return &page[T]{room: p.session.MaxOutput - len("[]")} }

// add reports whether item was taken. The first always is, to be cut if need be.
func (pg *page[T]) add(item T) bool {
	data, _ := sdk.Marshal(item)
	pg.room -= len(data) + len(",")
	pg.full = pg.room < 0 && len(pg.items) > 0
	if !pg.full {
		pg.items = append(pg.items, item)
	}
	return !pg.full
}

func (pg *page[T]) result(more string) sdk.Noted {
	if !pg.full {
		return sdk.Noted{Value: pg.items}
	}
	return sdk.Noted{Value: pg.items, Note: fmt.Sprintf("More exist than these %d. %s", len(pg.items), more)}
}

type tailArgs struct {
	inProject
	N      int `json:"n" default:"10" min:"0" desc:"How many of the newest chapters"`
	Offset int `json:"offset,omitempty" min:"0" desc:"How many to skip"`
}

func tail(p project, in tailArgs) (sdk.Noted, error) {
	return view(p, func(tx *database.Tx) (sdk.Noted, error) {
		found := newPage[database.Record](p)
		err := tx.Records(database.Query{Limit: &in.N, Offset: in.Offset}, found.add)
		return found.result(fmt.Sprintf("Go on with offset=%d.", in.Offset+len(found.items))), err
	})
}

type listArgs struct {
	inProject
	Limit  *int `json:"limit" min:"0" desc:"The most chapters to list"`
	Offset int  `json:"offset,omitempty" min:"0" desc:"How many to skip"`
}

type summary struct {
	chapter.Meta
	Decided string `json:"decided_summary"`
	Link    string `json:"link"`
}

func listChapters(p project, in listArgs) (sdk.Noted, error) {
	return view(p, func(tx *database.Tx) (sdk.Noted, error) {
		found := newPage[summary](p)
		err := tx.Records(database.Query{Limit: in.Limit, Offset: in.Offset}, func(r database.Record) bool {
			row := summary{Meta: r.Meta, Link: r.ID + "#decided"}
			if decided := r.Chapter().Bodies("Decided"); len(decided) > 0 {
				first, _, _ := strings.Cut(strings.TrimSpace(decided[0]), "\n")
				row.Decided = clip.Line(strings.TrimSpace(first), 1000)
			}
			return found.add(row)
		})
		return found.result(fmt.Sprintf("Go on with offset=%d.", in.Offset+len(found.items))), err
	})
}

func openChapters(p project, _ inProject) ([]string, error) { return view(p, (*database.Tx).OpenIDs) }

func progressOf(p project, in chapterArgs) ([]string, error) {
	return view(p, func(tx *database.Tx) ([]string, error) {
		c, err := tx.Chapter(in.ChapterID)
		if err != nil {
			return nil, err
		}
		return c.Bodies(progress), nil
	})
}

// period picks chapters by when they were opened.
type period struct {
	Since *int64 `json:"since" desc:"Only chapters opened from this time on, in Unix ms"`
	Until *int64 `json:"until" desc:"Only chapters opened up to this time, in Unix ms"`
}

func (in period) query() database.Query { return database.Query{Since: in.Since, Until: in.Until} }

type grepArgs struct {
	inProject
	Pattern string `json:"pattern" desc:"Exact text to find, in the same case"`
	period
	Offset int `json:"offset,omitempty" min:"0" desc:"How many to skip"`
}

type match struct {
	ChapterID string `json:"chapter_id"`
	Section   string `json:"section_name"`
	Body      string `json:"body"`
}

func grep(p project, in grepArgs) (sdk.Noted, error) {
	return view(p, func(tx *database.Tx) (sdk.Noted, error) {
		found, seen := newPage[match](p), 0
		err := tx.Records(in.query(), func(r database.Record) bool {
			for _, e := range r.Chapter().Entries {
				if !strings.Contains(e.Body, in.Pattern) {
					continue
				}
				seen++
				if seen > in.Offset && !found.add(match{r.ID, e.Section, e.Body}) {
					return false
				}
			}
			return true
		})
		return found.result(fmt.Sprintf("Narrow the search, or go on with offset=%d.", in.Offset+len(found.items))), err
	})
}
