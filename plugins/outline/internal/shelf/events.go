package shelf

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	_ "modernc.org/sqlite" // the driver

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// queryEvents calls scan for each row of a query on the event database, which
// outline-mcp keeps and we only read. A book that has none has no rows.
func (v Volume) queryEvents(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) (err error) {
	path := v.path("events.db")
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			err = sdk.Errorf(store.CodeUnreadable, "%s cannot be read (%w); fix it or move it away", path, err)
		}
	}()
	source := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (v Volume) snapshotStream() string { return v.Slug + "::snapshots" }

func (v Volume) eventHistory(ctx context.Context) (entries []Entry, err error) {
	actions := map[string]string{
		"node_created": book.Created, "node_updated": book.Updated, "node_deleted": book.Deleted,
		"node_moved": book.Moved, "reverted": book.Restored,
	}
	err = v.queryEvents(ctx, func(rows *sql.Rows) error {
		var e Entry
		var ms int64
		if err := rows.Scan(&e.Action, &ms, &e.NodeID, &e.Before, &e.After); err != nil {
			return err
		}
		if action, known := actions[e.Action]; known {
			e.Action = action
		}
		e.Time = Time{time.UnixMilli(ms)}
		entries = append(entries, e)
		return nil
	}, `SELECT kind, at_ms, meta ->> 'node_id', coalesce(meta ->> 'before', ''), coalesce(meta ->> 'after', '')
		FROM events WHERE stream = ? AND meta ->> 'node_id' IS NOT NULL ORDER BY seq`, v.Slug)
	return entries, err
}

// eventSnapshots returns snapshots by their timestamps, in a map that is never nil.
func (v Volume) eventSnapshots(ctx context.Context) (map[int64]Snapshot, error) {
	found := map[int64]Snapshot{}
	return found, v.queryEvents(ctx, func(rows *sql.Rows) error {
		var s Snapshot
		if err := rows.Scan(&s.seq, &s.Timestamp, &s.Label); err != nil {
			return err
		}
		found[s.Timestamp] = s
		return nil
	}, `SELECT seq, at_ms, coalesce(
			(SELECT name FROM labels WHERE stream = ?1 AND at_seq = seq ORDER BY rowid DESC LIMIT 1), meta ->> 'label', '')
		FROM events WHERE stream = ?1 ORDER BY seq`, v.snapshotStream())
}

// replay rebuilds a snapshot from the last state cached before it, and the patches since.
func (v Volume) replay(ctx context.Context, seq int64) ([]byte, error) {
	state, from := []byte("{}"), int64(0)
	err := v.queryEvents(ctx, func(rows *sql.Rows) error { return rows.Scan(&from, &state) },
		`SELECT at_seq, state FROM cache WHERE stream = ? AND at_seq <= ? ORDER BY at_seq DESC LIMIT 1`,
		v.snapshotStream(), seq)
	if err != nil {
		return nil, err
	}
	err = v.queryEvents(ctx, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		patch, err := jsonpatch.DecodePatch(text)
		if err == nil {
			state, err = patch.ApplyIndent(state, "  ")
		}
		return err
	}, `SELECT patch FROM events WHERE stream = ? AND seq > ? AND seq <= ? ORDER BY seq`, v.snapshotStream(), from, seq)
	return state, err
}
