//! The actor around the keeper. After a panic or a failure of its disk, it starts again from that.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Message, Supervised};
use roundtable_config::Deployment;
use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::Sensor;
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;

use super::admission::Delivery;
use super::disk::Disk;
use super::keeper::Keeper;
use super::{Charter, Receipt};
use crate::ServiceError;
use crate::panics::Panics;

const MAILBOX: usize = 64;
/// The wall clock is looked at this often.
const TICK: Duration = Duration::from_millis(200);
/// The pause between turns of long work, in which the mailbox is read.
const BREATH: Duration = Duration::from_millis(1);
/// A station that has failed waits this long, since starting may mean reading a long log.
const RETRY: Duration = Duration::from_secs(2);
/// Panics with less than this between them may have their cause in a record of the log.
const CALM: Duration = Duration::from_secs(600);

pub(super) enum Request {
    Observe(Delivery),
    Cursor(String, Receipt<Option<String>>),
    Place(Vec<Sensor>, Receipt),
    Attach { number: u64, send: Sender<Vec<Up>>, held: oneshot::Sender<()> },
    Hear { number: u64, messages: Vec<Down> },
    Detach(u64),
    Reconfigure(Arc<Deployment>),
    Erase(Receipt),
    Stop,
}

/// Works off all that the requests before it have made due.
struct Turn;

impl Message for Request {
    type Result = ();
}

impl Message for Turn {
    type Result = ();
}

pub(super) struct StationActor {
    charter: Charter,
    /// The keeper, or why there is none.
    keeper: Result<Keeper, ServiceError>,
    lock: Option<File>,
    deliveries: Vec<Delivery>,
    turn_is_queued: bool,
    is_resuming: bool,
    next_try: Instant,
    panics: Panics,
    span: tracing::Span,
}

impl StationActor {
    pub(super) fn new(charter: Charter, lock: File) -> Self {
        Self {
            span: tracing::error_span!("agent", source = %charter.source.name),
            charter,
            keeper: Err(ServiceError::Unavailable("the agent is starting".to_owned())),
            lock: Some(lock),
            deliveries: Vec::new(),
            turn_is_queued: false,
            is_resuming: false,
            next_try: Instant::now(),
            panics: Panics::new(CALM),
        }
    }

    /// Runs `work` on the keeper. If it fails or panics, the keeper is given up and the supervisor takes over.
    fn guard<T>(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Keeper) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        let _source = self.span.clone().entered();
        let keeper = self.keeper.as_mut().map_err(|error| error.clone())?;
        let outcome =
            catch_unwind(AssertUnwindSafe(|| work(keeper))).unwrap_or_else(|_| Err(self.panicked()));
        if let Err(error) = &outcome {
            tracing::error!(%error, "the agent starts again from its disk");
            self.keeper = Err(error.clone());
            context.stop();
        }
        outcome
    }

    fn panicked(&mut self) -> ServiceError {
        self.panics.note();
        ServiceError::Unavailable("the agent has failed, and is starting again".to_owned())
    }

    fn revive(&mut self) {
        let is_stopping = || self.charter.stopping.load(Ordering::Relaxed);
        if self.keeper.is_ok() || Instant::now() < self.next_try || is_stopping() {
            return;
        }
        let _source = self.span.clone().entered();
        let with_log = !self.panics.keep_coming();
        if !with_log {
            self.panics.forget();
        }
        let opened = catch_unwind(AssertUnwindSafe(|| Keeper::open(self.charter.clone(), with_log)));
        // Another worker may fare better, but not with a log that has yet to be found at fault.
        if opened.as_ref().map_or(!with_log, Result::is_err) {
            self.charter.berth.iter().for_each(|berth| berth.lose());
        }
        let keeper = opened.unwrap_or_else(|_| Err(self.panicked()));
        match &keeper {
            Ok(_) => tracing::info!("the agent is running"),
            Err(_) if self.charter.stopping.load(Ordering::Relaxed) => {}
            Err(error) if self.keeper.as_ref().err() == Some(error) => {}
            Err(error) => tracing::error!(%error, "the agent cannot run; it keeps trying"),
        }
        (self.keeper, self.next_try) = (keeper, Instant::now() + RETRY);
    }

    fn turn(&mut self, context: &mut Context<Self>) {
        self.revive();
        let deliveries = std::mem::take(&mut self.deliveries);
        let began = Instant::now();
        let has_more = self.guard(context, |keeper| keeper.take(deliveries).and_then(|()| keeper.work()));
        self.charter.berth.iter().for_each(|berth| berth.note_work(began.elapsed()));
        if has_more == Ok(true) && !std::mem::replace(&mut self.is_resuming, true) {
            context.run_later(BREATH, |actor, context| {
                actor.is_resuming = false;
                actor.turn(context);
            });
        }
    }

    fn serve(&mut self, request: Request, context: &mut Context<Self>) -> Result<(), ServiceError> {
        match request {
            Request::Observe(delivery) => match &self.keeper {
                Ok(_) => self.deliveries.push(delivery),
                Err(error) => drop(delivery.receipt.send(Err(error.clone()))),
            },
            Request::Cursor(key, receipt) => {
                drop(receipt.send(self.guard(context, |keeper| keeper.cursor(&key))))
            }
            Request::Place(sensors, receipt) => {
                drop(receipt.send(self.guard(context, |keeper| keeper.place(sensors))))
            }
            Request::Attach { number, send, held } => {
                self.guard(context, |keeper| keeper.attach(number, send, held))?
            }
            Request::Hear { number, messages } => {
                self.guard(context, |keeper| keeper.hear(number, messages))?
            }
            Request::Detach(number) => self.keeper.iter_mut().for_each(|keeper| keeper.detach(number)),
            Request::Reconfigure(deployment) => {
                let source =
                    deployment.sources().iter().find(|source| source.name == self.charter.source.name);
                self.charter.source = source.unwrap_or(&self.charter.source).clone();
                self.charter.deployment = deployment;
                let charter = self.charter.clone();
                self.guard(context, |keeper| keeper.reconfigure(charter))?;
            }
            Request::Erase(receipt) => drop(receipt.send(self.guard(context, Keeper::erase))),
            Request::Stop => {
                let deliveries = std::mem::take(&mut self.deliveries);
                let saved = self.guard(context, |keeper| keeper.take(deliveries).map(|()| keeper.close()));
                self.keeper = Err(ServiceError::Unavailable("the agent has stopped".to_owned()));
                if let Some(berth) = &self.charter.berth {
                    berth.set_backlog(0);
                    Disk::remove(&self.charter.file);
                }
                self.lock = None;
                saved?;
            }
        }
        Ok(())
    }
}

impl Actor for StationActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.set_mailbox_capacity(MAILBOX);
        context.run_interval(TICK, Self::turn);
        self.turn(context);
    }
}

impl Supervised for StationActor {
    fn restarting(&mut self, _: &mut Context<Self>) {
        // Its timers have gone with the old context.
        self.is_resuming = false;
    }
}

impl Handler<Request> for StationActor {
    type Result = ();

    fn handle(&mut self, request: Request, context: &mut Context<Self>) {
        // The turn queues up behind the requests that are waiting, so under load they all share one commit.
        // A failure has been logged, and whoever waits has been told.
        if self.serve(request, context).is_ok() && !std::mem::replace(&mut self.turn_is_queued, true) {
            context.address().do_send(Turn);
        }
    }
}

impl Handler<Turn> for StationActor {
    type Result = ();

    fn handle(&mut self, _: Turn, context: &mut Context<Self>) {
        self.turn_is_queued = false;
        self.turn(context);
    }
}
