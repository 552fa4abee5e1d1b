//! Deleted posts leave the log and the backlog, and those that their deletion has overtaken never get there.
//!
//! Deletions lie in the log in batches of their own, which outlive snapshots. So they need no other record on disk,
//! and a crash between a deletion and its work is mended by reading the log. Nearly all that a whole network sends
//! are of posts that were never held, and cost only some look-ups in memory.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use roundtable_ontology::{Deleted, Deletion, Hearsay, Observation, Post, Span, Timestamp};

use super::backlog::Backlog;
use super::disk::{Batch, Disk};
use crate::ServiceError;

/// A deletion waits for its post this long, which is more than any feed sends again after a break.
const REMEMBERED: Span = Span::days(3);
/// Or until this many others have come: some hours of all of Bluesky, and some tens of megabytes.
const MAX_REMEMBERED: usize = 250_000;
/// The write-ahead log is emptied this long after a deletion, so that many share the work.
const SCRUB_AFTER: Duration = Duration::from_secs(2);
/// If another program is reading the file, it is tried again this much later.
const SCRUB_RETRY: Duration = Duration::from_secs(60);

/// The hash of a post's id, or of an author's.
type Mark = u64;

#[derive(Default)]
pub(super) struct Forgetting {
    /// Keyed afresh at each start, so that nobody can choose an id that deletes another's post.
    hasher: RandomState,
    /// For each batch of posts in the log, the sorted marks of the posts and their authors.
    held: BTreeMap<i64, Vec<Mark>>,
    /// For each deletion, the last batch that had it, and up to when posts fall under it.
    deleted: HashMap<Mark, (i64, Timestamp)>,
    /// The same in the order of their coming: the batch, the time, and the mark.
    queue: VecDeque<(i64, Timestamp, Mark)>,
    scrub_at: Option<Instant>,
}

impl Forgetting {
    /// Reads the log, and finishes whatever a crash has interrupted.
    pub(super) fn open(disk: &Disk) -> Result<Self, ServiceError> {
        let mut forgetting = Self::default();
        for id in disk.batch_ids()? {
            forgetting.note(&disk.batch(id)?, disk, &mut Backlog::default())?;
        }
        Ok(forgetting)
    }

    /// Takes out of batches what must not be stored: posts that are deleted already, by now or by these same
    /// batches, and the text of reposts, which would outlive the deletion of what they repeat.
    pub(super) fn screen(&self, batches: &mut [Batch]) {
        let fresh: HashMap<_, _> = batches.iter().flat_map(deletions).map(|it| self.grave(it)).collect();
        for batch in batches {
            let before = batch.records.len();
            batch.records.retain_mut(|record| {
                let Observation::Post(post) = record else { return true };
                if post.hearsay == Some(Hearsay::Repost) || post.text.starts_with("RT @") {
                    (post.text, post.hearsay) = (String::new(), Some(Hearsay::Repost));
                }
                let until = |mark| fresh.get(mark).max(self.deleted.get(mark).map(|(_, until)| until));
                self.marks(post).iter().all(|mark| until(mark) < Some(&post.time))
            });
            batch.strays += (before - batch.records.len()) as u64;
        }
    }

    /// Notes a batch that has been stored. If it holds deletions, their posts are overwritten in earlier ones.
    pub(super) fn note(
        &mut self,
        batch: &Batch,
        disk: &Disk,
        backlog: &mut Backlog,
    ) -> Result<(), ServiceError> {
        if !batch.is_of_deletions() {
            self.hold(batch);
            return Ok(());
        }
        let mut marks = HashSet::new();
        for deletion in deletions(batch) {
            let (mark, until) = self.grave(deletion);
            let earlier = self.deleted.get(&mark).map_or(until, |&(_, earlier)| earlier);
            self.deleted.insert(mark, (batch.id, until.max(earlier)));
            self.queue.push_back((batch.id, batch.at.max(deletion.time), mark));
            marks.insert(mark);
        }
        self.expire(batch.at);
        // Even with no hit: a batch that a snapshot has replaced may still be in the write-ahead log.
        self.scrub_at.get_or_insert_with(|| Instant::now() + SCRUB_AFTER);

        let is_hit = |held: &[Mark]| match held.len() < marks.len() {
            true => held.iter().any(|mark| marks.contains(mark)),
            false => marks.iter().any(|mark| held.binary_search(mark).is_ok()),
        };
        let hit: Vec<i64> = self.held.iter().filter(|(_, held)| is_hit(held)).map(|(&id, _)| id).collect();
        for id in hit {
            let mut stored = disk.batch(id)?;
            let is_deleted = |record: &Observation| matches!(record, Observation::Post(post) if self.marks(post).iter().any(|it| marks.contains(it)));
            backlog.remove(&stored, is_deleted);
            stored.records.retain(|record| !is_deleted(record));
            disk.rewrite(&mut stored)?;
            self.hold(&stored);
        }
        Ok(())
    }

    /// Empties the write-ahead log, if that is due.
    pub(super) fn scrub(&mut self, disk: &Disk) {
        if self.scrub_at.take_if(|due| *due <= Instant::now()).is_some()
            && let Err(error) = disk.scrub()
        {
            tracing::warn!(%error, "deleted posts cannot be overwritten yet");
            self.scrub_at = Some(Instant::now() + SCRUB_RETRY);
        }
    }

    /// After a snapshot, which covers every deletion: lets go of the old ones, and of batches that are gone.
    pub(super) fn tidy(&mut self, disk: &Disk, now: Timestamp) -> Result<(), ServiceError> {
        self.expire(now);
        disk.drop_deletions_before(self.queue.front().map_or(i64::MAX, |&(batch, ..)| batch))?;
        let ids = disk.batch_ids()?;
        self.held.retain(|id, _| ids.binary_search(id).is_ok());
        Ok(())
    }

    /// These batches have left the log.
    pub(super) fn release(&mut self, batches: &[i64]) {
        batches.iter().for_each(|id| drop(self.held.remove(id)));
    }

    fn hold(&mut self, batch: &Batch) {
        let posts = batch.records.iter().filter_map(|record| match record {
            Observation::Post(post) => Some(post),
            _ => None,
        });
        let mut marks: Vec<Mark> = posts.flat_map(|post| self.marks(post)).collect();
        marks.sort_unstable();
        if marks.is_empty() {
            self.held.remove(&batch.id);
        } else {
            self.held.insert(batch.id, marks);
        }
    }

    fn expire(&mut self, now: Timestamp) {
        while let Some(&(batch, time, mark)) = self.queue.front()
            && (self.queue.len() > MAX_REMEMBERED || now - time > REMEMBERED)
        {
            self.queue.pop_front();
            if self.deleted.get(&mark).is_some_and(|&(last, _)| last == batch) {
                self.deleted.remove(&mark);
            }
        }
    }

    fn marks(&self, post: &Post) -> [Mark; 2] {
        [(Deleted::Post, &post.id), (Deleted::Author, &post.author)].map(|it| self.hasher.hash_one(it))
    }

    /// An account may come back, and what it writes then counts.
    fn grave(&self, deletion: &Deletion) -> (Mark, Timestamp) {
        let until = if deletion.of == Deleted::Author { deletion.time } else { Timestamp::MAX };
        (self.hasher.hash_one((deletion.of, &deletion.id)), until)
    }
}

fn deletions(batch: &Batch) -> impl Iterator<Item = &Deletion> {
    batch.records.iter().filter_map(|record| match record {
        Observation::Deletion(deletion) => Some(deletion),
        _ => None,
    })
}
