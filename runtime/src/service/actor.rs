//! The actor around the hub: it runs jobs, commits them in groups, and starts again from the disk after a failure.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Message, Supervised};

use super::Board;
use super::hub::Hub;
use crate::panics::Panics;
use crate::{ServiceError, wall_clock};

/// Deadlines are looked at, and what nobody is waiting for is written, this often.
const TICK: Duration = Duration::from_millis(200);
/// A hub that cannot write tries again this often.
const RETRY: Duration = Duration::from_secs(1);
const MAILBOX: usize = 256;
/// Panics with less than this between them may have their cause in the state.
const CALM: Duration = Duration::from_secs(60);

/// Called with the outcome of the commit that a job is part of.
pub(super) type Receipt = Box<dyn FnOnce(Result<(), ServiceError>) + Send>;
type Work = Box<dyn FnOnce(Result<&mut Hub, ServiceError>) -> Option<Receipt> + Send>;

/// Something to do with the hub, or to be told why there is none.
pub(super) struct Job(pub(super) Work);

struct Commit;

/// Writes a snapshot, and takes no more jobs.
pub(super) struct Stop;

impl Message for Job {
    type Result = ();
}

impl Message for Commit {
    type Result = ();
}

impl Message for Stop {
    type Result = ();
}

pub(super) struct CoreActor {
    board: Arc<Board>,
    hub: Option<Hub>,
    /// Why no job is taken. There is none only while there is a hub that has committed.
    fault: Option<ServiceError>,
    next_try: Option<Instant>,
    receipts: Vec<Receipt>,
    commit_is_queued: bool,
    restarts: u64,
    panics: Panics,
}

impl CoreActor {
    pub(super) fn new(board: Arc<Board>, hub: Hub) -> Self {
        Self {
            board,
            hub: Some(hub),
            fault: Some(ServiceError::Unavailable("the service is starting".to_owned())),
            next_try: Some(Instant::now()),
            receipts: Vec::new(),
            commit_is_queued: false,
            restarts: 0,
            panics: Panics::new(CALM),
        }
    }

    /// Runs `work` on the hub. If it fails or panics, the hub is given up and the supervisor takes over.
    fn guard(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Hub) -> Result<(), ServiceError>,
    ) {
        let Some(hub) = self.hub.as_mut().filter(|_| self.fault.is_none()) else { return };
        let Err(error) =
            catch_unwind(AssertUnwindSafe(|| work(hub))).unwrap_or_else(|_| Err(self.panicked()))
        else {
            return;
        };
        tracing::error!(%error, "what was not yet stored is refused; the core starts again from the disk");
        self.receipts.drain(..).for_each(|receipt| receipt(Err(error.clone())));
        (self.hub, self.fault, self.next_try) = (None, Some(error), Some(Instant::now()));
        context.stop();
    }

    fn panicked(&mut self) -> ServiceError {
        self.panics.note();
        ServiceError::Unavailable("the core has failed, and is starting again".to_owned())
    }

    fn commit(&mut self, context: &mut Context<Self>) {
        self.guard(context, Hub::commit);
        self.receipts.drain(..).for_each(|receipt| receipt(Ok(())));
    }

    /// Tries to get a hub that can write.
    fn revive(&mut self) {
        if self.next_try.is_none_or(|time| Instant::now() < time) {
            return;
        }
        let exactly = !self.panics.keep_coming();
        let (board, kept) = (&self.board, self.hub.take());
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let mut hub = kept.map_or_else(|| Hub::open(board, exactly), Ok)?;
            let begun = hub.begin().inspect_err(|_| hub.sweep());
            Ok((hub, begun))
        }));
        let fault = match attempt.unwrap_or_else(|_| Err(self.panicked())) {
            Ok((hub, begun)) => {
                self.hub = Some(hub);
                begun.err()
            }
            Err(error) => Some(error),
        };
        match &fault {
            None => tracing::info!("the core is running"),
            Some(error) if fault != self.fault => {
                tracing::error!(%error, "the core cannot run; it keeps trying")
            }
            Some(_) => {}
        }
        self.next_try = fault.is_some().then(|| Instant::now() + RETRY);
        self.fault = fault;
    }

    fn tick(&mut self, context: &mut Context<Self>) {
        self.revive();
        self.guard(context, |hub| {
            hub.keep_time();
            hub.watch_sources();
            hub.watch_load();
            hub.sweep();
            Ok(())
        });
        self.commit(context);
        self.guard(context, Hub::commit_and_save);

        let mut overview = self.hub.as_ref().map(Hub::overview).unwrap_or_default();
        overview.taken_at = Some(wall_clock());
        overview.storage_fault = self.fault.as_ref().map(ServiceError::to_string);
        overview.reload_fault = self.board.reload_fault.borrow().clone();
        overview.cluster = self.board.cluster.borrow().clone();
        overview.ready &= self.fault.is_none();
        overview.counts.insert("core_restarts".to_owned(), self.restarts);
        self.board.overview.send_replace(Arc::new(overview));
    }
}

impl Actor for CoreActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.set_mailbox_capacity(MAILBOX);
        context.run_interval(TICK, Self::tick);
        self.tick(context);
    }
}

impl Supervised for CoreActor {
    fn restarting(&mut self, _: &mut Context<Self>) {
        self.restarts += 1;
    }
}

impl Handler<Job> for CoreActor {
    type Result = ();

    fn handle(&mut self, Job(work): Job, context: &mut Context<Self>) {
        if let Some(fault) = &self.fault {
            return drop(work(Err(fault.clone())));
        }
        let mut receipt = None;
        self.guard(context, |hub| {
            let own = work(Ok(hub));
            hub.keep_time();
            receipt = own;
            Ok(())
        });
        self.receipts.extend(receipt);
        // The commit queues up behind the jobs that are waiting, so under load they all share one.
        let is_due = !self.receipts.is_empty() || self.hub.as_ref().is_some_and(Hub::has_news);
        if is_due && !std::mem::replace(&mut self.commit_is_queued, true) {
            context.address().do_send(Commit);
        }
    }
}

impl Handler<Commit> for CoreActor {
    type Result = ();

    fn handle(&mut self, _: Commit, context: &mut Context<Self>) {
        self.commit_is_queued = false;
        self.commit(context);
    }
}

impl Handler<Stop> for CoreActor {
    type Result = ();

    fn handle(&mut self, _: Stop, context: &mut Context<Self>) {
        if let Some(hub) = &mut self.hub {
            hub.save();
        }
        self.commit(context);
        (self.hub, self.next_try) = (None, None);
        self.fault = Some(ServiceError::Unavailable("the service is stopping".to_owned()));
    }
}
