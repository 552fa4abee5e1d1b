//! What Roundtable writes for the outside.
