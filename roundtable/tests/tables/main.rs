//! How tables and their manager behave, seen from outside: reports go in, queries and incidents come out.
#![allow(clippy::unwrap_used)]

mod budget;
mod decisions;
mod evidence;
mod expectations;
mod kin;
mod labels;
mod life;
mod load;
mod odd_reports;
mod paper;
mod room;
mod search;
mod seating;
mod world;
