
-- What the person allows one session or run. No row means that nothing was ever changed.
CREATE TABLE tool_control (
    owner   TEXT PRIMARY KEY,
    control TEXT NOT NULL -- JSON
) STRICT, WITHOUT ROWID;

-- A plan or a command.
CREATE TABLE tool_operations (
    id      INTEGER PRIMARY KEY,
    handle  TEXT NOT NULL UNIQUE,
    owner   TEXT NOT NULL,
    role    TEXT NOT NULL,
    folder  TEXT NOT NULL,
    server  TEXT NOT NULL, -- the process that last worked on it
    started INTEGER NOT NULL, -- milliseconds since 1970
    work    TEXT NOT NULL, -- JSON
    state   TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX tool_operations_by_owner ON tool_operations (owner, id);

-- One executed node of a plan.
CREATE TABLE tool_children (
    operation INTEGER NOT NULL REFERENCES tool_operations ON DELETE CASCADE,
    position  INTEGER NOT NULL,
    handle    TEXT NOT NULL UNIQUE,
    node      TEXT NOT NULL,
    tool      TEXT NOT NULL,
    arguments TEXT NOT NULL,
    failed    INTEGER NOT NULL,
    sha256    TEXT NOT NULL,
    output    TEXT NOT NULL,
    PRIMARY KEY (operation, position)
) STRICT;

-- What a command printed, in the pieces in which it was saved.
CREATE TABLE tool_output (
    operation INTEGER NOT NULL REFERENCES tool_operations ON DELETE CASCADE,
    offset    INTEGER NOT NULL,
    text      TEXT NOT NULL,
    PRIMARY KEY (operation, offset)
) STRICT;

-- What was written to a command.
CREATE TABLE tool_input (
    operation INTEGER NOT NULL REFERENCES tool_operations ON DELETE CASCADE,
    text      TEXT NOT NULL
) STRICT;
CREATE INDEX tool_input_by_operation ON tool_input (operation);
