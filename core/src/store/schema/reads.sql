-- The last good read of each map. `map` comes last so that listing summaries never loads it.
CREATE TABLE reads (
  folder TEXT NOT NULL,
  tracker TEXT NOT NULL,
  id TEXT NOT NULL,
  position INTEGER NOT NULL,
  summary TEXT NOT NULL,
  read_at INTEGER NOT NULL,
  -- NULL for a map that was listed and not read.
  map TEXT,
  PRIMARY KEY (folder, tracker, id)
) STRICT;
