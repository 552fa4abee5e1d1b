//! Turns `test` blocks into events and expectations.

use roundtable_ontology::Timestamp;
use rustc_hash::FxHashSet;

use super::expr::{Scope, Typed};
use super::types::{lacks, zone_is_derived};
use super::{Checked, Names, Report};
use crate::event::{EventBuilder, TypeId};
use crate::plan::{Case, Expectation, Expr, Step};
use crate::syntax::Mistake;
use crate::syntax::ast::{self, Record, Word};
use crate::value::Type;
use crate::{Event, IllTyped, Source, Value};

pub(super) fn check(
    cases: &[ast::Case],
    sources: &[Source],
    names: &Names,
    report: &mut Report,
) -> Vec<Case> {
    let mut seen = FxHashSet::default();
    let mut checked = Vec::new();
    for ast::Case { name, steps } in cases {
        let file = name.place.file;
        if !seen.insert((file, &name.text)) {
            report.add(Mistake::duplicate("test", name));
        }
        if let Some(steps) =
            report.all(steps.iter().map(|(line, written)| Ok((*line, step(written, names)?))))
        {
            checked.push(Case { name: name.to_string(), file: sources[file].name.clone(), steps });
        }
    }
    checked
}

fn step(written: &ast::Step, names: &Names) -> Checked<Step> {
    let types = &names.types;
    Ok(match *written {
        ast::Step::Push { ref at, ref record, probability } => {
            Step::Push(event(at, record, probability, names)?)
        }
        ast::Step::Retract { ref at, kind: ref name, ref id } => {
            let kind = input_type(name, names)?;
            if types[kind].revisable.is_none() || types.is_emitted(kind) {
                let mistake = name.place.mistake(format!("`{name}` cannot be retracted"));
                return Err(mistake.remedy(format!("declare it as `event {name} revisable 1d`")));
            }
            Step::Retract { kind, id: id.clone(), at: time(at, names)?.0 }
        }
        ast::Step::Wait(ref at) => Step::Wait(time(at, names)?.0),
        ast::Step::ExpectDerived { revision, ref record, probability } => {
            let name = &record.kind;
            let kind = types.find(name)?;
            if !types.is_emitted(kind) {
                let mistake = name.place.mistake(format!("no rule emits `{name}`"));
                return Err(mistake
                    .remedy("expect what a rule derives")
                    .echo_if(types.is_doubtful(&name.text)));
            }
            Step::Expect(Expectation::Derived {
                kind,
                revision,
                values: values(kind, record, names)?,
                probability,
            })
        }
        ast::Step::ExpectContext { ref context, holds } => {
            Step::Expect(Expectation::Context { context: names.contexts.find(context)?, holds })
        }
        ast::Step::ExpectNo(ref kind) => Step::Expect(Expectation::No(types.find(kind)?)),
        ast::Step::ExpectNothing => Step::Expect(Expectation::Nothing),
    })
}

fn event(at: &ast::Expr, record: &Record, probability: Option<f64>, names: &Names) -> Checked<Event> {
    let (time, sd) = time(at, names)?;
    let name = &record.kind;
    let kind = input_type(name, names)?;
    let mut event = EventBuilder::new(names.types.list(), names.atlas, &name.text, time);
    for ((attribute, _), (slot, value)) in record.values.iter().zip(values(kind, record, names)?) {
        if names.types[kind].zoned.is_some_and(|(_, zone)| zone == slot) {
            return Err(zone_is_derived(attribute));
        }
        event = event.with(&attribute.text, value);
    }
    event.time_sd(sd).probability(probability.unwrap_or(1.0)).build().map_err(|fault| match fault {
        IllTyped::Lacks { attribute, .. } => lacks(name, &attribute),
        other => name.place.mistake(other.to_string()),
    })
}

fn input_type(name: &Word, names: &Names) -> Checked<TypeId> {
    let kind = names.types.find(name)?;
    if names.types[kind].declared {
        return Ok(kind);
    }
    Err(name
        .place
        .mistake(format!("`{name}` is only derived, so it cannot come as input"))
        .remedy("give the events that it is derived from, or declare it with `event`")
        .echo_if(names.types.is_doubtful(&name.text)))
}

/// A record's values in the order written, each with its slot.
fn values(kind: TypeId, record: &Record, names: &Names) -> Checked<Vec<(usize, Value)>> {
    let values = record.values.iter().map(|(name, written)| {
        let (slot, attribute) = names.types.attribute(kind, name)?;
        match evaluate(written, names)?.into_type(attribute.kind, names.atlas)? {
            Expr::Constant(value) => Ok((slot, value)),
            _ => {
                Err(written.place.mistake("this is not known before the test runs").remedy("give a constant"))
            }
        }
    });
    values.collect()
}

/// The instant that `at` names, and its standard deviation in seconds.
fn time(at: &ast::Expr, names: &Names) -> Checked<(Timestamp, f64)> {
    match evaluate(at, names)? {
        Typed { expr: Expr::Constant(Value::Time(time, sd)), .. } => Ok((time, sd)),
        other => match other.into_type(Type::Duration, names.atlas)? {
            Expr::Constant(Value::Duration(since)) => {
                Ok((Timestamp::from_millis((since.value * 1e3).round() as i64), since.sd))
            }
            _ => {
                Err(at.place.mistake("this is no time").remedy("write how long after `epoch`, as in `at 5s`"))
            }
        },
    }
}

fn evaluate(written: &ast::Expr, names: &Names) -> Checked<Typed> {
    Scope::new(names, &[]).single(written)
}
