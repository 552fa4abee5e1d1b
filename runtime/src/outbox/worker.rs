//! The task of one webhook: it works through the records in order.

use std::sync::Arc;

use roundtable_config::Clock;
use roundtable_connectors::webhook::Selection;
use roundtable_ontology::{Name, Record, Span, Timestamp};
use tokio::sync::watch;

use super::ledger::Ledger;
use super::letter::{self, Letter};
use super::retry::{self, Next};
use super::{Target, blocking, sleep};
use crate::{Service, ServiceError, Since, Stored, wall_clock};

/// Records that are read at once.
const BATCH: usize = 64;
/// Records that it does not want are cheap to read again, so its cursor is written only after so many.
const UNSAVED: u64 = 1000;
/// More subjects than are ever open at once. Only an end that was deleted unseen could add up to this.
const MAX_FOLLOWED: usize = 20_000;
/// How long it leaves a database alone that cannot be read.
const STORE_PAUSE: Span = Span::seconds(5);

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Unwanted,
    Arrived,
    GivenUp,
}

pub(super) struct Worker {
    name: Name,
    service: Service,
    target: watch::Receiver<Arc<Target>>,
    ledger: watch::Sender<Ledger>,
    /// The cursor that is on disk.
    saved: u64,
}

impl Worker {
    pub(super) fn new(
        service: Service,
        target: watch::Receiver<Arc<Target>>,
        ledger: watch::Sender<Ledger>,
    ) -> Self {
        let (name, saved) = (target.borrow().webhook.name.clone(), ledger.borrow().cursor);
        Self { name, service, target, ledger, saved }
    }

    pub(super) async fn run(mut self) {
        let mut news = self.service.news();
        loop {
            self.sit_out_disablement().await;
            let cursor = self.ledger.borrow().cursor;
            if news.wait_for(|&newest| newest > cursor).await.is_err() {
                return;
            }
            if let Err(cause) = self.work_from(cursor).await {
                tracing::error!(webhook = %self.name, %cause, "a webhook cannot read its messages");
                sleep(STORE_PAUSE).await;
            }
        }
    }

    /// Waits until an address that has answered 410 is replaced. The new one starts at the present.
    async fn sit_out_disablement(&mut self) {
        let Some(gone) = self.ledger.borrow().gone.clone() else { return };
        let _ = self.target.wait_for(|target| target.courier.address().fingerprint() != gone).await;
        let newest = *self.service.news().borrow();
        self.ledger.send_modify(|ledger| {
            (ledger.gone, ledger.last_error, ledger.cursor) = (None, None, newest);
            ledger.following.clear();
        });
        self.save().await;
    }

    async fn work_from(&mut self, cursor: u64) -> Result<(), ServiceError> {
        let records = match blocking(self.service.store(), move |store| store.since(cursor, BATCH)).await? {
            Since::Records(records) => records,
            Since::Gap { resume_after } => {
                tracing::error!(webhook = %self.name, cursor, resume_after, "records were deleted before a webhook saw them");
                self.ledger.send_modify(|ledger| ledger.cursor = resume_after);
                return Ok(());
            }
        };
        if records.is_empty() {
            // The newest were deleted, as a citizen's are when they leave the panel.
            self.ledger.send_modify(|ledger| ledger.cursor += 1);
        }
        for stored in records {
            self.deal_with(&stored).await?;
            if self.ledger.borrow().gone.is_some() {
                break;
            }
        }
        Ok(())
    }

    async fn deal_with(&mut self, stored: &Stored) -> Result<(), ServiceError> {
        let (kind, id) = stored.record.subject();
        let subject = (kind, Name::from(id));
        let follows = self.ledger.borrow().following.contains(&subject);
        let delivery = self.deliver(stored, follows).await?;
        self.ledger.send_modify(|ledger| {
            ledger.cursor = stored.number;
            ledger.given_up += u64::from(delivery == Delivery::GivenUp);
            if !Selection::is_to_follow(&stored.record) {
                ledger.following.remove(&subject);
            } else if delivery == Delivery::Arrived && ledger.following.len() < MAX_FOLLOWED {
                ledger.following.insert(subject);
            }
        });
        if delivery != Delivery::Unwanted || stored.number >= self.saved + UNSAVED {
            self.save().await;
        }
        Ok(())
    }

    /// Tries until the record's letter has arrived, or until there is no more point.
    async fn deliver(&mut self, stored: &Stored, follows: bool) -> Result<Delivery, ServiceError> {
        // Where the data tells the time, a record's date says nothing about how long it has waited.
        let is_dated = self.service.deployment().service().clock == Clock::Wall;
        let since = if is_dated { stored.at.min(wall_clock()) } else { wall_clock() };
        let webhook = self.name.clone();
        for attempts in 1.. {
            // Written afresh each time: after a reload, the receiver may be one that must not see it.
            let target = self.target.borrow_and_update().clone();
            let Some(Letter { id, body }) =
                &letter::compose(&self.service, &target.webhook, stored, follows).await?
            else {
                return Ok(Delivery::Unwanted);
            };
            if is_dated && has_expired(&stored.record, wall_clock()) {
                tracing::error!(%webhook, id, "a question expired before its webhook could be reached");
                break;
            }
            let Err(cause) = target.courier.post(&target.key, id, body, wall_clock()).await else {
                self.ledger.send_modify(|ledger| {
                    ledger.delivered += 1;
                    (ledger.last_delivery_at, ledger.last_error) = (Some(wall_clock()), None);
                });
                return Ok(Delivery::Arrived);
            };
            self.ledger.send_modify(|ledger| {
                ledger.failed_attempts += 1;
                ledger.last_error = Some(cause.to_string());
            });
            let origin = target.courier.address();
            match retry::after(&cause, attempts, wall_clock() - since, target.webhook.give_up_after) {
                Next::Retry(pause) => {
                    tracing::warn!(%webhook, %origin, id, %cause, attempts, %pause, "a webhook's message will be tried again");
                    // A reload may have brought the remedy.
                    tokio::select! {
                        () = sleep(pause) => {}
                        Ok(()) = self.target.changed() => {}
                    }
                }
                Next::GiveUp => {
                    tracing::error!(%webhook, %origin, id, %cause, attempts, "gave up on a webhook's message");
                    break;
                }
                Next::Disable => {
                    tracing::error!(%webhook, %origin, "a webhook answered 410, and is disabled until its address changes");
                    self.ledger.send_modify(|ledger| ledger.gone = Some(origin.fingerprint()));
                    break;
                }
            }
        }
        Ok(Delivery::GivenUp)
    }

    /// On a full disk it goes on from memory. At worst, a restart then repeats messages.
    async fn save(&mut self) {
        let (name, ledger) = (self.name.clone(), self.ledger.borrow().clone());
        self.saved = ledger.cursor;
        if let Err(cause) =
            blocking(self.service.store(), move |store| store.keep_ledger(&name, &ledger)).await
        {
            tracing::warn!(webhook = %self.name, %cause, "a webhook's place cannot be stored");
        }
    }
}

fn has_expired(record: &Record, now: Timestamp) -> bool {
    matches!(record, Record::Question(question) if question.expires_at <= now)
}
