//! The planner: all that is decided about a program before its first event.
//!
//! | Module | Decides |
//! |---|---|
//! | `dependencies`, `schedule` | The stages, and who hears of which event |
//! | `sharing`, `filters` | Which rules share a matcher, and which conditions are worked out once for all |
//! | `task`, `steps` | What one matcher does, and whether it may wait for its rarest event |
//! | `automaton`, `progress` | What one pattern allows and forbids |
//! | `condition`, `screen` | When each condition is checked, and how to tell cheaply that it fails |
//! | `explain` | Nothing: it says all this in words |

mod automaton;
mod condition;
mod dependencies;
mod explain;
mod filters;
mod progress;
mod schedule;
mod screen;
mod sharing;
mod steps;
mod task;

pub(super) use self::automaton::{Automaton, Negation};
pub(super) use self::condition::{Check, Moment};
pub(super) use self::filters::{FilterId, Filters};
pub(super) use self::progress::progress;
pub(super) use self::schedule::Listeners;
pub(crate) use self::schedule::{Effort, Schedule};
pub(super) use self::screen::Odds;
pub(super) use self::steps::{Branch, StepId, Steps};
pub(super) use self::task::{Task, TaskId};

/// The set of one variable, or of one step.
pub(super) fn bit(member: u8) -> u32 {
    1 << member
}

/// The members of a set of variables or steps, lowest first.
pub(super) fn each(mut set: u32) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(member)
    })
}
