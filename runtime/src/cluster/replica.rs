//! The service's database on one worker. The truth is a [log](super::log), of which every worker keeps such a copy.
//!
//! To write is to try the work in a transaction, take its changes, and roll it back. The changes are appended to the
//! log, and only then made, as on every other worker. So no reader ever sees what the cluster does not have.
//!
//! The log is its own checkpoint. Now and then the core's worker writes all rows again, bit by bit, and then drops
//! what came before. A copy that finds the log trimmed beyond its own position starts afresh.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use roundtable_config::ClusterSettings;
use roundtable_ontology::Refusal;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

pub(crate) use super::log::Lane;
use super::log::{Commit, Log};
use super::nats::{Nats, failed, patiently, unique};
use super::rows::{Changes, Cursor, Schema};
use crate::{ServiceError, lock};

/// The tables that any worker may change. All others are the core's.
const OPEN_TABLES: [&str; 5] = ["login_links", "rule_edits", "sessions", "tokens", "users"];
/// Both lanes add to it, so its rows are numbered by their place in the log.
const AUDIT: &str = "audit";
const ROWS_PER_COMMIT: u64 = 1 << 16;
/// The log is written afresh once it has this much more than twice the database, or is this old. Until then it
/// holds what has been deleted.
const SLACK_BYTES: u64 = 64 << 20;
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);
/// So often another worker may come first with a change of its own.
const ATTEMPTS: usize = 20;
const ID: &str = "roundtable-id";
const REGIONS: &str = "roundtable-regions";

#[derive(Debug)]
pub(crate) struct Replica {
    log: Log,
    schema: Schema,
    state: Mutex<State>,
    is_leading: AtomicBool,
}

#[derive(Debug)]
struct State {
    db: Connection,
    /// While it holds the core: the last message that it has written in that lane.
    own_last: u64,
    renewal: Option<Renewal>,
    renewed_at: Instant,
}

/// The rows are being written again.
#[derive(Debug)]
struct Renewal {
    from: u64,
    /// The tables that are left. The last is under way.
    tables: Vec<String>,
    cursor: Cursor,
}

/// The last message that a copy has applied, and the last of each lane. Commands write to the file too.
#[derive(Clone, Copy)]
struct Position {
    applied: u64,
    holder: u64,
    open: u64,
}

impl Replica {
    /// Makes `db` a copy of the cluster's database, and brings it up to date. It blocks, as all methods do.
    pub(crate) fn open(
        nats: &Nats,
        settings: &ClusterSettings,
        db: Connection,
    ) -> Result<Self, ServiceError> {
        let regions = serde_json::json!(settings.regions).to_string();
        let log = nats.block(Log::open(nats, "core", &[(ID, unique()), (REGIONS, regions.clone())]))?;
        let metadata = |key| log.stream.cached_info().config.metadata.get(key).cloned().unwrap_or_default();
        if metadata(REGIONS) != regions {
            let theirs = metadata(REGIONS);
            return Err(conflict(format!(
                "the cluster has the regions {theirs}, and this deployment has others"
            )));
        }
        // What a power cut takes is fetched again.
        db.pragma_update(None, "synchronous", "normal")?;
        let schema = Schema::watch(&db)?;
        if enlist(&db, &schema, &metadata(ID))? != metadata(ID) {
            return Err(conflict(
                "the data folder is from another cluster, or NATS has lost this one's streams",
            ));
        }
        let state = State { db, own_last: 0, renewal: None, renewed_at: Instant::now() };
        let replica = Self { log, schema, state: Mutex::new(state), is_leading: AtomicBool::new(false) };
        replica.catch_up_patiently(&lock(&replica.state).db)?;
        replica.bring_accounts()?;
        Ok(replica)
    }

    pub(crate) fn nats(&self) -> &Nats {
        &self.log.nats
    }

    /// Applies what others have written.
    pub(crate) fn catch_up(&self) -> Result<(), ServiceError> {
        self.log.nats.block(self.follow(&lock(&self.state).db))
    }

    /// Takes the core's lane, so that whoever had it can write no more.
    pub(crate) fn lead(&self) -> Result<(), ServiceError> {
        let mut state = lock(&self.state);
        for _ in 0..ATTEMPTS {
            self.catch_up_patiently(&state.db)?;
            let after = position(&state.db)?.holder;
            if let Some(last) = self.publish(&state.db, Lane::Holder, after, &Changes::default())? {
                (state.own_last, state.renewal) = (last, None);
                self.is_leading.store(true, Ordering::Relaxed);
                return Ok(());
            }
        }
        Err(failed("another worker keeps writing as the core"))
    }

