-- How far each webhook has come through the records. The records themselves are its queue.
CREATE TABLE outbox (
    webhook TEXT PRIMARY KEY,
    ledger  TEXT NOT NULL -- JSON
) STRICT;
