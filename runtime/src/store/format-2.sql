-- The agents' answers, which are nearly all inputs, packed. A line of `inputs` says how many come at that point.
ALTER TABLE journal ADD COLUMN answers BLOB NOT NULL DEFAULT x'';

-- A large snapshot is written bit by bit between commits. Its last part goes into `snapshot`, and makes it count.
CREATE TABLE snapshot_parts (
    number  INTEGER PRIMARY KEY,
    through INTEGER NOT NULL,
    bytes   BLOB NOT NULL
) STRICT;
