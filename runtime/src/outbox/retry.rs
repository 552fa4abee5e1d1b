//! What follows from a failed attempt.

use roundtable_connectors::webhook::Failure;
use roundtable_ontology::Span;

/// Short, since an alarm may be waiting when the receiver comes back.
const LONGEST_PAUSE: Span = Span::minutes(1);
/// A receiver may ask for longer, but it would be a slip.
const LONGEST_ASKED: Span = Span::hours(1);
/// A message that is refused for its own sake will be refused again, and holds up all behind it. These attempts
/// take two minutes.
const ATTEMPTS_IF_FAULTY: u32 = 8;

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Retry(Span),
    GiveUp,
    Disable,
}

/// After so many `attempts` at a message that has `waited` so long, and may wait for `patience`.
pub(super) fn after(failure: &Failure, attempts: u32, waited: Span, patience: Span) -> Next {
    let pause = Span::seconds(1 << attempts.saturating_sub(1).min(16)).min(LONGEST_PAUSE);
    match failure {
        Failure::Refused { status: 410, .. } => Next::Disable,
        _ if waited >= patience => Next::GiveUp,
        Failure::Refused { status: 400 | 413 | 422, .. } if attempts >= ATTEMPTS_IF_FAULTY => Next::GiveUp,
        Failure::Refused { retry_after: Some(asked), .. } => {
            Next::Retry(pause.max(LONGEST_ASKED.min(*asked)))
        }
        _ => Next::Retry(pause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_yield_to_the_receiver() {
        let next = |status, asked: Option<i64>, attempts, waited| {
            let failure = Failure::Refused { status, retry_after: asked.map(Span::seconds) };
            after(&failure, attempts, Span::hours(waited), Span::days(1))
        };
        let retry = |seconds| Next::Retry(Span::seconds(seconds));
        assert_eq!([1, 2, 3, 900].map(|attempts| next(500, None, attempts, 0)), [1, 2, 4, 60].map(retry));
        assert_eq!([-5, 300, i64::MAX].map(|asked| next(429, Some(asked), 1, 0)), [1, 300, 3600].map(retry));
        assert_eq!([next(500, None, 2, 24), next(413, None, 8, 0)], [Next::GiveUp, Next::GiveUp]);
        assert_eq!(next(410, None, 1, 24), Next::Disable);
    }
}
