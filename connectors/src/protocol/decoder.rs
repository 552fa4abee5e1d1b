//! The service's end of a connection, which spells out what an agent only refers to.

use roundtable_ontology::{LabelTree, Measurement, RtData};
use rustc_hash::FxHashMap;

use super::wire::{self, MAX_KEPT_BYTES, MAX_SIBLING_ID_BYTES, Read, SLOTS, Shorthand, Sibling, Slot};
use super::{BadMessage, MAX_REFERENCES, Up, frame};

/// Reads the frames of one agent's connection.
///
/// Whatever cannot be read empties each slot that it may have been meant for. Otherwise a later reference would be
/// taken for one to the slot's earlier report.
#[derive(Debug, Default)]
pub struct Decoder {
    kept: FxHashMap<Slot, RtData>,
    /// In the frame that is being read.
    references: usize,
}

impl Decoder {
    /// The messages in a frame. A bad one spoils no other, and unknown members are ignored.
    pub fn decode(
        &mut self,
        frame: &str,
        labels: &LabelTree,
    ) -> Result<Vec<Result<Up, BadMessage>>, BadMessage> {
        self.references = 0;
        let mut decoded = Vec::new();
        for message in frame::split(frame).inspect_err(|_| self.kept.clear())? {
            match self.read(message.get(), labels) {
                Ok(messages) => decoded.extend(messages.into_iter().map(Ok)),
                Err(bad) => decoded.push(Err(bad)),
            }
        }
        Ok(decoded)
    }

    fn read(&mut self, json: &str, labels: &LabelTree) -> Result<Vec<Up>, BadMessage> {
        let unnumbered = |report| Up::Report { seq: None, report };
        match wire::read_up(json)? {
            Read::Plain(message) => Ok(vec![message]),
            Read::Garbled(bad) => {
                self.kept.clear();
                Err(bad)
            }
            Read::Recall(table, slots) => {
                self.count(slots.len()).map_err(BadMessage::new)?;
                let again =
                    |slot| Ok(unnumbered(RtData { table: Some(table.clone()), ..self.get(slot)?.clone() }));
                slots.into_iter().map(again).collect::<Result<_, String>>().map_err(BadMessage::new)
            }
            Read::Report { seq, shorthand, json } => {
                let read = json.and_then(|json| self.read_report(json, &shorthand, labels));
                let (report, siblings) = read.map_err(|cause| {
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
        &mut self,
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
        self.count(also.len())?;
        let siblings = also.iter().map(|sibling| self.sibling(&report, sibling)).collect::<Result<_, _>>()?;
        Ok((report, siblings))
    }

    fn sibling(&self, report: &RtData, &Sibling(slot, expected): &Sibling) -> Result<RtData, String> {
        let suffix = report.measurement.sensor.as_ref().and_then(|own| report.id.strip_prefix(own.as_str()));
        let suffix = suffix.ok_or("with `also`, the report's `id` must begin with its `sensor`")?;
        let RtData { area, measurement: Measurement { sensor, .. }, .. } = self.get(slot)?;
        let name = sensor.as_ref().ok_or_else(|| format!("the report in slot {slot} has no `sensor`"))?;
        if name.len() + suffix.len() > MAX_SIBLING_ID_BYTES {
            return Err(format!("`also` cannot make an `id` of more than {MAX_SIBLING_ID_BYTES} bytes"));
        }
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

    fn count(&mut self, references: usize) -> Result<(), String> {
        if self.references + references > MAX_REFERENCES {
            return Err(format!("a frame may refer to slots at most {MAX_REFERENCES} times"));
        }
        self.references += references;
        Ok(())
    }
}
