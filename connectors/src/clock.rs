//! The one place where the machine's clock is read.

use std::time::{SystemTime, UNIX_EPOCH};

use roundtable_ontology::Timestamp;

/// The time by the machine's clock.
pub fn wall_clock() -> Timestamp {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Timestamp::from_millis(i64::try_from(elapsed.as_millis()).unwrap_or(i64::MAX))
}
