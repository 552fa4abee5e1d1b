//! The alerts that are held, and what later messages have done to them, in whatever order they came.

use std::collections::BTreeMap;

use roundtable_ontology::{Alert, AlertKind, AlertReference, Hazard, Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::Briefing;
use super::warning::Warning;

/// A continent's weather services issue a few thousand a day.
const MAX_MESSAGES: usize = 20_000;
const MAX_MENTIONS: usize = 100_000;
/// Of all areas together: about a hundred megabytes.
const MAX_CORNERS: usize = 3_000_000;
/// A message is kept this long after its end: for sensors that report daily, and to know its repeats.
const KEPT: Span = Span::days(3);
/// What was called off before it came is awaited this long, which is as long as it could be in force.
const AWAITED: Span = Span::days(31);

/// What tells one message from another. Some issuers use an identifier again for the update.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    identifier: Name,
    sent: Timestamp,
    sender: Name,
}

#[derive(Debug, Serialize, Deserialize)]
struct Message {
    is_summary: bool,
    warnings: Vec<Warning>,
}

/// That the message `by` has taken the place of the one that `of` refers to.
#[derive(Debug, Serialize, Deserialize)]
struct Mention {
    of: AlertReference,
    by: Key,
}

impl Mention {
    /// Issuers misspell the sender or the time in a reference, and an index has a sender of its own. So beside the
    /// identifier, one of them has to fit.
    fn hits(&self, key: &Key) -> bool {
        let Self { of, by } = self;
        let is_earlier = key.sent < by.sent || (key.sent == by.sent && key.identifier != by.identifier);
        is_earlier
            && (of.sender.as_ref() == Some(&key.sender)
                || by.sender == key.sender
                || of.sent == Some(key.sent))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Register {
    messages: BTreeMap<Key, Message>,
    /// By the identifier that they refer to.
    mentions: BTreeMap<Name, Vec<Mention>>,
}

impl Register {
    pub(super) fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.messages.values().flat_map(|message| &message.warnings)
    }

    pub(super) fn warnings_mut(&mut self) -> impl Iterator<Item = &mut Warning> {
        self.messages.values_mut().flat_map(|message| &mut message.warnings)
    }

    /// Applies an actual alert, update or cancellation. If it changes nothing of its own, it says why.
    pub(super) fn take(&mut self, alert: &Alert, briefing: &Briefing) -> Result<(), &'static str> {
        let key =
            Key { identifier: alert.identifier.clone(), sent: alert.sent, sender: alert.sender.clone() };
        let mut predecessors = self.make_way(&key, alert.is_summary)?;
        // Whatever became of this message since, those before it are over.
        let own = AlertReference { sender: None, identifier: key.identifier.clone(), sent: None };
        for of in alert.references.iter().cloned().chain([own]) {
            predecessors.extend(self.note(Mention { of, by: key.clone() }));
        }

        let is_end = |hazard: &Hazard| alert.kind == AlertKind::Cancel || hazard.is_all_clear;
        let refers_to_others = alert.references.iter().any(|it| it.identifier != alert.identifier);
        let (mut warnings, mut refusal) = (Vec::new(), None);
        for (number, hazard) in alert.hazards.iter().enumerate() {
            match (is_end(hazard), refers_to_others) {
                (true, true) => {}
                (true, false) => self.clear_like(alert, hazard, briefing),
                (false, _) => match Warning::of(alert, number, briefing) {
                    Ok(warning) => warnings.push(warning),
                    Err(reason) => refusal = Some(reason),
                },
            }
        }
        let mentions = self.mentions.get(&key.identifier).into_iter().flatten();
        if let Some(end) = mentions.filter(|it| it.hits(&key)).map(|it| it.by.sent).min() {
            warnings.iter_mut().for_each(|warning| warning.call_off(end));
        }
        self.hand_over(&predecessors, &mut warnings, alert.sent);
        let outcome = refusal.filter(|_| warnings.is_empty()).map_or(Ok(()), Err);
        self.messages.insert(key, Message { is_summary: alert.is_summary, warnings });
        outcome
    }

