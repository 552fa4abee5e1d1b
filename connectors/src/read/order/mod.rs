//! From files in any order to one stream in time order.
//!
//! Files that are roughly in order are [`merge`]d as they are read, and one [`reorder`] buffer behind the
//! merge mends what is left. The others go through a [`sort`] on disk. A [`probe`] of each file's start tells
//! which is which, and the [`schedule`] puts these parts together.

mod merge;
pub(super) mod probe;
pub(super) mod reorder;
pub(super) mod schedule;
mod sort;
mod spill;

use std::cmp::Ordering;
use std::collections::VecDeque;

use roundtable_ontology::{Observation, Point};

use super::ReadError;

/// Observations, one at a time. Nothing is to be asked of it after an error.
pub(super) trait Stream: Send {
    fn next(&mut self) -> Result<Option<Observation>, ReadError>;

    /// Appends the next few, and none only if it has ended. That saves handing each through all layers.
    fn pour(&mut self, into: &mut VecDeque<Observation>) -> Result<(), ReadError> {
        into.extend(self.next()?);
        Ok(())
    }
}

impl Stream for std::vec::IntoIter<Observation> {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        Ok(Iterator::next(self))
    }
}

/// By time and then by all the rest, so that the order of rows in a file never shows in the stream.
fn compare(a: &Observation, b: &Observation) -> Ordering {
    // Bits are as good as values for an order that only has to be total and always the same.
    let bits = |number: Option<f64>| number.map(f64::to_bits);
    let place = |point: Point| (point.lat().to_bits(), point.lon().to_bits());

    a.time().cmp(&b.time()).then_with(|| match (a, b) {
        (Observation::Reading(a), Observation::Reading(b)) => {
            a.sensor.cmp(&b.sensor).then_with(|| a.value.total_cmp(&b.value))
        }
        (Observation::Position(a), Observation::Position(b)) => a.vehicle.cmp(&b.vehicle).then_with(|| {
            let [a, b] =
                [a, b].map(|it| (place(it.point), &it.line, bits(it.delay_s), bits(it.speed_mps), &it.trip));
            a.cmp(&b)
        }),
        (Observation::Post(a), Observation::Post(b)) => {
            let [a, b] = [a, b].map(|it| {
                (&it.id, &it.author, &it.text, it.point.map(place), it.radius.0.to_bits(), it.hearsay)
            });
            a.cmp(&b)
        }
        (Observation::Delay(a), Observation::Delay(b)) => {
            let [a, b] = [a, b].map(|it| (&it.trip, &it.vehicle, &it.line, it.delay_s.to_bits()));
            a.cmp(&b)
        }
        // A delay comes first, so that a position of the same time finds it.
        (Observation::Delay(_), _) => Ordering::Less,
        (_, Observation::Delay(_)) => Ordering::Greater,
        // These are rare, and so may be slow.
        _ => postcard::to_stdvec(a).ok().cmp(&postcard::to_stdvec(b).ok()),
    })
}

/// Puts observations into the order of a recording: by time, and then by content. That takes linear time when the
/// times are already in order.
pub fn sort_in_memory(observations: &mut [Observation]) {
    observations.sort_unstable_by_key(Observation::time);
    for tied in observations.chunk_by_mut(|a, b| a.time() == b.time()) {
        tied.sort_unstable_by(compare);
    }
}

/// About how much memory the observation takes. Buffers are bounded by this, as a post may be of any size.
fn weight(observation: &Observation) -> usize {
    size_of::<Observation>()
        + match observation {
            Observation::Reading(reading) => reading.sensor.len(),
            Observation::Position(position) => position.vehicle.len(),
            Observation::Post(post) => post.id.len() + post.author.len() + post.text.len(),
            other => postcard::experimental::serialized_size(other).unwrap_or_default(),
        }
}
