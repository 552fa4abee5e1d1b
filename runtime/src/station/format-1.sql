-- A station's file. Times are milliseconds since 1970.

-- One row.
CREATE TABLE station (
    -- Names the numbering of the spool.
    stream TEXT NOT NULL,
    -- Keys the pseudonyms of small sites.
    key BLOB NOT NULL,
    -- The number of the last anomaly, and how many were dropped unsent.
    last_seq INTEGER NOT NULL DEFAULT 0,
    shed INTEGER NOT NULL DEFAULT 0,
    -- The limits on disclosure under which the spool was filled.
    min_area_m REAL NOT NULL DEFAULT 0,
    min_count INTEGER NOT NULL DEFAULT 0,
    -- Every anomaly up to this batch and this time has been spooled.
    raised_batch INTEGER NOT NULL DEFAULT 0,
    raised_until INTEGER,
    -- How far the snapshot had come, as JSON.
    ledger TEXT
) STRICT;

-- Raw records until a snapshot has covered them, and recent deletions of posts.
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The station's time when they came.
    at INTEGER NOT NULL,
    -- Up to when the feed was complete then.
    complete INTEGER NOT NULL,
    -- How many records of their delivery were refused for their date.
    strays INTEGER NOT NULL,
    newest INTEGER NOT NULL,
    -- Observations in time order, in postcard's encoding.
    records BLOB NOT NULL
) STRICT;

-- The agent's snapshot, in parts, since SQLite limits a value to a gigabyte.
CREATE TABLE snapshot (part INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- Anomalies that the service has not acknowledged, as RTData.
CREATE TABLE spool (seq INTEGER PRIMARY KEY, report TEXT NOT NULL) STRICT;

-- The fingerprints of recent records, eight bytes each, by which repeats are known.
CREATE TABLE seen (generation INTEGER NOT NULL, fingerprints BLOB NOT NULL) STRICT;
CREATE INDEX seen_by_generation ON seen (generation);

-- From where each feed goes on, in its own terms.
CREATE TABLE cursors (key TEXT NOT NULL UNIQUE, value TEXT NOT NULL) STRICT;

-- Sensors whose positions a feed has told, as GeoJSON geometries.
CREATE TABLE sensors (name TEXT PRIMARY KEY, area TEXT NOT NULL) STRICT;
