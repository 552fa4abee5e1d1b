//! Rules that were edited through the service. They are kept here, since it may not write to the deployment's files.

use roundtable_cep::Source;
use roundtable_ontology::{Signed, Timestamp};
use rusqlite::params;

use super::{AuditEntry, Store};
use crate::ServiceError;
use crate::cluster::replica::Lane;

/// A text that runs in place of the file with its name.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub(crate) source: Source,
    /// The file as it was when it was edited.
    pub(crate) original: String,
    pub(crate) signed: Signed,
}

impl Store {
    pub(crate) fn edits(&self) -> Result<Vec<Edit>, ServiceError> {
        self.with(|connection| {
            let mut select = connection
                .prepare_cached("SELECT file, text, original, who, at FROM rule_edits ORDER BY file")?;
            let edits = select.query_map([], |row| {
                let text = |column| row.get::<_, String>(column);
                let signed = Signed { by: text(3)?.into(), at: Timestamp::from_millis(row.get(4)?) };
                Ok(Edit { source: Source::new(text(0)?, text(1)?), original: text(2)?, signed })
            })?;
            Ok(edits.collect::<Result<_, _>>()?)
        })
    }

    /// Stores the edit of a file, or with `None` drops it, together with its entry in the audit trail.
    pub(crate) fn set_edit(
        &self,
        file: &str,
        edit: Option<&Edit>,
        entry: &AuditEntry,
    ) -> Result<(), ServiceError> {
        self.write(Lane::Open, |transaction| {
            match edit {
                Some(Edit { source, original, signed }) => transaction.execute(
                    "REPLACE INTO rule_edits VALUES (?, ?, ?, ?, ?)",
                    params![file, source.text(), original, &*signed.by, signed.at.millis()],
                )?,
                None => transaction.execute("DELETE FROM rule_edits WHERE file = ?", [file])?,
            };
            entry.insert(transaction)
        })
    }
}
