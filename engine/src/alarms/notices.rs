//! Notices: planned events, road works, hazards and mutes.

use std::collections::BTreeMap;

use roundtable::Expectation;
use roundtable_ontology::{
    Alarm, Area, LabelId, Name, Notice, NoticeKind, NoticeTerms, Quiet, Record, Refusal, Signed, Span,
    Timestamp,
};
use serde::{Deserialize, Serialize};

use super::{Alarms, Terms, dated_id};

/// Every alarm is held against every notice. A large city plans a few hundred things at a time.
const MAX_NOTICES: usize = 2000;
const MAX_TITLE_CHARS: usize = 200;
/// Whoever needs a longer silence should change the policy, where it is not forgotten.
const LONGEST_MUTE: Span = Span::days(31);
/// Longer than this is more likely a slip in the year.
const LONGEST_NOTICE: Span = Span::days(731);

/// The notices that have not ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Board {
    notices: BTreeMap<Name, Pinned>,
    /// How many were ever posted, so that two of one instant get different ids.
    posted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pinned {
    id: Name,
    terms: NoticeTerms,
    posted: Signed,
    in_force: bool,
}

impl Board {
    pub(super) fn pin(&mut self, Notice { id, terms, posted, lifted }: Notice) {
        self.posted += 1;
        if lifted.is_none() {
            self.notices.insert(id.clone(), Pinned { id, terms, posted, in_force: false });
        }
    }

    /// Starts and ends the notices whose time has come, and says whether there were any.
    pub(super) fn advance(&mut self, now: Timestamp) -> bool {
        let is_due = self.next_deadline().is_some_and(|due| due <= now);
        if is_due {
            self.notices.retain(|_, it| now < it.terms.end);
            self.notices.values_mut().for_each(|it| it.in_force = it.terms.start <= now);
        }
        is_due
    }

    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        self.notices.values().map(|it| if it.in_force { it.terms.end } else { it.terms.start }).min()
    }

    /// The notice that keeps something quiet, and why it does.
    pub(super) fn hushing(&self, label: &str, place: Option<&Area>, terms: Terms<'_>) -> Option<Hush<'_>> {
        self.notices.values().filter(|it| it.in_force).find_map(|Pinned { id, terms: notice, .. }| {
            let reason = match notice.kind {
                NoticeKind::Planned => Quiet::Planned,
                NoticeKind::RoadWorks => Quiet::RoadWorks,
                NoticeKind::Mute => Quiet::Muted,
                NoticeKind::Hazard => return None,
            };
            let is_there =
                |area: &Area| place.is_some_and(|place| covers(area, place, label, notice.kind, terms));
            let applies = notice.area.as_ref().is_none_or(is_there)
                && notice.label.as_ref().is_none_or(|general| terms.is(label, general));
            applies.then_some(Hush { notice: id, reason })
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Hush<'a> {
    pub(super) notice: &'a Name,
    pub(super) reason: Quiet,
}

/// A crowd spills over from its venue, so to touch it is enough. But a muted street must not silence a flood of
/// the whole town, nor a bonfire a blaze beside it, so there the notice has to hold the middle and half of the box.
fn covers(area: &Area, place: &Area, label: &str, kind: NoticeKind, terms: Terms<'_>) -> bool {
    let Some(shared) = area.bounds().intersection(place.bounds()) else { return false };
    if kind == NoticeKind::Mute || terms.of_label(label).calls() {
        2.0 * shared.area_km2() >= place.bounds().area_km2() && area.contains(place.centre())
    } else {
        area.intersects(place)
    }
}

impl Alarms {
    /// Returns the notice's id.
    pub(crate) fn post_notice(
        &mut self,
        notice: NoticeTerms,
        signed: Signed,
        terms: Terms<'_>,
    ) -> Result<Name, Refusal> {
        let notice = checked(notice, signed.at, terms).map_err(Refusal::Invalid)?;
        if self.board.notices.len() >= MAX_NOTICES {
            return Err(Refusal::Conflict(format!(
                "there are {MAX_NOTICES} notices already; lift some first"
            )));
        }
        let id = dated_id("notice", signed.at, &format!("{} {}", self.board.posted, notice.title));
        let notice = Notice { id: id.clone(), terms: notice, posted: signed, lifted: None };
        self.board.pin(notice.clone());
        self.records.push_back(Record::Notice(notice));
        Ok(id)
    }

    pub(crate) fn lift_notice(&mut self, notice: &Name, signed: Signed) -> Result<(), Refusal> {
        let unknown = || Refusal::Unknown(format!("there is no notice `{notice}`, or it has ended"));
        let Pinned { id, terms, posted, .. } = self.board.notices.remove(notice).ok_or_else(unknown)?;
        self.records.push_back(Record::Notice(Notice { id, terms, posted, lifted: Some(signed) }));
        self.mark_all_stale();
        Ok(())
    }

    /// What the notices in force lead the tables to expect.
    pub(crate) fn expectations(&self, now: Timestamp) -> Vec<Expectation> {
        let notices = self.board.notices.values().map(|it| &it.terms);
        let holding = notices.filter(|it| it.kind != NoticeKind::Mute && (it.start..it.end).contains(&now));
        let expectation = |it: &NoticeTerms| {
            Some(Expectation { label: it.label.clone()?, area: it.area.clone()?, grounds: Vec::new() })
        };
        holding.filter_map(expectation).collect()
    }
}

/// The notice with the usual label of its kind if it names none, or what is wrong with it.
fn checked(mut notice: NoticeTerms, now: Timestamp, terms: Terms<'_>) -> Result<NoticeTerms, String> {
    let is_mute = notice.kind == NoticeKind::Mute;
    let usual = match notice.kind {
        NoticeKind::Planned => Some("gathering"),
        NoticeKind::RoadWorks => Some("traffic_disruption"),
        NoticeKind::Hazard | NoticeKind::Mute => None,
    };
    notice.label = notice.label.or(usual.filter(|label| terms.labels.id(label).is_ok()).map(Name::new));
    match notice.label.as_deref() {
        None if !is_mute => return Err("this notice needs a `label`: the kind of incident to expect".into()),
        Some(Alarm::SOURCE_FAULT) if is_mute && notice.area.is_some() => {
            return Err("a source's fault has no place; leave out the `area`".into());
        }
        Some(Alarm::SOURCE_FAULT) | None if is_mute => {}
        label => match terms.labels.id(label.unwrap_or_default()) {
            Ok(LabelId::NOT_INCIDENT) => {
                return Err("`not_incident` raises no alarm; use another label".into());
            }
            Ok(_) => {}
            Err(error) => return Err(error.to_string()),
        },
    }
    let longest = if is_mute { LONGEST_MUTE } else { LONGEST_NOTICE };
    if notice.title.trim().is_empty() || notice.title.chars().count() > MAX_TITLE_CHARS {
        Err(format!("a notice needs a `title` of 1 to {MAX_TITLE_CHARS} characters"))
    } else if !is_mute && notice.area.is_none() {
        Err("only a mute may be without an `area`".into())
    } else if notice.end <= notice.start.max(now) {
        Err(format!("the notice's `end` must be after its `start`, and after the present, {now}"))
    } else if notice.end - notice.start.max(now) > longest {
        Err(format!("a notice of this kind may last at most {longest}"))
    } else {
        Ok(notice)
    }
}
