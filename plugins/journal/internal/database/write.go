package database

import (
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/lds/lds/plugins/journal/internal/chapter"
	"github.com/lds/lds/sdk"
)

type openPayload struct {
	InitialState string `json:"initial_state"`
}

func encode[T openPayload | entryPayload](payload T) string {
	data, _ := sdk.Marshal(payload) // it holds only strings
	return string(data)
}

// Add stores a new chapter with all its entries. If the id is taken, the
// error's code is already_exists.
func (tx *Tx) Add(c *chapter.Chapter) error {
	result, err := tx.conn.ExecContext(
		tx.ctx,
		`INSERT INTO chapter_meta (chapter_id, schema_id, current_state, opened_at, closed_at)
		VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		c.ID,
		c.Schema,
		c.State,
		c.OpenedAt,
		c.ClosedAt,
	)
	if err != nil {
		return err
	}
	if added, _ := result.RowsAffected(); added == 0 {
		return sdk.Errorf(sdk.CodeAlreadyExists, "the chapter '%s' already exists; choose another name", c.ID)
	}
	if err := tx.log(c.ID, opened, nil, encode(openPayload{c.State}), c.OpenedAt); err != nil {
		return err
	}
	for _, e := range c.Entries {
		if err := tx.logEntry(c.ID, e); err != nil {
			return err
		}
	}
	if c.ClosedAt == nil {
		return nil
	}
	return tx.log(c.ID, closed, nil, "{}", *c.ClosedAt)
}

// Append adds an entry to a chapter, and puts that in the given state.
func (tx *Tx) Append(id string, e chapter.Entry, state string) error {
	if err := tx.logEntry(id, e); err != nil {
		return err
	}
	return tx.exec("UPDATE chapter_meta SET current_state = ? WHERE chapter_id = ?", state, id)
}

// Close closes a chapter, in the given state.
func (tx *Tx) Close(id, state string, at int64) error {
	if err := tx.log(id, closed, nil, "{}", at); err != nil {
		return err
	}
	return tx.exec("UPDATE chapter_meta SET current_state = ?, closed_at = ? WHERE chapter_id = ?", state, at, id)
}

func (tx *Tx) logEntry(id string, e chapter.Entry) error {
	return tx.log(id, appended, &e.Section, encode(entryPayload{e.Body}), e.At)
}

func (tx *Tx) log(stream, eventType string, section *string, payload string, at int64) error {
	id, err := tx.nextID()
	if err != nil {
		return err
	}
	return tx.exec(
		"INSERT INTO event_log (event_id, stream_id, event_type, section_name, payload, created_at) VALUES (?, ?, "+
			"?, ?, ?, ?)",
		id.String(),
		stream,
		eventType,
		section,
		payload,
		at,
	)
}

// nextID returns an id above all in the log, whatever the clock says, because
// journal-mcp replays in the order of ids.
func (tx *Tx) nextID() (ulid.ULID, error) {
	if tx.lastID.IsZero() {
		var last string
		if err := tx.conn.QueryRowContext(tx.ctx, "SELECT coalesce(max(event_id), '') FROM event_log").
			Scan(&last); err != nil {
			return ulid.Zero, err
		}
		tx.lastID, _ = ulid.Parse(last) // an empty log has none
	}
	id := ulid.Make()
	if id.Compare(tx.lastID) <= 0 {
		id = tx.lastID
		for i := range slices.Backward(id[:]) {
			id[i]++
			if id[i] != 0 {
				break
			}
		}
	}
	tx.lastID = id
	return id, nil
}
