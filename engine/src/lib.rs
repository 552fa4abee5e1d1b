//! Roundtable's fusion core as one deterministic machine.
