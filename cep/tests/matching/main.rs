//! The engine against the manual: by example, and against a brute-force matcher on random patterns.
#![allow(clippy::unwrap_used)]

mod brute_force;
mod examples;
mod limits;
mod parallel;
mod planner;
mod properties;
mod random;
mod saved;
