//! Intervals, and Allen's relations between them.

use roundtable_ontology::{self as ontology, IntervalRelation as Allen, Timestamp};

use super::Type::{Bool, Duration, Interval, Time};
use super::Value;
use super::call::{Call, Definition, Form, define};

/// A time stands for an instant. Two times are left to `<`, which heeds their uncertainty.
const RELATION: &[Form] =
    &[(&[Interval, Interval], Bool), (&[Time, Interval], Bool), (&[Interval, Time], Bool)];
const ENDS: &[Form] = &[(&[Time, Time], Interval), (&[Duration, Duration], Interval)];

pub(super) static ALL: &[Definition] = &[
    define("before", RELATION, |call| lies(call, Allen::Before)),
    define("meets", RELATION, |call| lies(call, Allen::Meets)),
    define("overlaps", RELATION, |call| lies(call, Allen::Overlaps)),
    define("starts", RELATION, |call| lies(call, Allen::Starts)),
    define("during", RELATION, |call| lies(call, Allen::During)),
    define("finishes", RELATION, |call| lies(call, Allen::Finishes)),
    define("equals", RELATION, |call| lies(call, Allen::Equals)),
    define("finished_by", RELATION, |call| lies(call, Allen::FinishedBy)),
    define("contains", RELATION, |call| lies(call, Allen::Contains)),
    define("started_by", RELATION, |call| lies(call, Allen::StartedBy)),
    define("overlapped_by", RELATION, |call| lies(call, Allen::OverlappedBy)),
    define("met_by", RELATION, |call| lies(call, Allen::MetBy)),
    define("after", RELATION, |call| lies(call, Allen::After)),
    define("intersects", RELATION, intersects),
    define("interval", ENDS, interval),
    define("since", &[(&[Time], Interval), (&[Duration], Interval)], since),
    define("start", &[(&[Interval], Time)], |call| Some(call.interval(0)?.start().into())),
    define("end", &[(&[Interval], Time)], |call| Some(call.interval(0)?.end()?.into())),
    define("duration", &[(&[Interval], Duration)], duration),
    define("is_open", &[(&[Interval], Bool)], |call| Some(call.interval(0)?.end().is_none().into())),
];

fn relation(call: &Call) -> Option<Allen> {
    Some(call.interval(0)?.relation(call.interval(1)?))
}

fn lies(call: &Call, so: Allen) -> Option<Value> {
    Some((relation(call)? == so).into())
}

fn intersects(call: &Call) -> Option<Value> {
    let apart = matches!(relation(call)?, Allen::Before | Allen::Meets | Allen::MetBy | Allen::After);
    Some((!apart).into())
}

/// A time, or a duration counted from the epoch.
fn instant(call: &Call, position: usize) -> Option<Timestamp> {
    Some(Value::with_magnitude(Time, call.magnitude(position)?)?.interval()?.start())
}

fn interval(call: &Call) -> Option<Value> {
    ontology::Interval::new(instant(call, 0)?, Some(instant(call, 1)?)).ok().map(Value::Interval)
}

fn since(call: &Call) -> Option<Value> {
    Some(ontology::Interval::since(instant(call, 0)?).into())
}

fn duration(call: &Call) -> Option<Value> {
    let interval = call.interval(0)?;
    Some((interval.end()? - interval.start()).into())
}
