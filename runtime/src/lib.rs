//! Drives Roundtable's agents and core.
