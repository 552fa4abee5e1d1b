//! Which variables may take the next event.
//!
//! There is no table of states. A partial match is in the state of how many events each variable has, and the
//! pattern's tree says what may follow. So `and` and `or` multiply nothing, however they nest.

use super::bit;
use crate::plan::{Pattern, Shape, Vars};

/// How far a partial match has come.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Progress {
    /// The variables that have an event.
    pub(in crate::engine) bound: Vars,
    /// Those that may take the next.
    pub(in crate::engine) open: Vars,
    pub(in crate::engine) complete: bool,
}

/// The progress of a partial match whose variables have so many events each.
pub(in crate::engine) fn progress(pattern: &Pattern, counts: &[u32]) -> Progress {
    progress_in(&pattern.shape, pattern, counts)
}

fn progress_in(shape: &Shape, pattern: &Pattern, counts: &[u32]) -> Progress {
    const NOTHING: Progress = Progress { bound: 0, open: 0, complete: true };
    let fold = |parts: &[Shape], start, join: fn(Progress, Progress) -> Progress| {
        parts.iter().map(|part| progress_in(part, pattern, counts)).fold(start, join)
    };
    match shape {
        Shape::Not(_) => NOTHING,
        &Shape::Events(var) => {
            let (variable, count) = (&pattern.variables[usize::from(var)], counts[usize::from(var)]);
            let only_if = |condition: bool| if condition { bit(var) } else { 0 };
            Progress {
                bound: only_if(count > 0),
                open: only_if(count < variable.max),
                complete: count >= variable.min,
            }
        }
        Shape::And(parts) => fold(parts, NOTHING, |a, b| Progress {
            bound: a.bound | b.bound,
            open: a.open | b.open,
            complete: a.complete && b.complete,
        }),
        // Once a part has begun, those before it are closed. Until then it is open only if they are complete.
        Shape::Seq(parts) => fold(parts, NOTHING, |before, part| Progress {
            bound: before.bound | part.bound,
            open: match (part.bound, before.complete) {
                (0, true) => before.open | part.open,
                (0, false) => before.open,
                _ => part.open,
            },
            complete: before.complete && part.complete,
        }),
        Shape::Or(parts) => {
            fold(parts, Progress { complete: false, ..NOTHING }, |a, b| match (a.bound, b.bound) {
                (0, 0) => Progress { bound: 0, open: a.open | b.open, complete: a.complete || b.complete },
                (0, _) => b,
                _ => a,
            })
        }
    }
}
