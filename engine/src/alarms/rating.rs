//! What an alarm would say now, from its grounds, the policy and the notices.
//!
//! Incidents that have ended still count for its name and severity, so that a flood's alarm does not end as that
//! of its last jam. Only those that go on count for its area and urgency.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use roundtable_ontology::{
    Alarm, AlarmStatus, Area, Category, Certainty, Interval, Name, Quiet, Severity, Span, Timestamp, Urgency,
};

use super::Terms;
use super::case::{Case, Finding, Member};
use super::notices::{Board, Hush};
use super::policy::{LabelPolicy, SituationPolicy};

/// Long enough for a shift to see what happened while it was busy.
const CLEAR_AFTER: Span = Span::hours(2);

pub(super) struct Rated {
    /// With all that people have done left as it was.
    pub(super) alarm: Alarm,
    /// The labels and rules for which the policy calls for a person.
    pub(super) calls: BTreeSet<Name>,
    /// Whether its gravest part is going on.
    pub(super) acute: bool,
    pub(super) clear_after: Span,
}

/// One reason for an alarm: an incident, a situation or a fault.
struct Ground<'a> {
    name: &'a str,
    severity: Severity,
    urgency: Urgency,
    active: bool,
    calls: bool,
    hushed_by: Option<Hush<'a>>,
}

impl Case {
    /// `None` if nothing bears the alarm out any more.
    pub(super) fn rate(&self, board: &Board, now: Timestamp, terms: Terms<'_>) -> Option<Rated> {
        if self.alarm.faulty_source.is_some() {
            return Some(self.rate_fault(board, now, terms));
        }
        let members: Vec<_> = self.standing().collect();
        let mut grounds: Vec<_> = members.iter().map(|member| incident(member, board, terms)).collect();
        let rank = |&position: &usize| {
            let Ground { name, severity, calls, .. } = grounds[position];
            (severity, calls, terms.lineage(name).count(), Reverse(position))
        };
        let lead = members[(0..members.len()).max_by_key(rank)?];
        let peers = || members.iter().filter(|member| member.label == lead.label);
        let confidence = peers().map(|member| member.confidence).fold(0.0, f64::max);

        let findings = self.speaking(terms);
        grounds.extend(
            findings.iter().map(|(finding, policy)| situation(finding, policy, &members, board, terms)),
        );
        let titles = findings.iter().filter(|(finding, _)| finding.incidents.contains(&lead.id));
        let title =
            titles.max_by_key(|(it, policy)| (policy.severity, it.incidents.len(), Reverse(it.opened_at)));

        let policy = terms.of_label(&lead.label);
        let headline = title.map(|(finding, _)| readable(&finding.title)).or_else(|| policy.headline.clone());
        let area = self.area(&members);
        let alarm = Alarm {
            status: if self.goes_on() { AlarmStatus::Active } else { AlarmStatus::Subsided },
            headline: headline.unwrap_or_else(|| readable(&lead.label)),
            label: lead.label.clone(),
            certainty: match confidence {
                _ if peers().any(|member| member.confirmed) => Certainty::Observed,
                _ if confidence > terms.policy.likely_above => Certainty::Likely,
                _ if confidence > terms.policy.possible_above => Certainty::Possible,
                _ => Certainty::Unlikely,
            },
            confidence,
            sites: area.as_ref().map(|area| terms.policy.sites.within(area)).unwrap_or_default(),
            area,
            interval: span(&members)?,
            incidents: self.members.iter().map(|member| member.id.clone()).collect(),
            situations: self.findings.keys().cloned().collect(),
            ..self.alarm.clone()
        };
        Some(weigh(alarm, &grounds, policy))
    }

    fn rate_fault(&self, board: &Board, now: Timestamp, terms: Terms<'_>) -> Rated {
        let (policy, active) = (terms.of_label(Alarm::SOURCE_FAULT), self.fault.is_some());
        let hushed_by = board.hushing(Alarm::SOURCE_FAULT, None, terms);
        let start = self.alarm.interval.start();
        let alarm = Alarm {
            status: if active { AlarmStatus::Active } else { AlarmStatus::Cleared },
            headline: self.fault.clone().unwrap_or_else(|| self.alarm.headline.clone()),
            label: Alarm::SOURCE_FAULT.into(),
            certainty: Certainty::Likely,
            confidence: 1.0,
            interval: if active { Interval::since(start) } else { Interval::between(start, now) },
            ..self.alarm.clone()
        };
        weigh(alarm, &[Ground::new(Alarm::SOURCE_FAULT, &policy, active, hushed_by)], policy)
    }

