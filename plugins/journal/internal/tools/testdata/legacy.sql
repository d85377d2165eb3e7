-- A journal as journal-mcp leaves one: an old schema key, ids out of order
-- within a millisecond, an import, and stray open events from refused calls.
PRAGMA journal_mode = WAL;
CREATE TABLE event_log (event_id TEXT PRIMARY KEY, stream_id TEXT NOT NULL, event_type TEXT NOT NULL, section_name TEXT,
  payload TEXT NOT NULL, previous_id TEXT, created_at INTEGER NOT NULL) STRICT;
CREATE TABLE chapter_meta (chapter_id TEXT PRIMARY KEY, schema_id TEXT NOT NULL, current_state TEXT NOT NULL,
  opened_at INTEGER NOT NULL, closed_at INTEGER) STRICT;
CREATE TRIGGER event_log_no_update BEFORE UPDATE ON event_log BEGIN SELECT RAISE(ABORT, 'no'); END;
CREATE TRIGGER event_log_no_delete BEFORE DELETE ON event_log BEGIN SELECT RAISE(ABORT, 'no'); END;
INSERT INTO chapter_meta VALUES
  ('spring', 'journal-mcp-canonical-v1', 'closed', 1000, 1000),
  ('summer', 'journal-mcp-canonical-v1', 'closed', 1000, 1000),
  ('lost', 'forgotten-v1', 'closed', 1500, 1600),
  ('autumn', 'ytk-canonical-v1', 'appending', 2000, NULL);
INSERT INTO event_log VALUES
  ('01JA0000000000000000000001', '01JA000000000000000000000Z', 'import', NULL,
   '{"source_path":"j.md","source_hash":"0123456789abcdef","migration_epoch_ms":1000,"chapters":[
     {"chapter_id":"spring","chapter_name":"Spring","schema_id":"journal-mcp-canonical-v1","sections":[{"section_name":"Decided","body":"Sow peas\nearly"}]},
     {"chapter_id":"summer","chapter_name":"Summer","schema_id":"journal-mcp-canonical-v1","sections":[{"section_name":"Weather","body":"dry peas"}]}]}', NULL, 1000),
  ('01JA0000000000000000000002', 'lost', 'open', NULL, '{"initial_state":"open"}', NULL, 1500),
  ('01JA0000000000000000000003', 'lost', 'section_append', 'Odd', '{"body":"kept"}', NULL, 1550),
  ('01JA0000000000000000000004', 'lost', 'close', NULL, '{}', NULL, 1600),
  ('01JA0000000000000000000005', 'autumn', 'open', NULL, '{"initial_state":"open"}', NULL, 2000),
  ('01JA0000000000000000000009', 'autumn', 'section_append', 'Progress', '{"body":"first"}', NULL, 2001),
  ('01JA0000000000000000000007', 'autumn', 'section_append', 'Progress', '{"body":"second"}', NULL, 2001),
  ('01JA000000000000000000000A', 'autumn', 'open', NULL, '{"initial_state":"open"}', NULL, 2500),
  ('7ZZZZZZZZZ00000000000000ZZ', 'summer', 'open', NULL, '{"initial_state":"open"}', NULL, 3000);
