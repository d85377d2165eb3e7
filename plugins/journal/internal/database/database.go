// Package database keeps a project's journal in SQLite, in the tables that
// journal-mcp uses. A connection lasts for one transaction, so a file that was
// replaced or moved is judged afresh on every call.
//
// The first write adds three indexes and the table lds_setting, which holds loaded schemas,
// the projection's path and a format number. Until then, reads of a journal-mcp file scan it.
// Reading a chapter that journal-mcp imported parses all that it imported.
//
// A database is refused if it leads outside the root or has a second hard link, or if its
// -wal, -shm or -journal file is a link. session_doctor reports that under
// journal-db-writable, and a .journal.db.lock over an hour old under stale-lock.
package database

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/store"
)

// A Tx is one transaction on a journal. It is not safe for concurrent use.
type Tx struct {
	ctx  context.Context
	conn *sql.Conn
	// extended says that lds's own table is there.
	extended bool
	imports  map[string][]Event
	lastID   ulid.ULID
}

// View calls fn on the journal of the session's root, which it cannot change.
// A journal that does not exist is an empty one.
func View(ctx context.Context, s *sdk.Session, fn func(*Tx) error) error {
	f, err := locate(ctx, s, files.Read)
	if err != nil {
		return err
	}
	return f.transact(ctx, false, fn)
}

// Update is View for a change, which is kept only if fn succeeds. Where there
// is no journal yet, fn is first tried on an empty one in memory, so that a
// refused call creates nothing. It must therefore be safe to call twice.
func Update(ctx context.Context, s *sdk.Session, fn func(*Tx) error) error {
	f, err := locate(ctx, s, files.Write)
	if err != nil {
		return err
	}
	if !f.exists {
		if err := f.transact(ctx, true, fn); err != nil {
			return err
		}
		if err := f.create(); err != nil {
			return err
		}
		f.exists = true
	}
	return f.transact(ctx, true, fn)
}

func (f file) transact(ctx context.Context, write bool, fn func(*Tx) error) error {
	for {
		tx, done, err := f.begin(ctx, write)
		if err == nil {
			if err = fn(tx); err == nil && write {
				err = tx.exec("COMMIT")
			}
			done()
			return f.explain(ctx, err)
		}
		if resultCode(err) != sqlite3.SQLITE_BUSY || ctx.Err() != nil {
			return f.explain(ctx, err)
		}
		// SQLite's own waiting cannot be cancelled, and is skipped where it could deadlock.
		time.Sleep(2 * time.Millisecond)
	}
}

// begin starts a transaction that holds its locks. done rolls back what was not committed.
func (f file) begin(ctx context.Context, write bool) (_ *Tx, done func(), err error) {
	source := ":memory:"
	if f.exists {
		source = (&url.URL{Scheme: "file", Path: f.Abs(), RawQuery: "mode=rw"}).String()
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, nil, err
	}
	tx := &Tx{ctx: ctx}
	release := func() {
		if tx.conn != nil {
			_ = tx.conn.Close()
		}
		_ = db.Close()
	}
	if tx.conn, err = db.Conn(ctx); err == nil && f.exists {
		err = f.confirm(tx)
	}
	if err == nil {
		err = tx.prepare(write)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return tx, release, nil
}

// confirm checks, before any write, that SQLite opened the file that was
// judged. It resolves links in the database's path, and follows none to the
// files beside it.
func (f file) confirm(tx *Tx) error {
	var opened string
	if err := tx.conn.QueryRowContext(tx.ctx, "PRAGMA database_list").Scan(new(int), new(string), &opened); err != nil {
		return err
	}
	if opened != f.Abs() {
		return sdk.Errorf(sdk.CodePathNotAllowed, "%s was replaced with a link while it was being opened; try again", f)
	}
	return nil
}

func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func (f file) explain(ctx context.Context, err error) error {
	if _, worded := errors.AsType[*sdk.Error](err); worded || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return sdk.Errorf(sdk.AsError(ctx.Err()).Code, "gave up on %s, which another program may have locked: %w", f,
			ctx.Err())
	}
	switch resultCode(err) {
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_CANTOPEN:
		return sdk.Errorf(sdk.CodePermissionDenied, "%s: %w; it and its folder must be writable", f, err)
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY:
		return sdk.Errorf(sdk.CodeIO, "%s: %w", f, err)
	}
	return sdk.Errorf(store.CodeUnreadable, "%s is damaged or no journal (%s); fix it or move it away", f,
		strings.TrimSpace(err.Error()))
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.conn.ExecContext(tx.ctx, query, args...)
	return err
}

// each calls scan for every row of a query.
func (tx *Tx) each(scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.conn.QueryContext(tx.ctx, query, args...)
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
