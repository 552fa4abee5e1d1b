//! Going on from what was announced, when there is no snapshot.

use std::collections::BTreeMap;

use roundtable_ontology::{
    AlarmEvent, AlarmStatus, Incident, Record, SituationStatus, Status, TableId, Timestamp,
};

use super::case::{Case, Member};
use super::{Alarms, Terms};

impl Alarms {
    /// The state that the latest record of each subject describes.
    pub(crate) fn resume(latest: &[Record], now: Timestamp, terms: Terms<'_>) -> Self {
        let mut alarms = Self::default();
        let mut incidents = BTreeMap::new();
        for record in latest {
            match record {
                Record::Incident(event) => drop(incidents.insert(&event.incident.id, &event.incident)),
                Record::Notice(notice) => alarms.board.pin(notice.clone()),
                _ => {}
            }
        }
        for record in latest {
            let Record::Alarm(AlarmEvent { alarm, .. }) = record else { continue };
            let mut case = Case::of(alarm.clone());
            if alarm.status != AlarmStatus::Merged {
                let known = alarm.incidents.iter().filter_map(|id| incidents.get(id));
                case.members = known.map(|incident| Member::of(incident, false)).collect();
                alarms.owners.extend(alarm.incidents.iter().map(|id| (id.clone(), alarm.id.clone())));
            }
            if alarm.faulty_source.is_some() && alarm.status.is_open() {
                case.fault = Some(alarm.headline.clone());
            }
            // The records do not say when it last worsened, so only the last revision is safe to act on.
            case.worsened_in = if alarm.acknowledged.is_some() { 0 } else { alarm.revision };
            case.relabelled_in = if alarm.approved.is_some() { 0 } else { alarm.revision };
            alarms.cases.insert(alarm.id.clone(), case);
        }
        alarms.follow_heirs(&incidents);
        alarms.board.advance(now);
        for record in latest {
            match record {
                Record::Situation(it) if it.situation.status != SituationStatus::Retracted => {
                    alarms.list(&it.situation);
                }
                _ => {}
            }
        }
        // People know all this already, so none of it is a worsening.
        for case in alarms.cases.values_mut() {
            if let Some(rated) = case.rate(&alarms.board, now, terms) {
                case.known.note_calls(rated.calls, terms);
                (case.known.acute, case.clear_after) = (rated.acute, rated.clear_after);
                if !case.alarm.status.is_open() {
                    case.known.urgency = rated.alarm.urgency;
                }
            }
        }
        alarms.mark_all_stale();
        alarms
    }

    /// An alarm that a person has ended gets no more revisions, so it does not list the heirs of its incidents.
    fn follow_heirs(&mut self, incidents: &BTreeMap<&TableId, &Incident>) {
        for incident in incidents.values() {
            let Status::Merged(heir) = &incident.status else { continue };
            let Some(id) = self.owners.get(&incident.id).cloned() else { continue };
            let Some(case) = self.cases.get_mut(&id).filter(|_| !self.owners.contains_key(heir)) else {
                continue;
            };
            case.members.extend(incidents.get(heir).map(|heir| Member::of(heir, false)));
            self.owners.insert(heir.clone(), id);
        }
    }
}