    /// The situations that are about this alarm. Others only have an incident of it among theirs.
    fn speaking(&self, terms: Terms<'_>) -> Vec<(&Finding, SituationPolicy)> {
        let speaks = |(finding, policy): &(&Finding, SituationPolicy)| {
            let mut own = self.members.iter().filter(|member| finding.incidents.contains(&member.id));
            own.clone().count() == finding.incidents.len()
                || policy.about.as_ref().is_some_and(|about| own.any(|it| terms.is(&it.label, about)))
        };
        self.findings.values().map(|finding| (finding, terms.of_rule(&finding.rule))).filter(speaks).collect()
    }

    /// The hull of what goes on, or else the area that it last had.
    fn area(&self, members: &[&Member]) -> Option<Area> {
        let goes_on = self.goes_on();
        if !goes_on && self.is_raised() {
            return self.alarm.area.clone();
        }
        let areas: Vec<_> =
            members.iter().filter(|it| it.is_active() == goes_on).map(|it| it.area.clone()).collect();
        let hull = if areas.len() > 1 { Area::hull(&areas) } else { None };
        hull.or_else(|| areas.into_iter().next())
    }
}

impl<'a> Ground<'a> {
    fn new(name: &'a str, policy: &LabelPolicy, active: bool, hushed_by: Option<Hush<'a>>) -> Self {
        let severity = policy.severity.unwrap_or(Severity::Moderate);
        let urgency = policy.urgency.unwrap_or(Urgency::Expected);
        Self { name, severity, urgency, active, calls: policy.calls(), hushed_by }
    }
}

fn incident<'a>(member: &'a Member, board: &'a Board, terms: Terms<'_>) -> Ground<'a> {
    let policy = terms.of_label(&member.label);
    let hushed_by = board.hushing(&member.label, Some(&member.area), terms);
    let mut ground = Ground::new(&member.label, &policy, member.is_active(), hushed_by);
    let is_large = policy.raise_above_km2.is_some_and(|limit| member.area.area_km2() > limit);
    let at_site = || !terms.policy.sites.within(&member.area).is_empty();
    if is_large || (policy.raise_at_sites == Some(true) && at_site()) {
        ground.severity = match ground.severity {
            Severity::Minor => Severity::Moderate,
            Severity::Moderate => Severity::Severe,
            Severity::Severe | Severity::Extreme => Severity::Extreme,
        };
    }
    ground
}

/// A situation is quiet only if all its incidents are: a planned match does not excuse a fire at it.
fn situation<'a>(
    finding: &'a Finding,
    policy: &SituationPolicy,
    members: &[&Member],
    board: &'a Board,
    terms: Terms<'_>,
) -> Ground<'a> {
    let own = members.iter().filter(|member| finding.incidents.contains(&member.id));
    let notices: Option<Vec<_>> =
        own.clone().map(|it| board.hushing(&it.label, Some(&it.area), terms)).collect();
    Ground {
        name: &finding.rule,
        severity: policy.severity.unwrap_or(Severity::Minor),
        urgency: policy.urgency.unwrap_or(Urgency::Past),
        active: finding.active && own.clone().any(|member| member.is_active()),
        calls: policy.pages == Some(true),
        hushed_by: notices.and_then(|notices| notices.first().copied()),
    }
}

/// Gives the alarm the worst that any ground says, and decides whether it pages.
fn weigh(alarm: Alarm, grounds: &[Ground<'_>], lead: LabelPolicy) -> Rated {
    let severity = grounds.iter().map(|ground| ground.severity).fold(Severity::Minor, Ord::max);
    let active = grounds.iter().filter(|ground| ground.active);
    let calling = grounds.iter().filter(|ground| ground.calls);
    let pages = calling.clone().any(|ground| ground.hushed_by.is_none());
    let hush = calling.clone().chain(grounds).find_map(|ground| ground.hushed_by).filter(|_| !pages);
    let alarm = Alarm {
        category: lead.category.unwrap_or(Category::Other),
        instruction: lead.instruction,
        severity,
        urgency: active.clone().map(|ground| ground.urgency).fold(Urgency::Past, Ord::max),
        pages,
        quiet: hush.map(|hush| hush.reason).or((!pages).then_some(Quiet::Policy)),
        notice: hush.map(|hush| hush.notice.clone()),
        ..alarm
    };
    Rated {
        alarm,
        calls: calling.map(|ground| ground.name.into()).collect(),
        acute: active.clone().any(|ground| ground.severity == severity),
        clear_after: lead.clear_after.unwrap_or(CLEAR_AFTER),
    }
}

fn span(members: &[&Member]) -> Option<Interval> {
    let start = members.iter().map(|member| member.interval.start()).min()?;
    let end = |member: &&Member| (!member.is_active()).then(|| member.interval.end_or(member.updated_at));
    let ends: Option<Vec<_>> = members.iter().map(end).collect();
    let end = ends.and_then(|ends| ends.into_iter().max());
    Some(end.map_or(Interval::since(start), |end| Interval::between(start, end)))
}

/// `power_outage` as `Power outage`.
fn readable(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
