package tools

import (
	"strings"
	"time"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
)

const (
	maxBody  = 1 << 20
	progress = "Progress"
)

func now() int64 { return time.Now().UnixMilli() }

type openArgs struct {
	inProject
	Name     string `json:"name" desc:"Becomes the chapter_id"`
	SchemaID string `json:"schema_id" default:"journal-mcp-canonical-v1" desc:"The schema that the chapter follows; see journal_schema_list"`
}

func openChapter(p project, in openArgs) (string, error) {
	if err := chapter.CheckID(in.Name); err != nil {
		return "", err
	}
	return update(p, func(tx *database.Tx) (string, error) {
		schema, err := p.schema(tx, in.SchemaID)
		if err != nil {
			return "", err
		}
		state, err := schema.Initial()
		if err != nil {
			return "", err
		}
		return in.Name, tx.Add(
			&chapter.Chapter{Meta: chapter.Meta{ID: in.Name, Schema: in.SchemaID, State: state, OpenedAt: now()}},
		)
	})
}

type chapterArgs struct {
	inProject
	ChapterID string `json:"chapter_id" desc:"The name given to journal_open_chapter"`
}

type appendArgs struct {
	chapterArgs
	SectionName string `json:"section_name" min:"1" max:"256" desc:"A section of the chapter's schema, such as Done"`
	Body        string `json:"body" desc:"The text to add, in Markdown"`
}

func appendSection(p project, in appendArgs) (string, error) {
	if len(in.Body) > maxBody {
		return "", sdk.Errorf(sdk.CodeTooLarge, "the entry has %d bytes, and the limit is %d; split it", len(in.Body),
			maxBody)
	}
	return update(p, func(tx *database.Tx) (string, error) {
		meta, err := tx.Meta(in.ChapterID)
		if err != nil {
			return "", err
		}
		schema, err := p.schema(tx, meta.Schema)
		if err != nil {
			return "", err
		}
		c := &chapter.Chapter{Meta: meta}
		if schema.Once(in.SectionName) {
			if c, err = tx.Chapter(meta.ID); err != nil {
				return "", err
			}
		}
		state, err := schema.Append(c, in.SectionName)
		if err != nil {
			return "", err
		}
		entry := chapter.Entry{Section: in.SectionName, Body: in.Body, At: now()}
		return strings.Join(schema.Warnings(in.SectionName, in.Body), "\n"), tx.Append(meta.ID, entry, state)
	})
}

type progressArgs struct {
	chapterArgs
	Line string `json:"line" desc:"One line on what was just done"`
}

func appendProgress(p project, in progressArgs) (string, error) {
	return appendSection(p, appendArgs{in.chapterArgs, progress, in.Line})
}

func closeChapter(p project, in chapterArgs) (string, error) {
	return update(p, func(tx *database.Tx) (string, error) {
		c, err := tx.Chapter(in.ChapterID)
		if err != nil {
			return "", err
		}
		schema, err := p.schema(tx, c.Schema)
		if err != nil {
			return "", err
		}
		state, err := schema.Close(c)
		if err != nil {
			return "", err
		}
		return "ok", tx.Close(c.ID, state, now())
	})
}
