//! The intervals in which vehicles and posts are counted, one at a time.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agent::LATE;

/// Live records trail each other by up to a minute or two. One that has missed its slot by less than this counts
/// in the next, which is nearer the truth than not counting it.
const GRACE: Span = Span::minutes(5);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Slots {
    /// The end of the slot being filled, if any is.
    pub(crate) end: Option<Timestamp>,
    /// The last deadline that was worked out.
    pub(crate) worked: Timestamp,
}

impl Default for Slots {
    fn default() -> Self {
        Self { end: None, worked: Timestamp::MIN }
    }
}

impl Slots {
    /// Opens a slot for a record of this time, unless one is open or the record is too late. That is judged by
    /// the slots and not by the agent's time, so that an agent can still be taught what happened last week.
    pub(crate) fn admit(&mut self, time: Timestamp, length: Span) -> Result<(), &'static str> {
        if time < self.end.map_or(self.worked, |end| end - length) - GRACE {
            return Err(LATE);
        }
        self.end.get_or_insert(time.max(self.worked).floor(length) + length);
        Ok(())
    }

    /// Goes on with slots of this length, which may be a new one.
    pub(crate) fn resume(&mut self, length: Span) {
        self.end = self.end.map(|end| end.ceil(length));
    }
}