    /// Forgets what is long over and, beyond the limits, what ends first. Says how many alerts that cost.
    pub(super) fn tidy(&mut self, now: Timestamp) -> u64 {
        let end = |key: &Key, message: &Message| {
            message.warnings.iter().map(|it| it.until).fold(key.sent, Ord::max)
        };
        self.messages.retain(|key, message| now - end(key, message) < KEPT);

        let corners = |message: &Message| message.warnings.iter().map(Warning::corners).sum::<usize>();
        let (mut held_corners, mut shed) = (self.messages.values().map(corners).sum::<usize>(), 0);
        if self.messages.len() > MAX_MESSAGES || held_corners > MAX_CORNERS {
            let mut by_end: Vec<_> =
                self.messages.iter().map(|(key, it)| (end(key, it), key.clone())).collect();
            by_end.sort_unstable();
            for (end, key) in by_end {
                if self.messages.len() > MAX_MESSAGES || held_corners > MAX_CORNERS {
                    held_corners -= self.messages.remove(&key).as_ref().map_or(0, corners);
                    shed += u64::from(end > now);
                }
            }
        }

        let mut times: Vec<_> = self.mentions.values().flatten().map(|mention| mention.by.sent).collect();
        let excess = times.len().checked_sub(MAX_MENTIONS + 1);
        let horizon = excess.map_or(Timestamp::MIN, |it| *times.select_nth_unstable(it).1).max(now - AWAITED);
        self.mentions.retain(|_, mentions| {
            mentions.retain(|mention| mention.by.sent > horizon);
            !mentions.is_empty()
        });
        shed
    }

    fn named<'a>(&'a mut self, identifier: &'a Name) -> impl Iterator<Item = (&'a Key, &'a mut Message)> {
        let first = Key { identifier: identifier.clone(), sent: Timestamp::MIN, sender: Name::default() };
        self.messages.range_mut(first..).take_while(move |(key, _)| key.identifier == *identifier)
    }

    /// Refuses a repeat. A whole message takes the place of its summary, which is returned as its predecessor.
    fn make_way(&mut self, key: &Key, is_summary: bool) -> Result<Vec<Key>, &'static str> {
        let mut summaries = Vec::new();
        for (held, message) in self.named(&key.identifier).filter(|(held, _)| held.sent == key.sent) {
            if message.is_summary && !is_summary {
                message.warnings.iter_mut().for_each(|warning| warning.call_off(key.sent));
                summaries.push(held.clone());
            } else if held.sender == key.sender || is_summary {
                return Err("repeated");
            }
        }
        Ok(summaries)
    }

    /// Calls off the messages that are mentioned, now and if they come later, and returns those that are held.
    fn note(&mut self, mention: Mention) -> Vec<Key> {
        let mut hit = Vec::new();
        for (key, message) in self.named(&mention.of.identifier).filter(|(key, _)| mention.hits(key)) {
            message.warnings.iter_mut().for_each(|warning| warning.call_off(mention.by.sent));
            hit.push(key.clone());
        }
        self.mentions.entry(mention.of.identifier.clone()).or_default().push(mention);
        hit
    }

    /// An end that refers to nothing is about its sender's earlier warnings of that kind, in that place.
    fn clear_like(&mut self, alert: &Alert, hazard: &Hazard, briefing: &Briefing) {
        let tree = &briefing.knowledge.labels;
        let labels =
            briefing.events.labels(hazard, tree).unwrap_or_else(|| vec![briefing.events.otherwise()]);
        let is_like = |warning: &&mut Warning| {
            labels.iter().any(|&label| warning.labels.contains(tree.name(label)))
                && hazard.areas.iter().any(|area| area.bounds().contains(&warning.bounds.centre().into()))
        };
        let earlier =
            self.messages.iter_mut().filter(|(key, _)| key.sender == alert.sender && key.sent < alert.sent);
        let warnings = earlier.flat_map(|(_, message)| &mut message.warnings);
        warnings.filter(is_like).for_each(|warning| warning.call_off(alert.sent));
    }

    /// Lets an update's sightings go on as those that it has just ended, so that a table sees one event.
    fn hand_over(&mut self, predecessors: &[Key], warnings: &mut [Warning], sent: Timestamp) {
        let mut heirs = warnings.iter_mut().filter(|it| it.sighting.is_some() && it.from <= sent);
        for key in predecessors {
            let Some(Message { warnings: earlier, .. }) = self.messages.get_mut(key) else { continue };
            while let Some(at) = earlier.iter().position(|it| it.sighting.is_some() && it.until == sent)
                && let Some(heir) = heirs.next()
            {
                heir.succeed(earlier.swap_remove(at));
            }
        }
    }
}
