//! `folder`: a folder into which another program writes files, or adds lines to them.
//!
//! It is looked through again and again, which also works on a network share, where no change is announced. It is
//! only ever read: what has been taken from it is noted in the cursor.

mod ledger;
mod listing;
mod portion;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use roundtable_ontology::Span;
use serde::Deserialize;

use self::ledger::{Ledger, Mark};
use self::listing::{Listed, Stamp};
use self::portion::Portion;
use super::outlet::off_thread;
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup, duration};
use crate::dial::tame;
use crate::read::Kind;

/// In multiples of `settle`: how long the whole lines of a file that never rests may wait,
const MAX_WAIT: u32 = 5;
/// and how long a last line with no line end must rest. A program that adds to a file may leave half a line in its
/// buffer for minutes, and half a number looks like a whole one.
const LAST_LINE: u32 = 5;
const LAST_LINE_OF_A_LOG: u32 = 150;
/// Files are delivered together, up to so many records or files, which puts their records in time order.
const BATCH_RECORDS: usize = 200_000;
const BATCH_FILES: usize = 1000;
const FILES_IN_A_TRIAL: usize = 10;

/// The settings of a feed of the type `folder`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FolderSettings {
    path: PathBuf,
    #[serde(default = "two_seconds")]
    every: Span,
    /// How long a file must stay the same before it is read.
    #[serde(default = "two_seconds")]
    settle: Span,
}

/// The coarsest file systems keep times to two seconds.
fn two_seconds() -> Span {
    Span::seconds(2)
}

impl Settings for FolderSettings {
    fn faults(&self, _: Kind) -> Vec<(&'static str, String)> {
        let is_length = |span: &Span| (Span::from_millis(1)..=Span::hours(1)).contains(span);
        let unsound =
            [("every", self.every), ("settle", self.settle)].into_iter().filter(|(_, span)| !is_length(span));
        unsound.map(|(key, _)| (key, format!("`{key}` must be from 1ms to 1h"))).collect()
    }

    fn scope(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let settings = Self { path: setup.path(&self.path), ..self.clone() };
        Ok(Box::new(Folder {
            settings,
            timeout: setup.timeout,
            is_trial: setup.is_trial,
            waiting: HashMap::new(),
        }))
    }
}

/// A file with something unread in it. Its rest is timed here, since a share's clock may be wrong.
#[derive(Clone, Copy)]
struct Waiting {
    stamp: Stamp,
    same_since: Instant,
    unread_since: Instant,
}

/// How much of a file can be trusted to be written.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ripeness {
    /// It is changing, so only whole lines can.
    Growing,
    /// All but a last line that has no end.
    Settled,
    Final,
}

struct Folder {
    settings: FolderSettings,
    timeout: std::time::Duration,
    is_trial: bool,
    waiting: HashMap<u64, Waiting>,
}

impl Connector for Folder {
    fn backoff(&self) -> Backoff {
        Backoff::polling(self.settings.every)
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let mut ledger = Ledger::of(outlet.cursor());
        let (root, horizon) = (self.settings.path.clone(), ledger.horizon);
        // A share whose server has gone does not fail: it never answers.
        let mut files =
            tokio::time::timeout(self.timeout, off_thread(move || listing::list(&root, horizon))).await???;
        ledger.keep_only(&files);
        if self.is_trial {
            outlet.remark(format!("{} files", files.len()));
            files.drain(..files.len().saturating_sub(FILES_IN_A_TRIAL));
        }
        files.retain(|file| !ledger.has_read(file));
        self.watch(&files);

        let (mut records, mut taken) = (Vec::new(), 0);
        for file in &files {
            while let Some(ripeness) = self.ripeness(file, ledger.mark(file)) {
                let Some(portion) = self.read(file, ledger.mark(file), ripeness, outlet).await? else {
                    break;
                };
                records.extend(portion.records);
                ledger.note(file, portion.mark);
                taken += 1;
                if records.len() >= BATCH_RECORDS || taken % BATCH_FILES == 0 {
                    outlet.deliver(std::mem::take(&mut records), ledger.cursor()).await?;
                }
                if !portion.has_more {
                    self.waiting.entry(file.key).and_modify(|waiting| waiting.unread_since = Instant::now());
                    break;
                }
            }
        }
        ledger.shorten(&files);
        outlet.deliver(records, ledger.cursor()).await
    }
}

impl Folder {
    fn watch(&mut self, files: &[Listed]) {
        let now = Instant::now();
        let watched = |file: &Listed| {
            let fresh = Waiting { stamp: file.stamp, same_since: now, unread_since: now };
            let known = self.waiting.get(&file.key).copied().unwrap_or(fresh);
            (
                file.key,
                if known.stamp == file.stamp {
                    known
                } else {
                    Waiting { unread_since: known.unread_since, ..fresh }
                },
            )
        };
        self.waiting = files.iter().map(watched).collect();
    }

    /// `None` while there is no point in reading it.
    fn ripeness(&self, file: &Listed, mark: Option<&Mark>) -> Option<Ripeness> {
        let (waiting, settle) = (self.waiting.get(&file.key)?, duration(self.settings.settle));
        let last_line = if mark.is_some_and(|mark| mark.has_grown) { LAST_LINE_OF_A_LOG } else { LAST_LINE };
        let rest = waiting.same_since.elapsed();
        if self.is_trial || rest >= settle * last_line {
            Some(Ripeness::Final)
        } else if mark.is_some_and(|mark| mark.stamp == file.stamp && mark.lacks_only_last_line) {
            None
        } else if rest >= settle {
            Some(Ripeness::Settled)
        } else {
            (waiting.unread_since.elapsed() >= settle * MAX_WAIT).then_some(Ripeness::Growing)
        }
    }

    /// The file's next portion, if it has one. A bad file is reported, and left until it changes.
    async fn read(
        &self,
        file: &Listed,
        mark: Option<&Mark>,
        ripeness: Ripeness,
        outlet: &mut Outlet<'_>,
    ) -> Result<Option<Portion>, Failure> {
        let (listed, mark, reader) = (file.clone(), mark.cloned(), outlet.reader());
        let Some(mut portion) = off_thread(move || portion::read(&listed, mark, ripeness, &reader)).await?
        else {
            return Ok(None);
        };
        let name = tame(&file.path.strip_prefix(&self.settings.path).unwrap_or(&file.path).to_string_lossy());
        match &mut portion.outcome {
            Ok(summary) => {
                summary.examples.iter_mut().for_each(|example| example.reason += &format!(" (in {name})"));
                outlet.account(summary);
            }
            Err(cause) => {
                tracing::warn!(file = name, %cause, "the file is left out until it changes");
                outlet.skip(&format!("{name}: {cause}"));
            }
        }
        Ok(Some(portion))
    }
}
