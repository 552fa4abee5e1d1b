//! How long a table waits before it takes its incident to be over.

use roundtable_ontology::{Interval, Span, Timestamp};

use super::Table;
use crate::Settings;
use crate::evidence::end_of;
use crate::search::{Field, TIME};
use crate::verdict::{SUPPORT, Verdict, saturate, sum_by_site};

/// A long incident may pause for this share of its length: a blizzard shows little at night.
const LULL_SHARE: f64 = 0.25;
/// So may any for this share of the least that its kind lasts: snow is not over after half an hour.
const SHORTEST_SHARE: f64 = 0.5;
const MAX_LULL: Span = Span::hours(12);

impl Table {
    /// Until when the incident was seen after the box's end, and until when its sources reported from there.
    ///
    /// The box ends when most of it is back to normal. A flood that has moved downstream is not over then.
    pub(super) fn last_signs(
        &self,
        field: &Field,
        verdict: &Verdict,
        settings: &Settings,
    ) -> (Timestamp, Timestamp) {
        let evidence = &self.evidence;
        let mut after = verdict.fit.cuboid;
        if let Some(pieces) = &self.pieces {
            let pieces = evidence.cuboid(pieces, Interval::since(self.since));
            for axis in 0..TIME {
                after.low[axis] = after.low[axis].min(pieces.low[axis]);
                after.high[axis] = after.high[axis].max(pieces.high[axis]);
            }
        }
        (after.low[TIME], after.high[TIME]) = (after.high[TIME], f64::INFINITY);
        let mut later = field.within(&after);
        later.retain(|&report| verdict.weights[evidence.sites[evidence.site_of[report]].source] >= SUPPORT);
        let end = |&report: &usize| end_of(&evidence.reports[report].data);
        let heard = later.iter().map(end).max().unwrap_or(verdict.end);
        if self.published.is_none() {
            return (verdict.end, heard);
        }

        later.retain(|report| end(report) > heard - self.lull(verdict, settings));
        let sums = sum_by_site(evidence, field, &later, verdict.leaf);
        let clear = |sum: f64| sum >= settings.even_odds / 2.0;
        let lingering: f64 =
            sums.iter().filter(|&&sum| clear(sum)).map(|&sum| saturate(sum, settings.sensor_limit)).sum();
        later.retain(|&report| {
            clear(sums[evidence.site_of[report]]) && f64::from(field.layer(verdict.leaf)[report]) >= SUPPORT
        });
        let seen = later.iter().map(end).max().filter(|_| lingering >= settings.even_odds);
        let before =
            self.verdict.as_ref().filter(|earlier| earlier.end > earlier.start).map(|_| self.seen_until);
        (seen.max(before).unwrap_or(verdict.end), heard)
    }

    /// When the table closes unless new evidence comes.
    pub(crate) fn deadline(&self, settings: &Settings) -> Timestamp {
        let promised = match self.published {
            Some(_) => self.upheld_until(settings).unwrap_or(Timestamp::MIN),
            None => self.waits_until,
        };
        promised.max(self.end_of_evidence(settings))
    }

    fn end_of_evidence(&self, settings: &Settings) -> Timestamp {
        let Some(verdict) = self.finding() else { return self.opened_at + settings.lull };
        let lull_over = self.seen_until + self.lull(verdict, settings);
        if self.published.is_none() {
            // What is hardly promising gets less patience.
            let patience = if verdict.margin(settings.margin_m).is_some() { 1.0 } else { 0.5 };
            self.seen_until.max(self.opened_at) + self.lull(verdict, settings) * patience
        } else if self.heard_until >= lull_over {
            lull_over
        } else {
            // Silence is not evidence that it is over, but a table cannot follow what nobody reports.
            lull_over.max(self.heard_until + settings.silence.max(verdict.step * 3.0))
        }
    }

    fn lull(&self, verdict: &Verdict, settings: &Settings) -> Span {
        settings
            .lull
            .max(verdict.step * 2.0)
            .max(if self.published.is_some() { verdict.shortest * SHORTEST_SHARE } else { Span::ZERO })
            .max(((verdict.end - self.start(verdict)) * LULL_SHARE).min(MAX_LULL))
    }
}
