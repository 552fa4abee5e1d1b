//! Complex event processing with uncertainty, contexts and retractions. `docs/rules.md` defines the language.
//!
//! A [`Program`] is compiled once. An [`Engine`] runs it: events and watermarks go in, [`Output`]s are polled.
//! The engine has no clock, file or socket, and its whole state can be taken as a [`Snapshot`].
//!
//! ```
//! use roundtable_cep::{Engine, Options, Output, Program, Source};
//! use roundtable_ontology::LabelTree;
//!
//! let text = "
//!     event Reading { level: real }
//!     rule Rising {
//!       match seq(Reading a, Reading b) within 10min
//!       where b.level > a.level
//!       emit Rise(by: b.level - a.level)
//!     }";
//! let program = Program::compile(&[Source::new("river.rules", text)], &LabelTree::default(), Vec::new())?;
//! let mut engine = Engine::new(program.clone(), Options::default());
//! for (time, level) in [("2025-03-01T12:00:00Z", 1.0), ("2025-03-01T12:05:00Z", 1.8)] {
//!     engine.push(program.event("Reading", time.parse()?).with("level", level).build()?);
//! }
//! engine.finish();
//! assert!(matches!(engine.poll(), Some(Output::Derived(rise)) if rise.rule == "Rising"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cases;
mod check;
mod engine;
mod event;
mod json;
mod outline;
mod output;
mod parallel;
mod plan;
mod program;
mod spelling;
mod syntax;
mod value;

pub use cases::{Failure, TestResult};
pub use engine::{Engine, Options, Snapshot, SnapshotError, Tally};
pub use event::{Event, EventBuilder, IllTyped};
pub use json::Input;
pub use outline::{ContextOutline, Outline, RuleOutline};
pub use output::{ContextChange, Derived, Output, Overflow, Revision, TimedOut};
pub use parallel::{ParallelEngine, Threads};
pub use program::{Program, Source};
pub use syntax::{Errors, Fault};
pub use value::{Uncertain, Value, Zone};
