-- Two snapshots that have no files, and history as outline-mcp 0.11 writes it.
PRAGMA journal_mode = WAL;
CREATE TABLE events (stream TEXT NOT NULL, seq INTEGER NOT NULL, kind TEXT NOT NULL, patch TEXT NOT NULL, meta TEXT NOT NULL,
  at_ms INTEGER NOT NULL, PRIMARY KEY (stream, seq));
CREATE TABLE labels (stream TEXT NOT NULL, name TEXT NOT NULL, at_seq INTEGER NOT NULL, PRIMARY KEY (stream, name));
CREATE TABLE cache (stream TEXT NOT NULL, at_seq INTEGER NOT NULL, state TEXT NOT NULL, PRIMARY KEY (stream, at_seq));
INSERT INTO events VALUES
  ('garden::snapshots', 1, 'book_snapshot', '[{"op":"replace","path":"","value":{"id":"0b0b0b0b-0000-4000-8000-000000000000","title":"Garden","max_depth":3,"nodes":{"cccc0000-0000-4000-8000-000000000000":{"id":"cccc0000-0000-4000-8000-000000000000","parent":null,"children":[],"title":"Heap","body":null,"node_type":"Content","placeholder":null}},"root_nodes":["cccc0000-0000-4000-8000-000000000000"]}}]', '{"label":"start"}', 1000),
  ('garden::snapshots', 2, 'book_snapshot', '[{"op":"replace","path":"/nodes/cccc0000-0000-4000-8000-000000000000/title","value":"Pile"}]', '{"label":null}', 2000),
  ('garden', 1, 'node_updated', '[]', '{"node_id":"cccc0000-0000-4000-8000-000000000000","before":"{\"id\":\"cccc0000-0000-4000-8000-000000000000\",\"parent\":null,\"children\":[],\"title\":\"Pile\",\"body\":null,\"node_type\":\"Content\",\"placeholder\":null}","after":"{\"id\":\"cccc0000-0000-4000-8000-000000000000\",\"parent\":null,\"children\":[],\"title\":\"Compost\",\"body\":null,\"node_type\":\"Content\",\"placeholder\":null}"}', 2500);
