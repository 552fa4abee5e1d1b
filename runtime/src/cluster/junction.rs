//! The partitions of one source, heard as one agent. The core does not know that there are several.
//!
//! Questions go to all. Reports pass as they come, and the source has come as far as its slowest partition. An anomaly
//! that is sent again after a failover is no matter, since the core knows repeats.

use std::collections::{BTreeMap, VecDeque};

use roundtable_connectors::protocol::{Down, Up, Vitals};
use roundtable_ontology::{Area, Brief, NoData, Patch, Progress, Query, Span, TableId, Timestamp, Zone};

#[derive(Default)]
pub(crate) struct Junction {
    parts: Vec<Part>,
    /// What a partition is told when it connects.
    welcome: Option<Down>,
    pace: Option<Timestamp>,
    /// The latest brief, with the zones of the earlier ones.
    brief: Option<(Brief, BTreeMap<Patch, Zone>)>,
    /// Each with every partition's reason for not answering it.
    standing: BTreeMap<TableId, (Query, Vec<Option<NoData>>)>,
    asked: u64,
    /// The number of the last anomaly, and of each that is not acknowledged, with its partition and its number there.
    seq: u64,
    unacknowledged: VecDeque<(u64, usize, u64)>,
    told: Option<Up>,
}

#[derive(Default)]
struct Part {
    /// The last query that it was put since it connected.
    asked: u64,
    /// With up to when it is idle. There is none while it is away.
    progress: Option<(Progress, Timestamp)>,
    vitals: Option<Vitals>,
    coverage: Vec<Area>,
}

impl Junction {
    pub(crate) fn new(parts: usize) -> Self {
        Self { parts: std::iter::repeat_with(Part::default).take(parts).collect(), ..Self::default() }
    }

    /// Takes in the core's messages, and returns those for each partition.
    pub(crate) fn hear_core(&mut self, messages: Vec<Down>) -> Vec<Vec<Down>> {
        let mut outgoing = vec![Vec::new(); self.parts.len()];
        for message in messages {
            match &message {
                // The core has no numbers of theirs, so they send all that they still have.
                Down::Welcome { .. } => self.welcome = Some(message.clone()),
                Down::Query(query) => {
                    self.standing.insert(query.table.clone(), (query.clone(), vec![None; self.parts.len()]));
                    self.ask(query.serial);
                }
                Down::Watch(brief) => {
                    let mut zones =
                        self.brief.take().filter(|_| !brief.afresh).map(|it| it.1).unwrap_or_default();
                    // Some partitions may still be at the pace before.
                    let past = self.pace.map_or(Timestamp::MIN, |pace| pace - Span::days(1));
                    zones.retain(|_, zone| !zone.has_lapsed(past));
                    zones.extend(brief.zones.iter().cloned());
                    self.brief = Some((brief.clone(), zones));
                    self.ask(brief.serial);
                }
                Down::Cancel(table) => drop(self.standing.remove(table)),
                Down::Pace(time) => self.pace = Some(*time),
                Down::Ack(seq) => {
                    let done =
                        std::iter::from_fn(|| self.unacknowledged.pop_front_if(|(own, ..)| *own <= *seq));
                    let last: BTreeMap<_, _> = done.map(|(_, part, theirs)| (part, theirs)).collect();
                    last.into_iter().for_each(|(part, theirs)| outgoing[part].push(Down::Ack(theirs)));
                    continue;
                }
                Down::Fault(_) => {}
            }
            outgoing.iter_mut().for_each(|own| own.push(message.clone()));
        }
        outgoing
    }

    /// What a partition that has just connected must be told.
    pub(crate) fn greet(&mut self, part: usize) -> Vec<Down> {
        let queries = self.standing.values().map(|(query, _)| query);
        let brief = self.brief.clone().map(|(brief, zones)| Brief {
            afresh: true,
            zones: Vec::from_iter(zones),
            ..brief
        });
        let serials =
            queries.clone().map(|query| query.serial).chain(brief.as_ref().map(|brief| brief.serial));
        self.parts[part].asked = serials.max().unwrap_or(0);
        let queries = queries.cloned().map(Down::Query).chain(brief.map(Down::Watch));
        self.welcome.iter().cloned().chain(queries).chain(self.pace.map(Down::Pace)).collect()
    }

    /// The source comes no further until this partition is back.
    pub(crate) fn lose(&mut self, part: usize) {
        self.parts[part].progress = None;
    }

    /// Takes in a partition's messages, and returns those for the core.
    pub(crate) fn hear_part(&mut self, part: usize, messages: Vec<Up>) -> Vec<Up> {
        let mut said = Vec::with_capacity(messages.len());
        for message in messages {
            match message {
                Up::Hello { .. } => {}
                Up::Report { seq, report } => {
                    let seq = seq.map(|theirs| {
                        self.seq += 1;
                        self.unacknowledged.push_back((self.seq, part, theirs));
                        self.seq
                    });
                    said.push(Up::Report { seq, report });
                }
                Up::NoData(table, reason) => said.extend(self.excuse(part, table, reason)),
                // Each patch is one partition's.
                Up::Level(..) => said.push(message),
                Up::Progress { progress, idle_until } => {
                    self.parts[part].progress = Some((progress, idle_until.unwrap_or(progress.watermark)));
                    let news = self.progress().filter(|all| Some(all) != self.told.as_ref());
                    said.extend(news.map(|all| self.told.insert(all).clone()));
                }
                Up::Vitals(mut vitals) => {
                    let has_moved =
                        vitals.coverage.take().map(|areas| self.parts[part].coverage = areas).is_some();
                    self.parts[part].vitals = Some(vitals);
                    let coverage =
                        has_moved.then(|| self.parts.iter().flat_map(|it| it.coverage.clone()).collect());
                    let all = self.parts.iter().filter_map(|part| part.vitals.clone()).reduce(together);
                    said.extend(all.map(|all| Up::Vitals(Vitals { coverage, ..all })));
                }
            }
        }
        said
    }

