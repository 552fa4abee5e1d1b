//! Fits a deployment's signatures, priors, source reliability and rule confidence to what is known to have happened.
//!
//! A [`Study`] cuts the known time in two. From the earlier part it draws examples, fits one topic after another, and
//! keeps a topic's new values only if they help there. The later part is only scored. The result is a [`Proposal`],
//! which changes nothing until it is [accepted](accept).
//!
//! The fitting itself, in `fit`, has no file or clock: examples go in, and estimates come out.

mod accepting;
mod bench;
mod error;
mod estimate;
mod examples;
mod fit;
mod history;
mod known;
mod proposal;
mod report;
mod score;
mod settings;
mod study;

pub use accepting::{Applied, accept, revert};
pub use error::LearnError;
pub use proposal::Proposal;
pub use study::{HoldOut, Study, Teacher};
