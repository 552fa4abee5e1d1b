//! Loads and validates a Roundtable deployment, and holds the shipped defaults.
