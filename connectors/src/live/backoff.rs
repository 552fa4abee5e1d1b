//! How long a feed pauses.

use roundtable_ontology::Span;

use super::Failure;

/// A server may ask for longer, but it would be a slip.
const LONGEST_ASKED: Span = Span::hours(1);
/// A pause is longer by up to this share, so that clients which failed together do not come back together. It is
/// never shorter, since services state the least that they expect.
const JITTER: f64 = 0.25;

/// The pauses after failures in a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ladder {
    first: Span,
    longest: Span,
    doubles: bool,
}

impl Ladder {
    /// Each pause is longer by `step`.
    pub(super) const fn linear(step: Span, longest: Span) -> Self {
        Self { first: step, longest, doubles: false }
    }

    /// Each pause is twice as long.
    pub(super) const fn doubling(first: Span, longest: Span) -> Self {
        Self { first, longest, doubles: true }
    }

    fn rung(self, failures: u32, first: Option<Span>) -> Span {
        let first = first.unwrap_or(self.first);
        let times = if self.doubles { 1 << failures.saturating_sub(1).min(30) } else { failures.max(1) };
        (first * f64::from(times)).min(self.longest.max(first))
    }
}

/// A connector's pauses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Backoff {
    /// From the start of one poll to the next. A stream has none, and comes back as after a network's failure.
    pub(super) every: Option<Span>,
    /// After a connection that failed, broke or stalled.
    pub(super) network: Ladder,
    /// After an HTTP error, garbage or a refusal.
    pub(super) status: Ladder,
    /// After a 429.
    pub(super) rate_limit: Ladder,
}

/// The failures on each ladder since the feed last worked. They are counted apart, or the 429 that often greets the
/// end of an outage would cost the longest pause of all.
#[derive(Default)]
pub(super) struct Climbed {
    network: u32,
    status: u32,
    rate_limit: u32,
}

impl Backoff {
    /// For a connector that cannot even be built, as when its key is missing.
    pub(super) const UNBUILT: Self = {
        let ladder = Ladder::doubling(Span::seconds(1), Span::minutes(1));
        Self { every: None, network: ladder, status: ladder, rate_limit: ladder }
    };

    /// For polls. The longest pause is short, since the outage may be the incident.
    pub(super) fn polling(every: Span) -> Self {
        let failing = Ladder::doubling(every.min(Span::seconds(5)), Span::minutes(1));
        let rate_limit = Ladder::doubling((every * 2.0).min(Span::minutes(1)), Span::minutes(10));
        Self { every: Some(every), network: failing, status: failing, rate_limit }
    }

    /// After a session that went well and took so long.
    pub(super) fn after_success(&self, took: Span, min_pause: Option<Span>) -> Span {
        match self.every {
            // A server that is slower than the polls still gets some rest.
            Some(every) => (every + took * -1.0).max(every * 0.1),
            None => jittered(self.network.rung(1, min_pause)),
        }
    }

    /// After a failure, which is one more step on its ladder.
    pub(super) fn after(&self, failure: &Failure, climbed: &mut Climbed, min_pause: Option<Span>) -> Span {
        let Climbed { network, status, rate_limit } = climbed;
        let (ladder, failures, asked) = match *failure {
            Failure::Network(_) | Failure::Stalled | Failure::Storage(_) => (self.network, network, None),
            Failure::Status { status: 420 | 429, retry_after } => (self.rate_limit, rate_limit, retry_after),
            Failure::Status { retry_after, .. } => (self.status, status, retry_after),
            Failure::Garbage(_) | Failure::Refused(_) => (self.status, status, None),
        };
        *failures = failures.saturating_add(1);
        jittered(ladder.rung(*failures, min_pause).max(asked.unwrap_or(Span::ZERO).min(LONGEST_ASKED)))
    }
}

fn jittered(pause: Span) -> Span {
    pause * (1.0 + JITTER * fastrand::f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_rise_to_a_limit() {
        let (first, longest) = (Span::seconds(5), Span::seconds(60));
        let rungs = |ladder: Ladder| [1, 2, 3, u32::MAX].map(|failures| ladder.rung(failures, None));
        assert_eq!(rungs(Ladder::doubling(first, longest)), [5, 10, 20, 60].map(Span::seconds));
        assert_eq!(rungs(Ladder::linear(first, longest)), [5, 10, 15, 60].map(Span::seconds));
    }

    #[test]
    fn a_server_is_left_alone_for_as_long_as_it_asks_within_reason() {
        let backoff = Backoff::polling(Span::seconds(10));
        for (asked, least) in [(-5, 20), (300, 300), (i64::MAX, 3600)] {
            let failure = Failure::Status { status: 429, retry_after: Some(Span::seconds(asked)) };
            let pauses: Vec<_> =
                (0..50).map(|_| backoff.after(&failure, &mut Climbed::default(), None)).collect();
            let allowed = Span::seconds(least)..=Span::seconds(least) * (1.0 + JITTER);
            assert!(pauses.iter().all(|pause| allowed.contains(pause)), "{pauses:?}");
            assert!(pauses.iter().any(|pause| *pause != pauses[0]));
        }
    }
}