    fn ask(&mut self, serial: u64) {
        self.asked = self.asked.max(serial);
        self.parts.iter_mut().for_each(|part| part.asked = part.asked.max(serial));
    }

    /// The source has no data only if none of its partitions has. The reason is that of the one which came nearest.
    fn excuse(&mut self, part: usize, table: TableId, reason: NoData) -> Option<Up> {
        let (_, reasons) = self.standing.get_mut(&table)?;
        reasons[part] = Some(reason);
        let all = reasons.iter().copied().collect::<Option<Vec<_>>>()?;
        let reason =
            [NoData::Silent, NoData::Learning].into_iter().find(|it| all.contains(it)).unwrap_or(reason);
        Some(Up::NoData(table, reason))
    }

    fn progress(&self) -> Option<Up> {
        let (mut all, mut idle_until) =
            (Progress { watermark: Timestamp::MAX, answered: self.asked }, Timestamp::MAX);
        for Part { asked, progress, .. } in &self.parts {
            let (Progress { watermark, answered }, idle) = (*progress)?;
            (all.watermark, idle_until) = (all.watermark.min(watermark), idle_until.min(idle));
            // It was never asked what had been cancelled before it connected.
            if answered < *asked {
                all.answered = all.answered.min(answered);
            }
        }
        Some(Up::Progress { progress: all, idle_until: Some(idle_until) })
    }
}

fn together(a: Vitals, b: Vitals) -> Vitals {
    Vitals {
        newest_record: a.newest_record.max(b.newest_record),
        last_delivery: a.last_delivery.max(b.last_delivery),
        stale_after: a.stale_after.into_iter().chain(b.stale_after).min(),
        records: a.records + b.records,
        set_aside: a.set_aside + b.set_aside,
        backlog: a.backlog + b.backlog,
        repeats: a.repeats + b.repeats,
        learning: a.learning && b.learning,
        feeds: [a.feeds, b.feeds].concat(),
        coverage: None,
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Interval, Likelihoods, Measurement, Point, RtData};

    use super::*;

    fn here() -> Area {
        Area::point(Point::wrapping(1.0, 1.0))
    }

    fn query(serial: u64, table: &str) -> Down {
        Down::Query(Query { serial, table: TableId::new(table), area: here(), start: Timestamp::MIN })
    }

    fn progress(time: i64, answered: u64) -> Vec<Up> {
        let watermark = Timestamp::from_millis(time);
        vec![Up::Progress { progress: Progress { watermark, answered }, idle_until: Some(watermark) }]
    }

    #[test]
    fn a_source_is_as_far_as_its_slowest_partition_and_waits_for_one_that_is_away() {
        let mut junction = Junction::new(2);
        junction.hear_core(vec![query(1, "a")]);
        assert_eq!(junction.hear_part(0, progress(20, 1)), []);
        assert_eq!(junction.hear_part(1, progress(10, 0)), progress(10, 0));

        junction.lose(1);
        junction.hear_core(vec![query(2, "b"), Down::Cancel(TableId::new("b"))]);
        assert_eq!(junction.hear_part(0, progress(30, 2)), []);
        assert_eq!(junction.greet(1), [query(1, "a")]);
        assert_eq!(junction.hear_part(1, progress(30, 1)), progress(30, 2));
    }

    #[test]
    fn a_source_has_no_data_only_when_no_partition_has() {
        let (mut junction, excuse) = (Junction::new(2), |reason| vec![Up::NoData(TableId::new("a"), reason)]);
        junction.hear_core(vec![query(1, "a")]);
        assert_eq!(junction.hear_part(0, excuse(NoData::Silent)), []);
        assert_eq!(junction.hear_part(1, excuse(NoData::NotCovered)), excuse(NoData::Silent));
    }

    #[test]
    fn each_partition_is_acknowledged_only_what_the_core_has() {
        let (mut junction, time) = (Junction::new(2), Timestamp::MIN);
        let report = RtData {
            id: "r".into(),
            generated_at: time,
            table: None,
            interval: Interval::since(time),
            area: here(),
            likelihoods: Likelihoods::default(),
            measurement: Measurement::default(),
        };
        for (part, seq) in [(0, 7), (1, 40), (0, 8), (1, 41)] {
            junction.hear_part(part, vec![Up::Report { seq: Some(seq), report: report.clone() }]);
        }
        assert_eq!(junction.hear_core(vec![Down::Ack(3)]), [[Down::Ack(8)], [Down::Ack(40)]]);
    }
}
