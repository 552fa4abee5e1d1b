//! Experts' decisions. Each is checked in full before anything changes, and published at once.

mod checks;

use roundtable_ontology::{
    Area, Change, Decision, Incident, Interval, Refusal, Ruling, Status, TableId, Timestamp,
};

use super::Manager;
use super::inquiries::detected;
use super::tally::Outcome;
use crate::table::{Claim, Table, obey};

/// What a decision is about, as it stood before.
struct Matter {
    incident: Incident,
    announced: bool,
}

impl Matter {
    /// The event that tells of a decision after which it goes on.
    fn change(&self) -> Change {
        if self.announced { Change::Updated } else { Change::Opened }
    }
}

impl Manager {
    /// Carries out a decision about an incident, or about a table that has announced none.
    ///
    /// `seen` is how many decisions about it the expert knew of. `draft` is what they were shown, and stands in for
    /// a table that has closed since without announcing it.
    pub fn decide(
        &mut self,
        id: &TableId,
        seen: u32,
        ruling: Ruling,
        draft: Option<&Incident>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let matter = self.matter(id, draft, now)?;
        self.check(&matter.incident, seen, &ruling.decision)?;
        if matter.incident.status == Status::Ended {
            self.correct(&matter, &ruling, now);
            return Ok(());
        }
        match &ruling.decision {
            Decision::Confirm | Decision::Relabel { .. } | Decision::Redraw { .. } => {
                self.affirm(&matter, &ruling, now);
            }
            Decision::Reject | Decision::End => self.dismiss(&matter, &ruling, now),
            Decision::Merge { into } => {
                let heir = self.matter(into, None, now)?;
                self.unite(&matter, heir, &ruling, now);
            }
            Decision::Split { parts } => self.split(&matter, parts, &ruling, now),
        }
        Ok(())
    }

    fn matter(&self, id: &TableId, draft: Option<&Incident>, now: Timestamp) -> Result<Matter, Refusal> {
        let (incident, announced) = match (self.tables.get(id), self.past.incident(id), draft) {
            (Some(table), ..) => (table.draft(now, &self.rules), table.published.is_some()),
            (None, Some(closed), _) => (closed.clone(), true),
            (None, None, Some(draft)) => (draft.clone(), false),
            (None, None, None) => {
                let message = format!("there is no open table or recent incident `{id}`");
                return Err(Refusal::Unknown(message));
            }
        };
        Ok(Matter { incident, announced })
    }

    /// The incident as the decision leaves it, but for its status.
    fn ruled(&self, matter: &Matter, ruling: &Ruling, now: Timestamp) -> Incident {
        let mut incident = Incident { updated_at: now, ..matter.incident.clone() };
        if let Decision::Redraw { area } = &ruling.decision {
            incident.drawn_area = Some(area.clone());
        }
        incident.decisions.push(ruling.clone());
        obey(&mut incident, &self.rules.labels);
        if matter.announced { incident } else { detected(incident, now) }
    }

    /// Puts right an incident that has ended.
    fn correct(&mut self, matter: &Matter, ruling: &Ruling, now: Timestamp) {
        let incident = self.ruled(matter, ruling, now);
        self.learn_late(&incident.id, &ruling.decision);
        match ruling.decision {
            Decision::Reject => {
                self.publish(Change::Withdrawn, Incident { status: Status::Withdrawn, ..incident })
            }
            _ => self.publish(Change::Updated, incident),
        }
    }

    fn affirm(&mut self, matter: &Matter, ruling: &Ruling, now: Timestamp) {
        let Incident { id, bounds, drawn_area, .. } = &matter.incident;
        self.uphold(self.ruled(matter, ruling, now), ruling.at.max(now), now);
        // Only a box that came from evidence says where that is; one that was drawn amiss does not.
        let was_found = drawn_area.is_none() && matter.incident.sources().next().is_some();
        if was_found && matches!(ruling.decision, Decision::Redraw { .. }) {
            self.adjust(id, now, |table, _| table.keep_ground(*bounds));
        }
        self.revise(id, matter.change(), now);
    }

