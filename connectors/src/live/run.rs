//! The loop around a connector.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use roundtable_ontology::Span;

use super::backoff::Climbed;
use super::{AnyConnector, Backoff, Failure, Feed, Monitor, Outlet, Setup, Sink, duration};

impl Feed {
    /// Fetches records into `sink`, whatever fails, until it is dropped. That loses nothing which could be resumed.
    pub async fn run(&self, sink: &dyn Sink, monitor: &Monitor) -> Infallible {
        let (setup, mut connector, mut climbed) = (Setup::new(self, false), None, Climbed::default());
        loop {
            let began = Instant::now();
            let session =
                AssertUnwindSafe(self.session(&mut connector, &setup, sink, monitor)).catch_unwind();
            let outcome =
                session.await.unwrap_or_else(|_| Err(Failure::Refused("the connector has failed".into())));
            let backoff = connector.as_ref().map_or(Backoff::UNBUILT, |connector| connector.pauses());
            let pause = match outcome {
                Ok(()) => {
                    monitor.heard(true);
                    let took = Span::from_millis(began.elapsed().as_millis().try_into().unwrap_or(i64::MAX));
                    backoff.after_success(took, self.min_pause)
                }
                Err(failure) => {
                    if monitor.failures_in_a_row() == 0 {
                        climbed = Climbed::default();
                    }
                    let pause = backoff.after(&failure, &mut climbed, self.min_pause);
                    monitor.failed(failure.cause(), setup.showable(&failure.to_string()), pause);
                    connector.take_if(|_| failure.is_refusal());
                    pause
                }
            };
            tokio::time::sleep(duration(pause)).await;
        }
    }

    async fn session(
        &self,
        connector: &mut Option<Box<dyn AnyConnector>>,
        setup: &Setup<'_>,
        sink: &dyn Sink,
        monitor: &Monitor,
    ) -> Result<(), Failure> {
        let connector = match connector {
            Some(connector) => connector,
            None => connector.insert(self.protocol.settings().connector(setup)?),
        };
        let cursor = sink.cursor().await.map_err(Failure::Storage)?;
        connector.attempt(&mut Outlet::new(sink, monitor, setup, cursor)).await
    }
}
