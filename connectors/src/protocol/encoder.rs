//! The agent's end of a connection, which does not spell out what the service has been told before.

use roundtable_ontology::{LabelId, LabelTree, Measurement, Name, RtData, TableId, Timestamp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Up;
use super::wire::{self, MAX_KEPT_BYTES, MAX_SIBLING_ID_BYTES, SLOTS, Shorthand, Sibling, Slot};

/// Writes the messages of one connection, which a [`Decoder`](super::Decoder) must be given whole and in order.
///
/// An answer that another table has had is recalled, and answers that differ only in their place and expected value
/// go as one. Nothing is lost by that, but answers that follow each other may change places.
#[derive(Debug, Default)]
pub struct Encoder {
    /// What the service holds in each slot, addressed to no table. The oldest gives way.
    kept: Vec<RtData>,
    next: usize,
    by_id: FxHashMap<Name, Slot>,
    by_sensor: FxHashMap<Name, Slot>,
}

/// What answers must have in common to go as one. Numbers are compared by their bits.
#[derive(PartialEq, Eq, Hash)]
struct Finding {
    table: TableId,
    /// What follows the sensor's name in the id.
    suffix: Name,
    times: (Timestamp, Timestamp, Option<Timestamp>),
    likelihoods: Vec<(LabelId, u64)>,
    measured: (Option<u64>, Option<Name>, Option<u32>),
}

impl Finding {
    fn of(table: &TableId, answer: &RtData) -> Option<Self> {
        if answer.id.len() > MAX_SIBLING_ID_BYTES {
            return None;
        }
        let Measurement { sensor, observed, unit, witnesses, .. } = &answer.measurement;
        let likelihoods = answer.likelihoods.listed().map(|(label, log)| (label, log.to_bits()));
        Some(Self {
            table: table.clone(),
            suffix: answer.id.strip_prefix(sensor.as_ref()?.as_str())?.into(),
            times: (answer.generated_at, answer.interval.start(), answer.interval.end()),
            likelihoods: likelihoods.collect(),
            measured: (observed.map(f64::to_bits), unit.clone(), *witnesses),
        })
    }
}

/// Answers that follow each other, and whose order does not matter since none replaces another.
#[derive(Default)]
struct Run {
    groups: Vec<(TableId, Vec<RtData>)>,
    by_finding: FxHashMap<Finding, usize>,
    ids: FxHashSet<(TableId, Name)>,
}

impl Run {
    fn add(&mut self, table: TableId, answer: RtData) {
        let new = self.groups.len();
        let finding = Finding::of(&table, &answer);
        let group = finding.map_or(new, |finding| *self.by_finding.entry(finding).or_insert(new));
        self.ids.insert((table.clone(), answer.id.clone()));
        match self.groups.get_mut(group) {
            Some((_, answers)) => answers.push(answer),
            None => self.groups.push((table, vec![answer])),
        }
    }
}

/// A message that is written, or a `recall` that may still grow.
enum Line {
    Written(String),
    Recall(TableId, Vec<Slot>),
}

impl Encoder {
    /// The messages as objects on one line each, which may be fewer.
    ///
    /// A frame may hold those that are made of at most [`MAX_REFERENCES`](super::MAX_REFERENCES) messages.
    pub fn encode(&mut self, messages: impl IntoIterator<Item = Up>, labels: &LabelTree) -> Vec<String> {
        let (mut lines, mut run) = (Vec::new(), Run::default());
        for message in messages {
            match message {
                Up::Report { seq: None, mut report } if let Some(table) = report.table.clone() => {
                    if run.ids.contains(&(table.clone(), report.id.clone())) {
                        self.write_run(std::mem::take(&mut run), labels, &mut lines);
                    }
                    report.table = None;
                    run.add(table, report);
                }
                _ => {
                    self.write_run(std::mem::take(&mut run), labels, &mut lines);
                    lines.push(Line::Written(wire::write_up(&message, labels)));
                }
            }
        }
        self.write_run(run, labels, &mut lines);
        let write = |line| match line {
            Line::Written(json) => json,
            Line::Recall(table, slots) => wire::write_recall(table, slots),
        };
        lines.into_iter().map(write).collect()
    }

    fn write_run(&mut self, run: Run, labels: &LabelTree, lines: &mut Vec<Line>) {
        for (table, answers) in &run.groups {
            self.write_alike(table, answers, labels, lines);
        }
    }

    /// All that refers to a slot is written before any slot is given to another answer.
    fn write_alike(
        &mut self,
        table: &TableId,
        answers: &[RtData],
        labels: &LabelTree,
        lines: &mut Vec<Line>,
    ) {
        let (mut in_full, mut also) = (Vec::new(), Vec::new());
        for answer in answers {
            if let Some(slot) = self.slot_of(answer) {
                match lines.last_mut() {
                    Some(Line::Recall(to, slots)) if to == table => slots.push(slot),
                    _ => lines.push(Line::Recall(table.clone(), vec![slot])),
                }
            } else if let Some(place) = self.place_of(answer).filter(|_| !in_full.is_empty()) {
                also.push(Sibling(place, answer.measurement.expected));
            } else {
                in_full.push(answer);
            }
        }
        for answer in in_full {
            let report = RtData { table: Some(table.clone()), ..answer.clone() };
            let json = crate::rtdata::to_json(&report, labels);
            let keep = (json.len() <= MAX_KEPT_BYTES).then(|| self.keep(answer.clone()));
            let shorthand = Shorthand { keep, also: std::mem::take(&mut also) };
            lines.push(Line::Written(wire::write_report(None, &shorthand, &json)));
        }
    }

    fn slot_of(&self, answer: &RtData) -> Option<Slot> {
        self.by_id.get(&answer.id).copied().filter(|&slot| self.kept[slot] == *answer)
    }

    /// A slot whose answer has the same sensor and area.
    fn place_of(&self, answer: &RtData) -> Option<Slot> {
        let slot = self.by_sensor.get(answer.measurement.sensor.as_ref()?);
        slot.copied().filter(|&slot| self.kept[slot].area == answer.area)
    }

    fn keep(&mut self, answer: RtData) -> Slot {
        let slot = self.next;
        self.next = (slot + 1) % SLOTS;
        if let Some(old) = self.kept.get(slot) {
            forget(&mut self.by_id, &old.id, slot);
            old.measurement.sensor.iter().for_each(|sensor| forget(&mut self.by_sensor, sensor, slot));
        }
        self.by_id.insert(answer.id.clone(), slot);
        self.by_sensor.extend(answer.measurement.sensor.clone().map(|sensor| (sensor, slot)));
        match self.kept.get_mut(slot) {
            Some(old) => *old = answer,
            None => self.kept.push(answer),
        }
        slot
    }
}

fn forget(index: &mut FxHashMap<Name, Slot>, name: &Name, slot: Slot) {
    if index.get(name) == Some(&slot) {
        index.remove(name);
    }
}
