//! The citizens who have opted in: where they live, when they were last asked, and how often they are right.

use std::collections::BTreeMap;

use roundtable_ontology::{Area, Citizen, Name, Question, Record, Refusal, Timestamp};
use serde::{Deserialize, Serialize};

use super::{ExitRule, Minutes};

/// Reliability is the mean of a Beta distribution. A new member starts as if right three times in four,
const FIRST_RELIABILITY: f64 = 0.75;
const FIRST_WEIGHT: u32 = 4;
/// and it never rests on more answers than this, so that it follows somebody who changes their ways.
const MAX_WEIGHT: u32 = 50;
/// Nobody is believed more than this, so that no one citizen settles a table.
const MOST_BELIEVED: f64 = 0.9;
/// One in ten of a large city.
const MAX_MEMBERS: usize = 100_000;
/// Room for any hash or UUID in hexadecimal.
const MAX_PSEUDONYM_BYTES: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Member {
    citizen: Citizen,
    asked_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Panel(BTreeMap<Name, Member>);

impl Panel {
    pub(super) fn resume(&mut self, citizen: &Citizen) {
        if citizen.active {
            self.0.insert(citizen.pseudonym.clone(), Member { citizen: citizen.clone(), asked_at: None });
        }
    }

    pub(super) fn enrol(
        &mut self,
        pseudonym: Name,
        home: Area,
        minutes: &mut Minutes,
    ) -> Result<(), Refusal> {
        let is_readable = !pseudonym.trim().is_empty() && !pseudonym.contains(char::is_control);
        if !is_readable || pseudonym.len() > MAX_PSEUDONYM_BYTES {
            let message =
                format!("a pseudonym is 1 to {MAX_PSEUDONYM_BYTES} bytes, with no control characters");
            return Err(Refusal::Invalid(message));
        } else if self.0.len() >= MAX_MEMBERS && !self.0.contains_key(&pseudonym) {
            return Err(Refusal::Conflict(format!("the panel is full: it has {MAX_MEMBERS} members")));
        }
        let citizen = Citizen {
            pseudonym: pseudonym.clone(),
            home: None,
            reliability: FIRST_RELIABILITY,
            answers: 0,
            checked: 0,
            active: true,
        };
        self.0.entry(pseudonym.clone()).or_insert(Member { citizen, asked_at: None });
        self.revise(&pseudonym, minutes, |citizen| citizen.home = Some(home));
        Ok(())
    }

    pub(super) fn dismiss(&mut self, pseudonym: &Name, minutes: &mut Minutes) -> Result<(), Refusal> {
        let unknown = || Refusal::Unknown(format!("`{pseudonym}` is not on the panel"));
        let Member { citizen, .. } = self.0.remove(pseudonym).ok_or_else(unknown)?;
        minutes.records.push_back(Record::Citizen(Citizen { home: None, active: false, ..citizen }));
        Ok(())
    }

    /// Whom to ask about an area: of those who live near and have had their rest, the nearest.
    pub(super) fn nearest(&self, area: &Area, rule: &ExitRule, clock: Timestamp) -> Vec<Name> {
        let reach = area.bounds().padded(rule.within_m);
        let rested = self.0.values().filter(|it| it.asked_at.is_none_or(|asked| asked + rule.rest <= clock));
        let near = rested.filter_map(|Member { citizen, .. }| {
            let home = citizen.home.as_ref().filter(|home| reach.intersects(home.bounds()))?;
            let gap = home.distance(area);
            (gap <= rule.within_m)
                .then(|| (gap.0, home.centre().distance(area.centre()).0, &citizen.pseudonym))
        });
        let mut near: Vec<_> = near.collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        near.into_iter().take(rule.citizens).map(|(.., pseudonym)| pseudonym.clone()).collect()
    }

    pub(super) fn note_question(&mut self, question: &Question) {
        if let Some(member) = self.0.get_mut(&question.citizen) {
            member.asked_at = member.asked_at.max(Some(question.asked_at));
        }
    }

    /// The log-likelihood ratio of a member's yes. One who is mostly wrong counts for nothing, and not as the
    /// opposite: that would let them steer by lying.
    pub(super) fn weight(&self, pseudonym: &Name) -> Option<f64> {
        let reliability = self.0.get(pseudonym)?.citizen.reliability.clamp(0.5, MOST_BELIEVED);
        Some((reliability / (1.0 - reliability)).ln())
    }

    pub(super) fn note_reply(&mut self, pseudonym: &Name, minutes: &mut Minutes) {
        self.revise(pseudonym, minutes, |citizen| citizen.answers = citizen.answers.saturating_add(1));
    }

    /// Takes in that an answer has turned out right or wrong.
    pub(super) fn check(&mut self, pseudonym: &Name, was_right: bool, minutes: &mut Minutes) {
        self.revise(pseudonym, minutes, |citizen| {
            citizen.checked = citizen.checked.saturating_add(1);
            let weight = f64::from(citizen.checked.saturating_add(FIRST_WEIGHT).min(MAX_WEIGHT));
            citizen.reliability += (f64::from(u8::from(was_right)) - citizen.reliability) / weight;
        });
    }

    fn revise(&mut self, pseudonym: &Name, minutes: &mut Minutes, change: impl FnOnce(&mut Citizen)) {
        if let Some(Member { citizen, .. }) = self.0.get_mut(pseudonym) {
            change(citizen);
            minutes.records.push_back(Record::Citizen(citizen.clone()));
        }
    }
}
