//! Simulated cities with known incidents, and scoring against them.
