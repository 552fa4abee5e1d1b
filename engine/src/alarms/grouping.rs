//! Which incidents are one event, and so have one alarm.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use roundtable_ontology::{
    AlarmStatus, Change, Incident, IncidentEvent, Name, Record, Situation, SituationStatus, Status, TableId,
    Timestamp,
};

use super::case::{Case, Finding, Member};
use super::{Alarms, TOUCH, Terms};

/// Why two alarms become one.
#[derive(Clone, Copy, PartialEq)]
enum Bond {
    /// Two tables saw the same thing.
    Duplicate,
    /// Different things belong to one event.
    Situation,
}

impl Alarms {
    pub(super) fn group(&mut self, changes: &[Record], now: Timestamp, terms: Terms<'_>) {
        let incidents = changes.iter().filter_map(|record| match record {
            Record::Incident(event) => Some(event),
            _ => None,
        });
        incidents.clone().for_each(|event| self.follow_incident(event, now, terms));
        // Only now is every heir known.
        for IncidentEvent { incident, .. } in incidents {
            if let Status::Merged(heir) = &incident.status {
                self.follow_merge(&incident.id, heir, now, terms);
            }
        }
        for record in changes {
            if let Record::Situation(event) = record {
                self.follow_situation(&event.situation, now, terms);
            }
        }
        for id in &self.stale {
            for dropped in self.cases.get_mut(id).map(Case::trim).unwrap_or_default() {
                self.owners.remove(&dropped);
            }
        }
    }

    fn follow_incident(&mut self, event: &IncidentEvent, now: Timestamp, terms: Terms<'_>) {
        let incident = &event.incident;
        let Some(id) = self.owners.get(&incident.id).cloned() else {
            if event.change == Change::Opened || incident.status == Status::Active {
                self.admit(incident, now, terms);
            }
            return;
        };
        let Some(case) = self.cases.get_mut(&id) else { return };
        match case.member(&incident.id) {
            Some(member) => *member = Member::of(incident, member.adopted),
            None => case.members.push(Member::of(incident, false)),
        }
        let exercise = case.alarm.exercise;
        while let Some(stranger) = self.cases.get_mut(&id).and_then(|case| case.take_stranger(terms)) {
            self.open(Member { adopted: false, ..stranger }, now, exercise);
        }
        self.stale.insert(id);
    }

    /// Lets a new incident continue an alarm, or else gives it its own.
    fn admit(&mut self, incident: &Incident, now: Timestamp, terms: Terms<'_>) {
        let member = Member::of(incident, false);
        let hosts =
            self.cases.values_mut().filter(|case| !member.apart && case.is_continued_by(incident, terms));
        match hosts.min_by_key(|case| (case.alarm.status, case.alarm.raised_at)) {
            Some(case) => {
                // Whoever has acknowledged a vague `disaster` has not seen the outage that now shows up in it.
                let is_foretold = case.beside(incident, terms).any(|it| terms.is(&it.label, &incident.label));
                case.owes_page |=
                    !is_foretold && !case.is_unseen() && terms.of_label(&incident.label).calls();
                case.members.push(Member { adopted: true, ..member });
                self.owners.insert(incident.id.clone(), case.alarm.id.clone());
                self.stale.insert(case.alarm.id.clone());
            }
            None => self.open(member, now, terms.policy.exercise),
        }
    }

    fn open(&mut self, member: Member, now: Timestamp, exercise: bool) {
        let id = Name::from(format!("alarm-{}", member.id));
        self.owners.insert(member.id.clone(), id.clone());
        let new = || Case::new(id.clone(), now, exercise);
        self.cases.entry(id.clone()).or_insert_with(new).members.push(member);
        self.stale.insert(id);
    }

    fn follow_merge(&mut self, merged: &TableId, heir: &TableId, now: Timestamp, terms: Terms<'_>) {
        let Some(id) = self.owners.get(merged).cloned() else { return };
        if self.owners.contains_key(heir) {
            return self.join(&[merged.clone(), heir.clone()], Bond::Duplicate, now, terms);
        }
        // If the heir is announced later, it continues this alarm.
        self.owners.insert(heir.clone(), id);
    }

    fn follow_situation(&mut self, situation: &Situation, now: Timestamp, terms: Terms<'_>) {
        for (id, case) in &mut self.cases {
            if case.findings.remove(&situation.id).is_some() {
                self.stale.insert(id.clone());
            }
        }
        if situation.status == SituationStatus::Retracted {
            return;
        }
        if terms.of_rule(&situation.rule).joins == Some(true) {
            self.join(&situation.incidents, Bond::Situation, now, terms);
        }
        self.list(situation);
    }

    /// Notes a situation in the cases of its incidents.
    pub(super) fn list(&mut self, situation: &Situation) {
        for id in situation.incidents.iter().filter_map(|incident| self.owners.get(incident)) {
            if let Some(case) = self.cases.get_mut(id) {
                case.findings.insert(situation.id.clone(), Finding::of(situation));
                self.stale.insert(id.clone());
            }
        }
    }

