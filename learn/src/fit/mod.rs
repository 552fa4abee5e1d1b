//! From examples to estimates.
//!
//! Every estimate is shrunk towards the value that the deployment has, which counts as a few examples itself, and is
//! only made if the examples clearly differ from that value.

mod effects;
pub(crate) mod priors;
mod ranges;
pub(crate) mod reliability;
pub(crate) mod rules;
mod scatter;
pub(crate) mod signatures;
