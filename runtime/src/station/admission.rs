//! What is let into a station's log.

use roundtable_connectors::read;
use roundtable_ontology::{Observation, Refusal, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::disk::Batch;
use super::leaps::Leaps;
use super::seen::Seen;
use super::timeline::Timeline;
use super::{Charter, Receipt};
use crate::{ServiceError, wall_clock};

/// A batch is read back whole, so it is small: about a tenth of a second of the heaviest feed.
const BATCH_RECORDS: usize = 8192;
/// The most records that may wait for their time: about a gigabyte on disk.
const MAX_BACKLOG: usize = 10_000_000;
/// A record may be dated this far ahead of the machine's clock, since its sender's may be a little fast.
const CLOCK_SKEW: Span = Span::minutes(10);

/// Records as they were handed over.
pub(super) struct Delivery {
    pub(super) observations: Vec<Observation>,
    pub(super) complete_until: Option<Timestamp>,
    /// Those of the whole delivery, if this is a part.
    pub(super) leaps: Option<Leaps>,
    pub(super) cursor: Option<Cursor>,
    pub(super) receipt: Receipt<Taken>,
}

/// What has come of a delivery.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// How many of its records had come before.
    pub(crate) repeats: u64,
    /// Under the data clock, up to when the feed is complete now.
    pub(crate) complete: Option<Timestamp>,
}

/// From where a feed goes on after a delivery.
#[derive(Clone)]
pub(super) struct Cursor {
    pub(super) key: String,
    pub(super) value: String,
}

/// Sorts a delivery into batches, less its repeats and the records from the future. `queued` records are ahead of it.
pub(super) fn admit(
    mut records: Vec<Observation>,
    complete_until: Option<Timestamp>,
    leaps: Option<Leaps>,
    queued: usize,
    seen: &mut Seen,
    timeline: &Timeline,
    charter: &Charter,
) -> Result<Vec<Batch>, ServiceError> {
    let (name, waiting) = (&charter.source.name, timeline.backlog() + queued);
    if !charter.follows_the_wall() && !charter.source.play.is_empty() {
        let reason = format!(
            "`{name}` takes its time from the recording that it plays, so nothing can be pushed to it"
        );
        return Err(Refusal::Conflict(reason).into());
    } else if waiting > 0 && waiting + records.len() > MAX_BACKLOG {
        return Err(ServiceError::Busy(format!("{waiting} records of `{name}` are waiting for their time")));
    }

    read::sort(&mut records);
    // Deletions hold whatever their date, and say nothing of how far the feed has come.
    let mut deletions: Vec<_> = records.extract_if(.., |it| it.is_deletion()).collect();
    deletions.retain(|deletion| seen.is_new(deletion));
    let deletions = deletions.chunks(BATCH_RECORDS).map(|part| Batch {
        id: 0,
        at: timeline.ledger.now,
        complete: Timestamp::MIN,
        strays: 0,
        records: part.to_vec(),
    });
    let promised = complete_until.filter(|_| !charter.follows_the_wall()).unwrap_or(Timestamp::MIN);
    let present = wall_clock() + CLOCK_SKEW;
    let sound = match charter.follows_the_wall() {
        true => records.partition_point(|record| record.time() <= present),
        false => {
            let leaps = leaps.unwrap_or_else(|| Leaps::of(&records));
            let unlikely = leaps.first_unlikely(timeline.ledger.complete.max(promised), present);
            records.partition_point(|record| unlikely.is_none_or(|from| record.time() < from))
        }
    };
    let mut early = records.split_off(sound);
    early.retain(|record| seen.is_new_stray(record));
    let strays = early.len();
    if let Some(first) = early.first().map(Observation::time) {
        tracing::warn!(count = strays, %first, "records from the future are set aside; check the feed's clock and time zone");
    }
    records.retain(|record| seen.is_new(record));
    if records.is_empty() && strays == 0 && promised == Timestamp::MIN {
        return Ok(deletions.collect());
    }

    let complete = records.last().map_or(promised, |newest| newest.time().max(promised));
    let batch = |records| Batch { id: 0, at: timeline.ledger.now, complete, strays: 0, records };
    let mut records = records.into_iter();
    let mut next_part = || records.by_ref().take(BATCH_RECORDS).collect::<Vec<_>>();
    let first = Batch { strays: strays as u64, ..batch(next_part()) };
    let rest = std::iter::repeat_with(next_part).take_while(|part| !part.is_empty()).map(batch);
    Ok(deletions.chain([first]).chain(rest).collect())
}
