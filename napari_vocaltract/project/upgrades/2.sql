-- From format version 1 to 2. A column is added to its table and to that table's history.
ALTER TABLE session ADD COLUMN coil_distances TEXT;
ALTER TABLE other_session ADD COLUMN coil_distances TEXT;
ALTER TABLE recording ADD COLUMN audio_offset REAL NOT NULL DEFAULT 0;
ALTER TABLE other_recording ADD COLUMN audio_offset REAL DEFAULT 0;
ALTER TABLE edit ADD COLUMN replaced INTEGER NOT NULL DEFAULT 0;
CREATE INDEX edits_that_replaced ON edit (replaced) WHERE replaced > 0;
CREATE INDEX tracings_not_traced ON tracing (view, tracing_set) WHERE state != 'traced';
