-- Times are Unix milliseconds.

-- Single values: the key that signs citizens' links, and the last record that retention has deleted.
CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT;

-- All that entered the core, one row for each commit.
CREATE TABLE journal (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    written_at INTEGER NOT NULL,
    announced  BLOB NOT NULL, -- SHA-256 of the records that came of it
    inputs     BLOB NOT NULL  -- JSON lines, gzipped
) STRICT;

-- The core's state after one row of the journal.
CREATE TABLE snapshot (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    through INTEGER NOT NULL,
    state   BLOB NOT NULL
) STRICT;

-- The incidents, alarms and all else that the core has announced, and each of their revisions.
CREATE TABLE subjects (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    last    INTEGER NOT NULL, -- the number of its latest record
    over_at INTEGER,          -- since when it is over
    UNIQUE (kind, name)
) STRICT;
CREATE INDEX subjects_by_kind ON subjects (kind, id);

CREATE TABLE records (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    status  TEXT NOT NULL,
    label   TEXT,
    since   INTEGER,
    until   INTEGER,
    west    REAL,
    south   REAL,
    east    REAL, -- beyond 180 if it crosses the antimeridian
    north   REAL,
    body    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX records_by_subject ON records (subject, at, number);

-- What must be remembered of each agent, as JSON.
CREATE TABLE roster (
    name  TEXT PRIMARY KEY,
    entry TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    at      INTEGER NOT NULL,
    who     TEXT NOT NULL,
    what    TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX audit_by_subject ON audit (subject);

-- Texts that run in place of the deployment's files of rules.
CREATE TABLE rule_edits (
    file     TEXT PRIMARY KEY,
    text     TEXT NOT NULL,
    original TEXT NOT NULL, -- the file as it was when it was edited
    who      TEXT NOT NULL,
    at       INTEGER NOT NULL
) STRICT;