    /// Whether it has the core's lane, for all that it knows.
    pub(crate) fn is_leading(&self) -> bool {
        self.is_leading.load(Ordering::Relaxed)
    }

    pub(crate) fn resign(&self) {
        self.is_leading.store(false, Ordering::Relaxed);
    }

    /// Makes a change on all workers or none. In the open lane, `work` may be done more than once.
    pub(crate) fn write<T>(
        &self,
        lane: Lane,
        mut work: impl FnMut(&Connection) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        self.commit(&mut lock(&self.state), lane, |db| {
            let result = work(db)?;
            let mut changes = self.schema.take(db)?;
            changes.unnumber(AUDIT);
            Ok((result, Some(changes).filter(|changes| !changes.is_empty())))
        })
    }

    /// Does a little towards keeping the log short, and says whether there is more to do.
    pub(crate) fn renew(&self) -> Result<bool, ServiceError> {
        let mut state = lock(&self.state);
        let Some(mut renewal) =
            state.renewal.take().map_or_else(|| self.due_renewal(&state), |it| Ok(Some(it)))?
        else {
            return Ok(false);
        };
        let Some(table) = renewal.tables.last().cloned() else {
            self.log.nats.block(self.log.trim(renewal.from))?;
            state.renewed_at = Instant::now();
            return Ok(false);
        };
        let lane = if OPEN_TABLES.contains(&table.as_str()) { Lane::Open } else { Lane::Holder };
        // Even an empty table is written, so that each lane keeps its last message.
        let (cursor, is_done) = self.commit(&mut state, lane, |db| {
            let mut cursor = renewal.cursor.clone();
            let slice = self.schema.copy(db, &table, &mut cursor)?;
            Ok(((cursor, slice.is_empty()), Some(slice)))
        })?;
        renewal.cursor = if is_done { Cursor::default() } else { cursor };
        renewal.tables.pop_if(|_| is_done);
        state.renewal = Some(renewal);
        Ok(true)
    }

    fn due_renewal(&self, State { db, renewed_at, .. }: &State) -> Result<Option<Renewal>, ServiceError> {
        self.log.nats.check()?;
        let logged = self.log.nats.block(self.log.stream.get_info()).map_err(failed)?.state.bytes;
        let size = "SELECT (page_count - freelist_count) * page_size
                    FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let held = db.query_row(size, [], |row| row.get(0).map(i64::unsigned_abs))?;
        let (from, tables) = (position(db)?.applied + 1, self.schema.tables().map(str::to_owned).collect());
        let is_due = logged > 2 * held + SLACK_BYTES || renewed_at.elapsed() > MAX_AGE;
        Ok(is_due.then(|| Renewal { from, tables, cursor: Cursor::default() }))
    }

    fn commit<T>(
        &self,
        State { db, own_last, .. }: &mut State,
        lane: Lane,
        mut attempt: impl FnMut(&Connection) -> Result<(T, Option<Changes>), ServiceError>,
    ) -> Result<T, ServiceError> {
        let deposed = || ServiceError::Unavailable("another worker is taking over the core".to_owned());
        for _ in 0..ATTEMPTS {
            match lane {
                Lane::Open => self.catch_up_patiently(db)?,
                Lane::Holder if !self.is_leading() => return Err(deposed()),
                Lane::Holder => {}
            }
            let trial = begin(db)?;
            let (open, (result, changes)) = (position(&trial)?.open, attempt(&trial)?);
            trial.rollback()?;
            let Some(changes) = changes else { return Ok(result) };
            if lane == Lane::Holder {
                // After an error it cannot know what the log holds, and must take over anew.
                let last =
                    self.publish(db, lane, *own_last, &changes).and_then(|last| last.ok_or_else(deposed));
                *own_last = last.inspect_err(|_| self.resign())?;
                return Ok(result);
            } else if self.publish(db, lane, open, &changes)?.is_some() {
                return Ok(result);
            }
        }
        Err(ServiceError::Busy("other workers keep changing the accounts".to_owned()))
    }

