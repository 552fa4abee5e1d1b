//! The service's end of a connection, which spells out what an agent only refers to.

use roundtable_ontology::{LabelTree, Measurement, RtData};
use rustc_hash::FxHashMap;

use super::wire::{self, MAX_KEPT_BYTES, MAX_REFERENCES, Read, SLOTS, Shorthand, Sibling, Slot};
use super::{BadMessage, Up, frame};

/// Reads the frames of one agent's connection.
#[derive(Debug, Default)]
pub struct Decoder {
    kept: FxHashMap<Slot, RtData>,
}

impl Decoder {
    /// The messages in a frame. A bad one spoils no other, and unknown members are ignored.
    ///
    /// A frame can stand for half a million reports, so they are made only as they are taken.
    pub fn decode<'a>(
        &'a mut self,
        frame: &'a str,
        labels: &'a LabelTree,
    ) -> Result<impl Iterator<Item = Result<Up, BadMessage>> + 'a, BadMessage> {
        Ok(frame::split(frame)?.into_iter().flat_map(|message| {
            let (messages, bad) = match self.read(message.get(), labels) {
                Ok(messages) => (messages, None),
                Err(bad) => (Vec::new(), Some(bad)),
            };
            messages.into_iter().map(Ok).chain(bad.map(Err))
        }))
    }

    fn read(&mut self, json: &str, labels: &LabelTree) -> Result<Vec<Up>, BadMessage> {
        let unnumbered = |report| Up::Report { seq: None, report };
        match wire::read_up(json)? {
            Read::Plain(message) => Ok(vec![message]),
            Read::Recall(table, slots) => {
                let again = |&slot| Ok(RtData { table: Some(table.clone()), ..self.get(slot)?.clone() });
                let reports = at_most(&slots, "slots").and_then(|slots| slots.iter().map(again).collect());
                reports.map(|it: Vec<_>| it.into_iter().map(unnumbered).collect()).map_err(BadMessage::new)
            }
            Read::Report { seq, shorthand, json } => {
                let read = json.and_then(|json| self.read_report(json, &shorthand, labels));
                let (report, siblings) = read.map_err(|cause| {
                    // Or a later reference would be taken for one to the slot's earlier report.
                    shorthand.keep.and_then(|slot| self.kept.remove(&slot));
                    BadMessage { seq, ..BadMessage::new(cause) }
                })?;
                self.kept.extend(shorthand.keep.map(|slot| (slot, report.clone())));
                Ok([Up::Report { seq, report }]
                    .into_iter()
                    .chain(siblings.into_iter().map(unnumbered))
                    .collect())
            }
        }
    }

    fn read_report(
        &self,
        json: &str,
        Shorthand { keep, also }: &Shorthand,
        labels: &LabelTree,
    ) -> Result<(RtData, Vec<RtData>), String> {
        let report = crate::rtdata::from_json(json, labels).map_err(|error| error.to_string())?;
        if keep.is_some_and(|slot| slot >= SLOTS) {
            return Err(format!("`keep` must be below {SLOTS}"));
        } else if keep.is_some() && json.len() > MAX_KEPT_BYTES {
            return Err(format!("a report of more than {MAX_KEPT_BYTES} bytes cannot be kept"));
        } else if !also.is_empty() && report.table.is_none() {
            return Err("only an answer can have `also`".to_owned());
        }
        let siblings = at_most(also, "also")?.iter().map(|sibling| self.sibling(&report, sibling));
        let siblings = siblings.collect::<Result<_, _>>()?;
        Ok((report, siblings))
    }

    fn sibling(&self, report: &RtData, &Sibling(slot, expected): &Sibling) -> Result<RtData, String> {
        let suffix = report.measurement.sensor.as_ref().and_then(|own| report.id.strip_prefix(own.as_str()));
        let suffix = suffix.ok_or("with `also`, the report's `id` must begin with its `sensor`")?;
        let RtData { area, measurement: Measurement { sensor, .. }, .. } = self.get(slot)?;
        let name = sensor.as_ref().ok_or_else(|| format!("the report in slot {slot} has no `sensor`"))?;
        Ok(RtData {
            id: format!("{name}{suffix}").into(),
            area: area.clone(),
            measurement: Measurement { sensor: sensor.clone(), expected, ..report.measurement.clone() },
            ..report.clone()
        })
    }

    fn get(&self, slot: Slot) -> Result<&RtData, String> {
        self.kept.get(&slot).ok_or_else(|| format!("no report is kept in slot {slot} on this connection"))
    }
}

fn at_most<'a, T>(references: &'a [T], member: &str) -> Result<&'a [T], String> {
    match references.len() {
        ..=MAX_REFERENCES => Ok(references),
        _ => Err(format!("`{member}` may have at most {MAX_REFERENCES} entries")),
    }
}
