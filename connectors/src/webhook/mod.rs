//! Calls to other systems: signed messages after the Standard Webhooks specification, and plain pings.
//!
//! This module says what one message is and makes one attempt at it. Order, retries and memory are the outbox's.

mod courier;
mod payload;
mod selection;
mod signing;

pub use courier::{Address, BadAddress, Courier, Failure};
pub use payload::Payload;
pub use selection::{Selection, Topic};
pub use signing::{BadKey, SigningKey};
