CREATE TABLE folders (
    path TEXT PRIMARY KEY,
    added_at INTEGER NOT NULL,
    -- The id of the map that was last on screen.
    last_map TEXT
) STRICT;

CREATE TABLE settings (
    -- A folder's path, or empty for the whole app.
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    -- JSON.
    value TEXT NOT NULL,
    PRIMARY KEY (scope, key)
) STRICT;

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL,
    -- The file or URL of the ticket that it works, if it works one.
    ticket TEXT,
    started_at INTEGER NOT NULL,
    -- Set until its program exits or the person ends it, so a quit or a crash leaves it set.
    unfinished INTEGER NOT NULL,
    -- JSON: all that is needed to resume it.
    record TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_ticket ON sessions (folder, ticket, started_at);
CREATE INDEX unfinished_sessions ON sessions (started_at) WHERE unfinished;
