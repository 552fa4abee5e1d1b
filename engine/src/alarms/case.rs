//! An alarm with all that it rests on.

use std::collections::BTreeMap;

use roundtable_ontology::{
    Alarm, AlarmStatus, Area, Category, Certainty, Decision, Incident, Interval, Name, Severity, Situation,
    SituationStatus, Span, Status, TableId, Timestamp, Urgency,
};
use serde::{Deserialize, Serialize};

use super::known::Known;

/// An alarm lists this many incidents and situations. Beyond that, the oldest that are over make room.
const MAX_LISTED: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Case {
    /// As last published; revision 0 until it is raised.
    pub(super) alarm: Alarm,
    /// In the order of their announcement.
    pub(super) members: Vec<Member>,
    pub(super) findings: BTreeMap<Name, Finding>,
    /// What is wrong with its source, for as long as something is.
    pub(super) fault: Option<String>,
    pub(super) known: Known,
    /// It has taken over an alarm that nobody had seen.
    pub(super) owes_page: bool,
    /// The revision in which it last worsened, or outgrew what could have been seen of it.
    pub(super) worsened_in: u32,
    /// The revision in which it last got another label or headline.
    pub(super) relabelled_in: u32,
    pub(super) paged_at: Timestamp,
    pub(super) subsided_at: Timestamp,
    pub(super) clear_after: Span,
}

/// What an alarm keeps of an incident.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) id: TableId,
    pub(super) label: Name,
    pub(super) confidence: f64,
    pub(super) area: Area,
    pub(super) interval: Interval,
    pub(super) status: Status,
    pub(super) confirmed: bool,
    /// An expert has split it from others, and so said that it is not the incident beside it.
    #[serde(default)]
    pub(super) apart: bool,
    pub(super) announced_at: Timestamp,
    pub(super) updated_at: Timestamp,
    /// It is here only because of its place and its label, so it leaves if it turns out to be something else.
    pub(super) adopted: bool,
}

/// What an alarm keeps of a situation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Finding {
    pub(super) rule: Name,
    pub(super) title: Name,
    pub(super) incidents: Vec<TableId>,
    pub(super) active: bool,
    pub(super) opened_at: Timestamp,
}

impl Case {
    /// A case that is still to be rated.
    pub(super) fn new(id: Name, now: Timestamp, exercise: bool) -> Self {
        Self::of(Alarm {
            id,
            revision: 0,
            status: AlarmStatus::Active,
            headline: String::new(),
            label: Name::default(),
            category: Category::Other,
            instruction: None,
            severity: Severity::Minor,
            urgency: Urgency::Past,
            certainty: Certainty::Unlikely,
            confidence: 0.0,
            area: None,
            interval: Interval::since(now),
            incidents: Vec::new(),
            situations: Vec::new(),
            faulty_source: None,
            sites: Vec::new(),
            pages: false,
            quiet: None,
            notice: None,
            repeats: 0,
            acknowledged: None,
            assigned_to: None,
            approved: None,
            published: false,
            ended: None,
            merged_into: None,
            exercise,
            raised_at: now,
            updated_at: now,
        })
    }

    /// A case of which people know what the alarm says.
    pub(super) fn of(alarm: Alarm) -> Self {
        Self {
            members: Vec::new(),
            findings: BTreeMap::new(),
            fault: None,
            known: Known::of(&alarm),
            owes_page: false,
            worsened_in: 0,
            relabelled_in: 0,
            paged_at: alarm.updated_at,
            subsided_at: alarm.updated_at,
            clear_after: Span::ZERO,
            alarm,
        }
    }

    pub(super) fn is_raised(&self) -> bool {
        self.alarm.revision > 0
    }

    /// Whether the sources still see it, whatever people have made of its alarm.
    pub(super) fn goes_on(&self) -> bool {
        self.fault.is_some() || self.members.iter().any(Member::is_active)
    }

    /// The incidents that were real, and for which no other speaks. One that has merged into a table that is not
    /// announced counts as ended: its alarm was not false.
    pub(super) fn standing(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| match &member.status {
            Status::Active | Status::Ended => true,
            Status::Merged(heir) => self.members.iter().all(|other| other.id != *heir),
            Status::Withdrawn => false,
        })
    }

    pub(super) fn member(&mut self, id: &TableId) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.id == *id)
    }

    /// Drops what is beyond [`MAX_LISTED`], and returns the incidents among that. The first always stays.
    pub(super) fn trim(&mut self) -> Vec<TableId> {
        while self.findings.len() > MAX_LISTED {
            let oldest = self.findings.iter().min_by_key(|(_, it)| (it.active, it.opened_at));
            let oldest = oldest.map(|(id, _)| id.clone()).unwrap_or_default();
            self.findings.remove(&oldest);
        }
        let excess = self.members.len().saturating_sub(MAX_LISTED);
        let over = self.members.extract_if(self.members.len().min(1).., |member| !member.is_active());
        over.take(excess).map(|member| member.id).collect()
    }
}

impl Member {
    pub(super) fn of(incident: &Incident, adopted: bool) -> Self {
        let vouches = |decision: &Decision| {
            use Decision::{Confirm, Redraw, Relabel, Split};
            matches!(decision, Confirm | Relabel { .. } | Redraw { .. } | Split { .. })
        };
        Self {
            id: incident.id.clone(),
            label: incident.label.clone(),
            confidence: incident.confidence,
            area: incident.area(),
            interval: incident.interval,
            status: incident.status.clone(),
            confirmed: incident.decisions.iter().any(|ruling| vouches(&ruling.decision)),
            apart: incident.decisions.iter().any(|it| matches!(it.decision, Decision::Split { .. })),
            announced_at: incident.detection.at,
            updated_at: incident.updated_at,
            adopted,
        }
    }

    pub(super) fn is_active(&self) -> bool {
        self.status == Status::Active
    }
}

impl Finding {
    pub(super) fn of(situation: &Situation) -> Self {
        Self {
            rule: situation.rule.clone(),
            title: situation.title.clone(),
            incidents: situation.incidents.clone(),
            active: situation.status == SituationStatus::Active,
            opened_at: situation.opened_at,
        }
    }
}