    /// Closes the table of what is not real, or is over.
    fn dismiss(&mut self, matter: &Matter, ruling: &Ruling, now: Timestamp) {
        let incident = self.ruled(matter, ruling, now);
        let is_real = ruling.decision == Decision::End;
        let table =
            self.vacate(&incident.id, if is_real { &Outcome::Incident } else { &Outcome::Nothing }, now);
        self.hush(&matter.incident, table.as_ref().and_then(Table::grounds), now);
        if is_real && !matter.announced {
            self.publish(Change::Opened, incident.clone());
        }
        match (is_real, matter.announced) {
            (true, _) => self.publish(Change::Ended, closed(incident, Status::Ended, now)),
            (false, true) => self.publish(Change::Withdrawn, closed(incident, Status::Withdrawn, now)),
            (false, false) => self.past.keep(closed(incident, Status::Withdrawn, now)),
        }
    }

    /// Makes one incident part of another, whose area takes it in for good.
    fn unite(&mut self, part: &Matter, mut heir: Matter, ruling: &Ruling, now: Timestamp) {
        let (merged, whole) = (self.ruled(part, ruling, now), &mut heir.incident);
        let id = whole.id.clone();
        whole.bounds = whole.bounds.union(&merged.bounds);
        whole.interval = Interval::since(whole.interval.start().min(merged.interval.start()));
        if let Some(drawn) = whole.drawn_area.take() {
            whole.drawn_area = Area::hull(&[drawn, merged.area()]).or_else(|| Some(whole.bounds.into()));
        }
        self.uphold(self.ruled(&heir, ruling, now), ruling.at.max(now), now);

        let table = self.vacate(&merged.id, &Outcome::Merged(id.clone()), now);
        self.adjust(&id, now, |whole, rules| {
            let published = || Claim::of(&merged, &rules.labels).leaves;
            whole.annex(&merged, table.as_ref().map_or_else(published, |it| it.leaves(&rules.labels)));
            table.into_iter().for_each(|table| whole.absorb(table, rules));
        });
        self.revise(&id, heir.change(), now);
        let merged = closed(merged, Status::Merged(id), now);
        if part.announced { self.publish(Change::Merged, merged) } else { self.past.keep(merged) }
    }

    /// Gives each part a table of its own, with the evidence that lies there.
    fn split(&mut self, matter: &Matter, parts: &[Area], ruling: &Ruling, now: Timestamp) {
        let first = &matter.incident.id;
        let whole = self.tables.remove(first);
        if let Some(whole) = &whole {
            self.regions.remove(&whole.region, first.clone());
            // The first part's table takes its place, and is no new one.
            self.tally.opened -= 1;
        }
        for (number, area) in parts.iter().enumerate() {
            let turn = format!("{}.{number}", matter.incident.decisions.len());
            let id = if number == 0 { first.clone() } else { self.new_id(now, &[first.as_str(), &turn]) };
            let part = Matter {
                incident: Incident {
                    id: id.clone(),
                    drawn_area: Some(area.clone()),
                    ..matter.incident.clone()
                },
                announced: matter.announced && number == 0,
            };
            let mut table =
                Table::upholding(self.ruled(&part, ruling, now), ruling.at.max(now), now, &self.rules);
            table.keep_ground(matter.incident.bounds);
            whole.iter().for_each(|whole| table.inherit(whole, &self.rules));
            self.open(table, now);
            self.infer_on(&id, now);
            self.revise(&id, part.change(), now);
        }
    }
}

fn closed(incident: Incident, status: Status, now: Timestamp) -> Incident {
    let start = incident.interval.start();
    Incident { status, interval: Interval::between(start, now.max(start)), ..incident }
}
