//! A data folder as a worker's. It then says how NATS is reached, so that commands on it change the whole cluster.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use roundtable_ontology::Refusal;

use super::Store;
use crate::ServiceError;
use crate::cluster::nats::{Access, Nats};
use crate::cluster::replica::Replica;

const FILE: &str = "cluster.json";

impl Store {
    /// Opens the database of a service on one machine.
    pub(crate) fn open_alone(data: &Path) -> Result<Self, ServiceError> {
        if data.join(FILE).exists() {
            let remedy = "start it with --nats, or take a `backup` of it to go on with one machine";
            return Err(Refusal::Conflict(format!(
                "{} is the folder of a cluster's worker; {remedy}",
                data.display()
            ))
            .into());
        }
        let store = Self::at(data, None)?;
        // A worker's backup is no copy of its cluster's database from now on.
        store.with(|db| Ok(db.execute_batch("DROP TABLE IF EXISTS local_position")?))?;
        Ok(store)
    }

    /// Opens the database as a copy of a cluster's. It blocks until that is up to date.
    pub(crate) fn join(data: &Path, access: &Access) -> Result<Self, ServiceError> {
        let store = Self::follow(data, access)?;
        remember(data, access).map_err(|error| unusable(data, error))?;
        Ok(store)
    }

    /// The same, if the folder has joined one before.
    pub(super) fn rejoin(data: &Path) -> Result<Option<Self>, ServiceError> {
        let text = match fs::read(data.join(FILE)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            text => text.map_err(|error| unusable(data, error))?,
        };
        Self::follow(data, &serde_json::from_slice(&text).map_err(|error| unusable(data, error.into()))?)
            .map(Some)
    }

    fn follow(data: &Path, access: &Access) -> Result<Self, ServiceError> {
        let replica =
            Replica::open(&Nats::connect(access)?, &access.settings, Self::at(data, None)?.connect()?)?;
        Self::at(data, Some(Arc::new(replica)))
    }
}

/// It names secrets only by their places, but an address may hold a password.
fn remember(data: &Path, access: &Access) -> io::Result<()> {
    let (partial, mut options) = (data.join(FILE).with_added_extension("partial"), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(&partial)?;
    file.write_all(&serde_json::to_vec_pretty(access)?)?;
    file.sync_all()?;
    fs::rename(partial, data.join(FILE))
}

fn unusable(data: &Path, error: io::Error) -> ServiceError {
    ServiceError::Unavailable(format!("{}: {error}", data.join(FILE).display()))
}
