//! What is remembered of each webhook.

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{Name, RecordKind, Timestamp};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cluster::replica::Lane;
use crate::{ServiceError, Store};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    /// The number of the last record that it is done with.
    pub(super) cursor: u64,
    /// What it was told of, and has not yet heard the end of.
    pub(super) following: BTreeSet<(RecordKind, Name)>,
    /// The fingerprint of the address that answered 410.
    pub(super) gone: Option<Vec<u8>>,
    pub(super) delivered: u64,
    pub(super) failed_attempts: u64,
    pub(super) given_up: u64,
    pub(super) last_delivery_at: Option<Timestamp>,
    pub(super) last_error: Option<String>,
}

impl Store {
    /// The ledgers of these webhooks. A new one starts at the present, and all others are forgotten.
    pub(super) fn ledgers(&self, webhooks: &[Name]) -> Result<BTreeMap<Name, Ledger>, ServiceError> {
        let fresh = Ledger { cursor: self.newest()?, ..Ledger::default() };
        self.write(Lane::Holder, |transaction| {
            let names = json!(webhooks).to_string();
            transaction.execute(
                "DELETE FROM outbox WHERE webhook NOT IN (SELECT value FROM json_each(?))",
                [&names],
            )?;
            transaction.execute(
                "INSERT OR IGNORE INTO outbox SELECT value, ? FROM json_each(?)",
                params![json!(fresh).to_string(), names],
            )?;
            let ledgers = transaction
                .prepare("SELECT webhook, ledger FROM outbox")?
                .query_map([], |row| {
                    Ok((row.get::<_, String>(0)?.into(), crate::store::json_column(row, 1)?))
                })?
                .collect::<Result<_, _>>()?;
            Ok(ledgers)
        })
    }

    pub(super) fn keep_ledger(&self, webhook: &str, ledger: &Ledger) -> Result<(), ServiceError> {
        self.write(Lane::Holder, |connection| {
            let mut update = connection.prepare_cached("UPDATE outbox SET ledger = ? WHERE webhook = ?")?;
            update.execute(params![json!(ledger).to_string(), webhook])?;
            Ok(())
        })
    }
}
