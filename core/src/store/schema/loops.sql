-- A definition with its skills and executors, shared by every run that pinned it.
CREATE TABLE loop_definitions (
  hash TEXT PRIMARY KEY,
  pinned TEXT NOT NULL
) STRICT;

-- Everything from `status` on is derived from the journal, and committed with each entry.
CREATE TABLE loop_runs (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  folder TEXT NOT NULL,
  loop TEXT NOT NULL,
  hash TEXT NOT NULL REFERENCES loop_definitions,
  title TEXT NOT NULL,
  has_subject INTEGER NOT NULL,
  has_worktree INTEGER NOT NULL,
  created INTEGER NOT NULL,
  status TEXT NOT NULL DEFAULT 'running',
  cause TEXT,
  millis INTEGER NOT NULL DEFAULT 0,
  passes INTEGER NOT NULL DEFAULT 1,
  input INTEGER NOT NULL DEFAULT 0,
  cached INTEGER NOT NULL DEFAULT 0,
  output INTEGER NOT NULL DEFAULT 0,
  clean INTEGER NOT NULL DEFAULT 0,
  strays INTEGER NOT NULL DEFAULT 0,
  settled TEXT
) STRICT;
CREATE INDEX loop_runs_by_folder ON loop_runs (folder);
CREATE INDEX loop_runs_unsettled ON loop_runs (number) WHERE has_subject AND settled IS NULL;

-- Entry -1 is the run's header.
CREATE TABLE loop_journal (
  run INTEGER NOT NULL REFERENCES loop_runs ON DELETE CASCADE,
  entry INTEGER NOT NULL,
  body TEXT NOT NULL,
  transcript TEXT,
  PRIMARY KEY (run, entry)
) STRICT;
CREATE TRIGGER loop_journal_is_append_only BEFORE UPDATE ON loop_journal
BEGIN
  SELECT RAISE(ABORT, 'the journal is append-only');
END;

-- Derived: a small row for each finished attempt, for statistics.
CREATE TABLE loop_attempts (
  run INTEGER NOT NULL REFERENCES loop_runs ON DELETE CASCADE,
  entry INTEGER NOT NULL,
  step TEXT NOT NULL,
  executor TEXT NOT NULL,
  passed INTEGER NOT NULL,
  millis INTEGER NOT NULL,
  input INTEGER NOT NULL,
  cached INTEGER NOT NULL,
  output INTEGER NOT NULL,
  PRIMARY KEY (run, entry)
) STRICT, WITHOUT ROWID;

-- The files as they were when the step in flight started.
CREATE TABLE loop_snapshots (
  run INTEGER PRIMARY KEY REFERENCES loop_runs ON DELETE CASCADE,
  body TEXT NOT NULL
) STRICT;

-- Each run that wrote outside its scope. It outlives the run, so that pruning clears no record.
CREATE TABLE loop_violations (
  folder TEXT NOT NULL,
  hash TEXT NOT NULL,
  run TEXT NOT NULL,
  PRIMARY KEY (folder, hash, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE loop_trust (
  folder TEXT NOT NULL,
  loop TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (folder, loop)
) STRICT, WITHOUT ROWID;

-- Each version of a subject that has had a run. It outlives the run, so that none is taken twice.
CREATE TABLE loop_subjects (
  version TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE loop_rules (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  folder TEXT NOT NULL,
  text TEXT NOT NULL,
  loop TEXT NOT NULL,
  run TEXT NOT NULL,
  evidence TEXT NOT NULL,
  created INTEGER NOT NULL,
  UNIQUE (folder, text)
) STRICT;