    /// Makes the alarms of these incidents one.
    fn join(&mut self, incidents: &[TableId], bond: Bond, now: Timestamp, terms: Terms<'_>) {
        let ids: BTreeSet<_> = incidents.iter().filter_map(|incident| self.owners.get(incident)).collect();
        let mut cases: Vec<_> = ids.into_iter().filter_map(|id| self.cases.get(id)).collect();
        if bond == Bond::Situation {
            cases.retain(|case| case.alarm.status.is_open() || case.goes_on());
            // A flood and a fire that share no more than a jam are two events, and need two crews.
            let calls = |member: &Member| terms.of_label(&member.label).calls();
            let is_about =
                |case: &Case| case.members.iter().any(|it| calls(it) && incidents.contains(&it.id));
            if cases.iter().any(|case| is_about(case)) {
                cases.retain(|case| is_about(case) || !case.members.iter().any(calls));
            }
        }
        cases.sort_by_key(|case| case.seniority());
        let Some((heir, others)) = cases.split_first() else { return };
        // A rule must not draw an exercise into a real event, nor undo an expert's split.
        let is_apart = |case: &Case| case.members.iter().any(|member| member.apart);
        let joins = |case: &&&Case| {
            bond == Bond::Duplicate
                || (case.alarm.exercise == heir.alarm.exercise && !(is_apart(case) && is_apart(heir)))
        };
        let others: Vec<_> = others.iter().filter(joins).map(|case| case.alarm.id.clone()).collect();
        let id = heir.alarm.id.clone();
        let Some(mut heir) = self.cases.remove(&id) else { return };

        for other in &others {
            let Some(case) = self.cases.get_mut(other) else { continue };
            heir.owes_page |= match bond {
                Bond::Duplicate => case.is_unseen() && case.alarm.severity > heir.alarm.severity,
                Bond::Situation if case.is_raised() => case.is_unseen() && !heir.is_unseen(),
                Bond::Situation => case.rate(&self.board, now, terms).is_some_and(|it| it.alarm.pages),
            };
            if case.is_unseen() {
                // The reminders that it had left must not be lost to an alarm that has spent its own.
                heir.alarm.repeats = heir.alarm.repeats.min(case.alarm.repeats);
            }
            case.known.acute = false;
            heir.members.append(&mut case.members);
            heir.findings.append(&mut case.findings);
            heir.alarm.assigned_to = heir.alarm.assigned_to.take().or_else(|| case.alarm.assigned_to.clone());
            if case.is_raised() {
                case.alarm.merged_into = Some(id.clone());
                self.records.push_back(Record::Alarm(case.end(AlarmStatus::Merged, None, now)));
            }
        }
        self.owners
            .values_mut()
            .filter(|owner| others.contains(owner))
            .for_each(|owner| owner.clone_from(&id));
        heir.members.sort_by_key(|member| member.announced_at);
        // These now belong here for a better reason than their place.
        heir.members.iter_mut().filter(|it| incidents.contains(&it.id)).for_each(|it| it.adopted = false);
        self.stale.insert(id.clone());
        self.cases.insert(id, heir);
    }
}

impl Case {
    /// The least goes on when alarms are joined: the oldest, unless people would lose one that they follow.
    fn seniority(&self) -> impl Ord + use<> {
        let alarm = &self.alarm;
        let followed =
            Reverse((self.is_raised(), alarm.status.is_open(), alarm.approved.is_some(), alarm.published));
        (alarm.exercise, followed, alarm.raised_at, self.members.first().map(|first| first.announced_at))
    }

    fn is_continued_by(&self, incident: &Incident, terms: Terms<'_>) -> bool {
        if !self.alarm.status.is_open() || self.alarm.exercise != terms.policy.exercise {
            return false;
        }
        let label = incident.label.as_str();
        // A vague `disaster` inside a snowstorm may be anything, and must not hide behind its acknowledgement.
        let fits = |member: &Member| {
            terms.is(label, &member.label)
                || terms.lineage(&member.label).nth(1) == Some(label)
                || (terms.is(&member.label, label) && !terms.of_label(label).calls())
        };
        self.beside(incident, terms).any(fits)
    }

    /// Its incidents that touch this one, and go on or have ended lately.
    fn beside(&self, incident: &Incident, terms: Terms<'_>) -> impl Iterator<Item = &Member> {
        let is_recent = move |member: &Member| {
            member.is_active() || incident.updated_at <= member.updated_at + terms.policy.continue_within
        };
        let reach = incident.bounds.padded(TOUCH);
        self.standing().filter(move |it| it.area.bounds().intersects(&reach) && is_recent(it))
    }

    /// Takes out an adopted incident whose label no longer fits any of the others.
    fn take_stranger(&mut self, terms: Terms<'_>) -> Option<Member> {
        let is_stranger = |member: &Member| {
            let mut others = self.standing().filter(|it| it.id != member.id).peekable();
            others.peek().is_some() && others.all(|other| !terms.akin(&other.label, &member.label))
        };
        let position = self.members.iter().position(|it| it.adopted && it.is_active() && is_stranger(it))?;
        let stranger = self.members.remove(position);
        self.findings.retain(|_, finding| finding.incidents != [stranger.id.clone()]);
        Some(stranger)
    }
}
