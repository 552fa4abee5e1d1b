//! Where in a JSON document the records are.

use std::collections::VecDeque;

use serde_json::Value;

use super::is_tuple;
use super::members::Members;
use crate::read::error::{Cause, quote};
use crate::read::field::{Field, Fields, Heading};
use crate::read::hints::remedy;

/// A list's first few items show what all are like.
const ITEMS_SEEN: usize = 8;
/// Records lie within a few steps of the top; the search goes through at most so many objects.
const OBJECTS_SEEN: usize = 512;
/// Longer than the name of any member that holds records.
pub(super) const MAX_STEP_BYTES: usize = 256;

pub(super) struct Route {
    /// The members that lead to the records. Lists on the way are gone through.
    pub(super) steps: Vec<String>,
    /// How many of the steps are through a mere envelope. The objects after those give fields to their records,
    /// as a station gives its name to its measurements.
    pub(super) envelope: usize,
}

/// An object that may be a record.
#[derive(Clone, Default)]
struct Stop<'a> {
    steps: Vec<&'a str>,
    /// The fields of each object on the way, and last its own.
    fields: Vec<Fields>,
    listed: bool,
}

/// Whether a step goes to the member `key`. The step `*` goes to all.
pub(super) fn leads(step: &str, key: &str) -> bool {
    step == "*" || step == key || Heading::new(step) == Heading::new(key)
}

impl Route {
    /// The route to the outermost objects in `sample` that have all needed fields.
    pub(super) fn find(sample: &[Value], given: Option<&str>, members: &mut Members) -> Result<Self, Cause> {
        let (stops, empty_list) = survey(sample, members);
        let mut complete = stops.iter().filter_map(|stop| Some((stop, stop.envelope(members)?)));
        if let Some(given) = given {
            let steps: Vec<_> = given.split(['.', '/']).filter(|step| !matches!(*step, "" | "$")).collect();
            let is_meant = |stop: &Stop| {
                stop.steps.len() == steps.len() && steps.iter().zip(&stop.steps).all(|(a, b)| leads(a, b))
            };
            let envelope = complete.find(|(stop, _)| is_meant(stop)).map_or(steps.len(), |found| found.1);
            return Ok(Self::new(&steps, envelope));
        }

        let mut complete: Vec<_> = complete.collect();
        // An envelope's `name`, `count` and `timestamp` are no reading. A post is one, whatever replies it lists.
        let is_alone = |(stop, envelope): &(&Stop, usize)| stop.listed && *envelope == stop.steps.len();
        let is_lone_object = matches!(sample, [Value::Object(_)]);
        if is_lone_object && !members.layout.needed.contains(&Field::Text) && complete.iter().any(is_alone) {
            complete.retain(is_alone);
        }
        let Some(&(best, envelope)) = complete.first() else {
            // The records' faults will say what they lack.
            let likeliest =
                stops.iter().rev().filter(|stop| stop.listed).max_by_key(|stop| stop.own().count());
            let likeliest = likeliest.filter(|stop| !stop.own().is_empty() || is_lone_object);
            let steps = likeliest.map(|stop| stop.steps.clone()).or(empty_list.filter(|_| is_lone_object));
            return Ok(steps.map_or(Self::new(&[], 0), |steps| Self::new(&steps, steps.len())));
        };
        match complete.iter().find(|(it, _)| it.steps.len() == best.steps.len() && it.steps != best.steps) {
            None => Ok(Self::new(&best.steps, envelope)),
            Some((rival, _)) => Err(Cause::Malformed(format!(
                "both {} and {} hold records; name one, or all with `*`, by {}",
                quote(&best.steps.join(".")),
                quote(&rival.steps.join(".")),
                remedy("--records PATH", "records = \"PATH\""),
            ))),
        }
    }

    fn new(steps: &[&str], envelope: usize) -> Self {
        Self { steps: steps.iter().map(|&step| step.to_owned()).collect(), envelope }
    }
}

impl Stop<'_> {
    fn own(&self) -> Fields {
        self.fields.last().copied().unwrap_or_default()
    }

    /// How many objects on the way it can do without, if it is a record at all.
    fn envelope(&self, members: &Members) -> Option<usize> {
        let mut found = Fields::default();
        let mut outwards = self.fields.iter();
        let envelope = outwards.rposition(|&fields| {
            found = found.union(fields);
            members.suffice(found)
        })?;
        // What it inherits must not be all that makes it one.
        let without_own = self.fields.iter().rev().skip(1).fold(Fields::default(), |all, &it| all.union(it));
        (envelope == self.steps.len() || !members.suffice(without_own) || self.own().has(Field::Time))
            .then_some(envelope)
    }
}

/// The objects in `sample`, the outer ones first, and the way to the first empty list.
fn survey<'a>(sample: &'a [Value], members: &mut Members) -> (Vec<Stop<'a>>, Option<Vec<&'a str>>) {
    let mut queue: VecDeque<_> = sample.iter().map(|value| (value, Stop::default())).collect();
    let (mut stops, mut empty_list) = (Vec::new(), None);
    let mut room = OBJECTS_SEEN;
    while let Some((value, mut stop)) = queue.pop_front() {
        match value {
            Value::Array(items) if items.is_empty() => empty_list = empty_list.or(Some(stop.steps)),
            Value::Array(items) if !is_tuple(items) => {
                stop.listed = true;
                for item in items[..items.len().min(ITEMS_SEEN).min(room)].iter().rev() {
                    queue.push_front((item, stop.clone()));
                    room -= 1;
                }
            }
            Value::Array(_) if !stop.listed => {}
            Value::Array(_) | Value::Object(_) => {
                stop.fields.push(Fields::of(&members.cells(value)));
                let inner = value.as_object().into_iter().flatten();
                let inner =
                    inner.filter(|(key, it)| key.len() < MAX_STEP_BYTES && (it.is_object() || it.is_array()));
                for (key, value) in inner.take(room) {
                    let steps = [&stop.steps[..], &[key.as_str()]].concat();
                    queue.push_back((value, Stop { steps, fields: stop.fields.clone(), listed: false }));
                    room -= 1;
                }
                stops.push(stop);
            }
            _ => {}
        }
    }
    (stops, empty_list)
}