    /// Appends and makes the changes, and returns the number of their last message, unless another came first.
    fn publish(
        &self,
        db: &Connection,
        lane: Lane,
        after: u64,
        changes: &Changes,
    ) -> Result<Option<u64>, ServiceError> {
        let Some(commit) = self.log.nats.block(self.log.append(lane, after, changes.bytes()))? else {
            return Ok(None);
        };
        let transaction = begin(db)?;
        if position(&transaction)?.applied + 1 == commit.first {
            self.apply(&transaction, &commit)?;
        }
        transaction.commit()?;
        while position(db)?.applied < commit.last {
            self.catch_up_patiently(db)?;
        }
        Ok(Some(commit.last))
    }

    fn catch_up_patiently(&self, db: &Connection) -> Result<(), ServiceError> {
        self.log.nats.block(patiently(|| self.follow(db)))
    }

    async fn follow(&self, db: &Connection) -> Result<(), ServiceError> {
        let (mut transaction, mut is_afresh) = (None, false);
        loop {
            let applied = position(db)?.applied;
            let Some(commit) = self.log.next(applied).await? else { break };
            let open = transaction.take().map_or_else(|| begin(db), Ok)?;
            if position(&open)?.applied == applied {
                if commit.first != applied + 1 {
                    is_afresh = true;
                    self.schema.clear(&open)?;
                }
                self.apply(&open, &commit)?;
            }
            // A copy that starts afresh is whole only at the end of the log.
            if is_afresh { transaction = Some(open) } else { open.commit()? }
        }
        Ok(transaction.map_or(Ok(()), Transaction::commit)?)
    }

    fn apply(&self, db: &Connection, commit: &Commit) -> Result<(), ServiceError> {
        self.schema.apply(db, &commit.bytes, (commit.first * ROWS_PER_COMMIT) as i64)?;
        let lane = if commit.lane == Lane::Open { "open" } else { "holder" };
        let update = format!("UPDATE local_position SET applied = ?1, {lane} = ?1");
        db.prepare_cached(&update)?.execute([commit.last as i64])?;
        Ok(())
    }

    /// Gives the cluster the accounts that were made in the folder before it joined.
    fn bring_accounts(&self) -> Result<(), ServiceError> {
        if lock(&self.state).db.table_exists(None, "local_tokens")? {
            self.write(Lane::Open, |db| {
                Ok(db.execute_batch(
                    "INSERT OR IGNORE INTO users SELECT * FROM local_users;
                     INSERT OR IGNORE INTO tokens SELECT NULL, hash, name, role, created_at, revoked_at FROM local_tokens;
                     INSERT INTO audit SELECT NULL, at, who, what, subject, detail FROM local_audit",
                )?)
            })?;
            let drops =
                "BEGIN; DROP TABLE local_users; DROP TABLE local_tokens; DROP TABLE local_audit; COMMIT";
            lock(&self.state).db.execute_batch(drops)?;
        }
        Ok(())
    }
}

/// The id of the log that the file follows. One that follows none yet takes this, and sets its accounts aside.
fn enlist(db: &Connection, schema: &Schema, id: &str) -> Result<String, ServiceError> {
    let transaction = begin(db)?;
    if !db.table_exists(None, "local_position")? {
        if db.query_row("SELECT one FROM snapshot", [], |_| Ok(())).optional()?.is_some() {
            return Err(conflict(
                "the data folder is that of a service on one machine; give each worker a new one",
            ));
        }
        db.execute_batch(
            "CREATE TABLE local_position (log TEXT, applied INTEGER, holder INTEGER, open INTEGER) STRICT;
             CREATE TABLE local_users AS SELECT * FROM users;
             CREATE TABLE local_tokens AS SELECT * FROM tokens;
             CREATE TABLE local_audit AS SELECT * FROM audit",
        )?;
        db.execute("INSERT INTO local_position VALUES (?, 0, 0, 0)", params![id])?;
        schema.clear(db)?;
    }
    let followed = db.query_row("SELECT log FROM local_position", [], |row| row.get(0))?;
    transaction.commit()?;
    Ok(followed)
}

fn position(db: &Connection) -> rusqlite::Result<Position> {
    db.prepare_cached("SELECT applied, holder, open FROM local_position")?.query_row([], |row| {
        let number = |column| row.get(column).map(i64::unsigned_abs);
        Ok(Position { applied: number(0)?, holder: number(1)?, open: number(2)? })
    })
}

fn begin(db: &Connection) -> rusqlite::Result<Transaction<'_>> {
    Transaction::new_unchecked(db, TransactionBehavior::Immediate)
}

fn conflict(reason: impl Into<String>) -> ServiceError {
    Refusal::Conflict(reason.into()).into()
}
