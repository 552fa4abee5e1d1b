//! One recording through its agent alone, to hear what it has to say of given places and times.

use roundtable_config::{Deployment, Source};
use roundtable_connectors::read::{Order, ReadError};
use roundtable_isa::Agent;
use roundtable_ontology::{Bounds, Downward, Interval, Query, RtData, Span, TableId, Timestamp, Upward};

use crate::replay::in_order;

/// A question stands this long after its time, for the reports that are complete only then. Daily ones take longest.
const AFTERMATH: Span = Span::days(1);

/// What a recording held.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The time of its first record.
    pub first: Option<Timestamp>,
    /// Whether it goes on beyond the time up to which it was read.
    pub goes_on: bool,
}

/// Asks a source's agent about each of the `scenes`, as a table would, and gives each answer to `note` with its
/// scene's position. Answers may reach beyond their scene. The agent sees no record from `until` on.
pub fn survey<T: Default>(
    deployment: &Deployment,
    source: &Source,
    (scenes, until): (&[(Bounds, Interval)], Timestamp),
    note: impl Fn(&mut T, usize, RtData),
) -> Result<(Survey, T), ReadError> {
    in_order(|order: Order| {
        let (mut survey, mut notes) = (Survey::default(), T::default());
        let (mut agent, mut agenda) = (deployment.agent(source.kind), agenda(scenes).into_iter().peekable());
        let mut listen = |agent: &mut dyn Agent| {
            while let Some(message) = agent.poll_message() {
                if let Upward::Report(report) = message
                    && let Some(scene) = report.table.as_ref().and_then(|table| table.as_str().parse().ok())
                {
                    note(&mut notes, scene, report);
                }
            }
        };
        let mut records = deployment.recording(source, order)?;
        loop {
            let record = records.next().transpose()?;
            let time = record.as_ref().map(|record| record.time());
            survey.first = survey.first.or(time);
            let now = time.map_or(until, |time| time.min(until));
            while let Some((due, message)) = agenda.next_if(|&(due, _)| due <= now) {
                agent.advance(due);
                agent.handle(&message);
                listen(&mut *agent);
            }
            match record {
                Some(record) if now < until => agent.observe(record),
                _ => {
                    agent.advance(until);
                    listen(&mut *agent);
                    return Ok((Survey { goes_on: time.is_some(), ..survey }, notes));
                }
            }
            listen(&mut *agent);
        }
    })
}

/// Each scene's query and its cancellation, in time order.
fn agenda(scenes: &[(Bounds, Interval)]) -> Vec<(Timestamp, Downward)> {
    let mut agenda = Vec::new();
    for (position, &(bounds, interval)) in scenes.iter().enumerate() {
        let (table, start) = (TableId::new(position.to_string()), interval.start());
        agenda.push((
            start,
            Downward::Query(Query { serial: 0, table: table.clone(), area: bounds.into(), start }),
        ));
        agenda.extend(interval.end().map(|end| (end + AFTERMATH, Downward::Cancel(table))));
    }
    agenda.sort_by_key(|&(due, _)| due);
    agenda
}
