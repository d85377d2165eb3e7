package database

import (
	"database/sql"
	"fmt"
	"strconv"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// format numbers what lds adds to a journal.
const format = 1

// sharedTables are the tables of journal-mcp, in the schema named by %s.
const sharedTables = `
CREATE TABLE IF NOT EXISTS %[1]s.event_log (
	event_id TEXT PRIMARY KEY, stream_id TEXT NOT NULL, event_type TEXT NOT NULL, section_name TEXT,
	payload TEXT NOT NULL, previous_id TEXT, created_at INTEGER NOT NULL) STRICT;
CREATE TABLE IF NOT EXISTS %[1]s.chapter_meta (
	chapter_id TEXT PRIMARY KEY, schema_id TEXT NOT NULL, current_state TEXT NOT NULL,
	opened_at INTEGER NOT NULL, closed_at INTEGER) STRICT;`

const additions = `
CREATE TRIGGER IF NOT EXISTS event_log_no_update BEFORE UPDATE ON event_log
	BEGIN SELECT RAISE(ABORT, 'event_log is append-only'); END;
CREATE TRIGGER IF NOT EXISTS event_log_no_delete BEFORE DELETE ON event_log
	BEGIN SELECT RAISE(ABORT, 'event_log is append-only'); END;
CREATE INDEX IF NOT EXISTS lds_event_stream ON event_log (stream_id);
CREATE INDEX IF NOT EXISTS lds_event_import ON event_log (event_type) WHERE event_type = 'import';
CREATE INDEX IF NOT EXISTS lds_chapter_opened ON chapter_meta (opened_at);
CREATE TABLE lds_setting (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
	PRIMARY KEY (kind, name)) STRICT;`

// prepare begins the transaction, and sees to it that the tables are there.
func (tx *Tx) prepare(write bool) error {
	const pragmas = "PRAGMA busy_timeout = 20; PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL; " +
		"PRAGMA temp_store = MEMORY;"
	begin := "BEGIN"
	if write {
		begin = "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE"
	}
	if err := tx.exec(pragmas + begin); err != nil {
		return err
	}
	var shared bool
	err := tx.conn.QueryRowContext(tx.ctx, `SELECT count(*) FILTER (WHERE name = 'chapter_meta'),
		count(*) FILTER (WHERE name = 'lds_setting')
		FROM sqlite_schema WHERE type = 'table'`).
		Scan(&shared, &tx.extended)
	switch {
	case err != nil:
		return err
	case tx.extended:
		return tx.checkFormat()
	case write:
		if err := tx.exec(fmt.Sprintf(sharedTables, "main") + additions); err != nil {
			return err
		}
		tx.extended = true
		return tx.Set(formatSetting, "version", strconv.Itoa(format))
	case !shared:
		return tx.exec(fmt.Sprintf(sharedTables, "temp"))
	}
	return nil
}

func (tx *Tx) checkFormat() error {
	settings, err := tx.Settings(formatSetting)
	if version, _ := strconv.Atoi(settings["version"]); version > format {
		return sdk.Errorf(store.CodeUnreadable, "%s has format %d, and this program reads up to %d; upgrade it", Name,
			version, format)
	}
	return err
}

// A Kind is a group of settings.
type Kind string

const (
	formatSetting Kind = "format"
	// Schemas holds the YAML of loaded schemas, by key.
	Schemas Kind = "schema"
	// Projections holds the output path of each, or "" once it is detached.
	Projections Kind = "projection"
	// Written holds the hash of what was last rendered to each path.
	Written Kind = "written"
)

// Settings returns the values of one kind, by name.
func (tx *Tx) Settings(kind Kind) (map[string]string, error) {
	values := map[string]string{}
	if !tx.extended {
		return values, nil
	}
	return values, tx.each(func(rows *sql.Rows) error {
		var name, value string
		err := rows.Scan(&name, &value)
		values[name] = value
		return err
	}, "SELECT name, value FROM lds_setting WHERE kind = ?", string(kind))
}

// Set stores a setting.
func (tx *Tx) Set(kind Kind, name, value string) error {
	return tx.exec("INSERT OR REPLACE INTO lds_setting VALUES (?, ?, ?)", string(kind), name, value)
}
