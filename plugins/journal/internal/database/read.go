package database

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// The types of event.
const (
	opened   = "open"
	appended = "section_append"
	closed   = "close"
)

// An Event is one row of the log.
type Event struct {
	ID      string  `json:"event_id"`
	Type    string  `json:"event_type"`
	Section *string `json:"section_name"`
	// Payload is JSON.
	Payload   string `json:"payload"`
	CreatedAt int64  `json:"created_at"`
}

type entryPayload struct {
	Body string `json:"body"`
}

// A Record is a chapter as it is stored.
type Record struct {
	chapter.Meta
	Events []Event `json:"events"`
}

// Chapter replays the events.
func (r Record) Chapter() *chapter.Chapter {
	c := &chapter.Chapter{Meta: r.Meta}
	for _, e := range r.Events {
		if e.Type == appended && e.Section != nil {
			var payload entryPayload
			if json.Unmarshal([]byte(e.Payload), &payload) != nil {
				payload.Body = e.Payload
			}
			c.Entries = append(c.Entries, chapter.Entry{Section: *e.Section, Body: payload.Body, At: e.CreatedAt})
		}
	}
	return c
}

// Meta returns where a chapter stands, without reading its entries.
func (tx *Tx) Meta(id string) (m chapter.Meta, err error) {
	err = tx.conn.QueryRowContext(tx.ctx, "SELECT chapter_id, schema_id, current_state, opened_at, "+
		"closed_at FROM chapter_meta WHERE chapter_id = ?", id).
		Scan(&m.ID, &m.Schema, &m.State, &m.OpenedAt, &m.ClosedAt)
	if errors.Is(err, sql.ErrNoRows) {
		err = notFound(id)
	}
	return m, err
}

func notFound(id string) error {
	return sdk.Errorf(sdk.CodeNotFound, "chapter not found: %s; journal_chapter_list shows the ids", clip.Line(id, 200))
}

// Chapter returns a whole chapter.
func (tx *Tx) Chapter(id string) (c *chapter.Chapter, err error) {
	err = tx.records(func(r Record) bool {
		c = r.Chapter()
		return true
	}, "WHERE chapter_id = ?", id)
	if c == nil && err == nil {
		err = notFound(id)
	}
	return c, err
}

// OpenIDs returns the ids of the chapters that are open, newest first.
func (tx *Tx) OpenIDs() (ids []string, err error) {
	err = tx.each(func(rows *sql.Rows) error {
		ids = append(ids, "")
		return rows.Scan(&ids[len(ids)-1])
	}, "SELECT chapter_id FROM chapter_meta WHERE closed_at IS NULL ORDER BY opened_at DESC, rowid DESC")
	return ids, err
}

// A Query picks chapters. Its zero value picks all.
type Query struct {
	// Since and Until bound the time of opening, inclusively.
	Since, Until *int64
	// Limit and Offset count from the newest.
	Limit  *int
	Offset int
}

// Records calls yield for each chapter that q picks, newest first, until it returns false.
func (tx *Tx) Records(q Query, yield func(Record) bool) error {
	return tx.records(yield, `WHERE (?1 IS NULL OR opened_at >= ?1) AND (?2 IS NULL OR opened_at <= ?2)
		ORDER BY opened_at DESC, rowid DESC LIMIT coalesce(?3, -1) OFFSET ?4`, q.Since, q.Until, q.Limit, q.Offset)
}

// records reads chapters and events in one join, which is quick even in a
// journal that has no indexes yet. Events go by rowid, the order of their
// making: journal-mcp's ids are in no order within a millisecond.
func (tx *Tx) records(yield func(Record) bool, clauses string, args ...any) error {
	stop := errors.New("enough")
	var r *Record
	flush := func() error {
		if r == nil {
			return nil
		}
		if err := tx.addImported(r); err != nil || yield(*r) {
			return err
		}
		return stop
	}
	err := tx.each(func(rows *sql.Rows) error {
		var m chapter.Meta
		var e Event
		if err := rows.Scan(&m.ID, &m.Schema, &m.State, &m.OpenedAt, &m.ClosedAt, &e.ID, &e.Type, &e.Section,
			&e.Payload, &e.CreatedAt); err != nil {
			return err
		}
		if r == nil || r.ID != m.ID {
			if err := flush(); err != nil {
				return err
			}
			r = &Record{Meta: m}
		}
		// A second open event is what journal-mcp leaves when it refuses a taken id.
		if e.Type != "" && (e.Type != opened || len(r.Events) == 0) {
			r.Events = append(r.Events, e)
		}
		return nil
	}, `SELECT chapter_id, schema_id, current_state, opened_at, closed_at,
			coalesce(event_id, ''), coalesce(event_type, ''), section_name, coalesce(payload, ''), coalesce(created_at, 0)
		FROM (SELECT rowid AS place, * FROM chapter_meta `+clauses+`) LEFT JOIN event_log ON stream_id = chapter_id
		ORDER BY opened_at DESC, place DESC, event_log.rowid`, args...)
	if err == nil {
		err = flush()
	}
	if errors.Is(err, stop) {
		return nil
	}
	return err
}

// addImported supplies the events of a chapter that journal-mcp imported. Such
// a one is closed, with no close event of its own.
func (tx *Tx) addImported(r *Record) (err error) {
	if r.ClosedAt == nil || slices.ContainsFunc(r.Events, func(e Event) bool { return e.Type == closed }) {
		return nil
	}
	if tx.imports == nil {
		tx.imports, err = tx.readImports()
	}
	if events := tx.imports[r.ID]; events != nil {
		r.Events = slices.Concat(events, slices.DeleteFunc(r.Events, func(e Event) bool { return e.Type == opened }))
	}
	return err
}

func (tx *Tx) readImports() (map[string][]Event, error) {
	found := map[string][]Event{}
	return found, tx.each(func(rows *sql.Rows) error {
		var id, text string
		var at int64
		var payload struct {
			Chapters []struct {
				ID       string `json:"chapter_id"`
				Sections []struct {
					Name string `json:"section_name"`
					entryPayload
				} `json:"sections"`
			} `json:"chapters"`
		}
		if err := rows.Scan(&id, &text, &at); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(text), &payload); err != nil {
			return err
		}
		for _, c := range payload.Chapters {
			if found[c.ID] != nil {
				continue
			}
			events := []Event{{id + "_open", opened, nil, encode(openPayload{"closed"}), at}}
			for _, s := range c.Sections {
				events = append(events, Event{id + "_" + s.Name, appended, &s.Name, encode(s.entryPayload), at})
			}
			found[c.ID] = append(events, Event{id + "_close", closed, nil, "{}", at})
		}
		return nil
	}, "SELECT event_id, payload, created_at FROM event_log WHERE event_type = 'import' ORDER BY rowid")
}
