//! A source's recordings, given out as if they were arriving.

use roundtable_connectors::read::{Order, ReadError};
use roundtable_ontology::{Observation, Timestamp};

use super::Charter;

#[derive(Default)]
pub(super) struct Play {
    recording: Option<Box<dyn Iterator<Item = Result<Observation, ReadError>>>>,
    next: Option<Observation>,
}

impl Play {
    /// The source's `play`, from this time on. A recording that cannot be read ends there.
    pub(super) fn open(charter: &Charter, from: Timestamp) -> Self {
        let Charter { source, deployment, .. } = charter;
        if source.play.is_empty() {
            return Self::default();
        }
        // A replay starts again when it finds disorder. This cannot take back what it has said, so it sorts first.
        let recording =
            deployment.reader(source).open(&source.play, Order::Unknown).inspect_err(complain).ok();
        let is_own = charter.sieve();
        let recording =
            recording.map(|all| Box::new(all.filter(move |it| it.as_ref().map_or(true, &is_own))) as Box<_>);
        let mut play = Self { recording, next: None };
        play.pop();
        while play.pop_before(from).is_some() {}
        play
    }

    pub(super) fn next_time(&self) -> Option<Timestamp> {
        self.next.as_ref().map(Observation::time)
    }

    pub(super) fn pop_before(&mut self, limit: Timestamp) -> Option<Observation> {
        self.next_time().filter(|&time| time < limit).and_then(|_| self.pop())
    }

    fn pop(&mut self) -> Option<Observation> {
        let next = self.recording.as_mut().and_then(|recording| recording.next()?.inspect_err(complain).ok());
        std::mem::replace(&mut self.next, next)
    }
}

fn complain(error: &ReadError) {
    tracing::error!(%error, "the recording is played no further");
}
