//! Why a decision may be refused.

use roundtable_ontology::{Area, Decision, Incident, LabelId, Metres, Refusal, Ruling, Status, TableId};

use crate::Manager;

/// Every revision carries all decisions. Far more than a week's flood gets; rejecting and ending are always open.
const MAX_DECISIONS: usize = 200;
/// More than anybody draws by hand.
const MAX_PARTS: usize = 16;
/// Longer than the Danube. A wider area is a slip of the hand, and would claim every like event in it.
const MAX_SIDE: Metres = Metres(3_000_000.0);

impl Manager {
    pub(super) fn check(&self, incident: &Incident, seen: u32, decision: &Decision) -> Result<(), Refusal> {
        check_seen(incident, seen as usize)?;
        check_status(incident, decision)?;
        if !matches!(decision, Decision::Reject | Decision::End) {
            check_room(incident)?;
        }
        match decision {
            Decision::Relabel { label } => match self.rules.labels.id(label) {
                Ok(LabelId::NOT_INCIDENT) => invalid("to say that it is no incident, reject it"),
                Ok(_) => Ok(()),
                Err(unknown) => invalid(unknown),
            },
            Decision::Merge { into } if *into == incident.id => {
                invalid("an incident cannot be merged into itself")
            }
            Decision::Merge { into } => self.check_heir(into),
            Decision::Split { parts } if !(2..=MAX_PARTS).contains(&parts.len()) => {
                invalid(format_args!("a split needs from 2 to {MAX_PARTS} parts, not {}", parts.len()))
            }
            Decision::Split { parts } if !self.has_room_for(parts.len() - 1) => {
                conflict("too many tables are open for so many parts; end or merge some incidents first")
            }
            Decision::Split { parts } => check_parts(parts),
            Decision::Redraw { area } => check_size(area),
            _ => Ok(()),
        }
    }

    fn check_heir(&self, id: &TableId) -> Result<(), Refusal> {
        match (self.tables.get(id), self.past.incident(id)) {
            (Some(table), _) => table.published.as_ref().map_or(Ok(()), check_room),
            (None, Some(closed)) => {
                conflict(format_args!("`{id}` is {}, so nothing can be merged into it", closed.status.name()))
            }
            (None, None) => invalid(format_args!("there is no open table `{id}` to merge into")),
        }
    }
}

fn check_seen(Incident { id, decisions, .. }: &Incident, seen: usize) -> Result<(), Refusal> {
    match decisions.get(seen..) {
        None => invalid(format_args!("`seen` is {seen}, but `{id}` has {} decisions", decisions.len())),
        Some([]) => Ok(()),
        Some(unseen) => {
            let told: Vec<_> = unseen.iter().map(tell).collect();
            conflict(format_args!("{}; look at `{id}` again before you decide", told.join(", and ")))
        }
    }
}

fn check_status(Incident { id, status, .. }: &Incident, decision: &Decision) -> Result<(), Refusal> {
    match (status, decision) {
        (Status::Ended, Decision::Merge { .. } | Decision::Split { .. } | Decision::End) => conflict(
            format_args!("`{id}` has ended; it can only be confirmed, rejected, relabelled or redrawn"),
        ),
        (Status::Active | Status::Ended, _) => Ok(()),
        (Status::Merged(heir), _) => {
            conflict(format_args!("`{id}` is now part of `{heir}`; decide about that"))
        }
        (Status::Withdrawn, _) => conflict(format_args!(
            "`{id}` was withdrawn; if it is real, open an investigation and confirm that"
        )),
    }
}

fn check_room(Incident { id, decisions, .. }: &Incident) -> Result<(), Refusal> {
    if decisions.len() < MAX_DECISIONS {
        return Ok(());
    }
    conflict(format_args!("`{id}` has had {MAX_DECISIONS} decisions; it can only be rejected or ended"))
}

/// Parts that lie on one another would see the same evidence, and be one event with several alarms.
fn check_parts(parts: &[Area]) -> Result<(), Refusal> {
    for (place, part) in parts.iter().enumerate() {
        check_size(part)?;
        let is_twin = |other: &Area| part.contains(other.centre()) && other.contains(part.centre());
        if let Some(twin) = parts[..place].iter().position(is_twin) {
            return invalid(format_args!(
                "parts {} and {} lie on one another; draw them apart",
                twin + 1,
                place + 1
            ));
        }
    }
    Ok(())
}

fn check_size(area: &Area) -> Result<(), Refusal> {
    if area.bounds().width() <= MAX_SIDE && area.bounds().height() <= MAX_SIDE {
        return Ok(());
    }
    invalid(format_args!("an area may be at most {} km across", MAX_SIDE.0 / 1e3))
}

fn tell(Ruling { decision, by, at }: &Ruling) -> String {
    let what = match decision {
        Decision::Confirm => "confirmed it".to_owned(),
        Decision::Reject => "rejected it".to_owned(),
        Decision::Relabel { label } => format!("relabelled it as `{label}`"),
        Decision::Redraw { .. } => "redrew it".to_owned(),
        Decision::Merge { into } => format!("made a merger into `{into}`"),
        Decision::Split { parts } => format!("split it in {}", parts.len()),
        Decision::End => "ended it".to_owned(),
    };
    format!("{by} {what} at {at}")
}

fn invalid(message: impl ToString) -> Result<(), Refusal> {
    Err(Refusal::Invalid(message.to_string()))
}

fn conflict(message: impl ToString) -> Result<(), Refusal> {
    Err(Refusal::Conflict(message.to_string()))
}
