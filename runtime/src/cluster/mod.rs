//! The parts of a cluster on NATS JetStream. `docs/cluster.md` describes it, and `service/worker` puts them together.
//!
//! | Part | Gives |
//! |---|---|
//! | [`log`] | A replicated log to which only one who knows its end can append |
//! | [`replica`], [`mirror`] | The service's database on every worker, and an agent's on one, kept in such logs |
//! | [`pin`], [`roster`] | Who holds a role, and who should try to |
//! | [`atlas`], [`shares`], [`junction`] | A source's records split by region, its figures pooled, its agents heard as one |
//! | [`pipe`], [`wire`] | Connections between workers, and what passes through them |
//! | [`elasticity`] | How many workers are needed |

pub(crate) mod atlas;
pub(crate) mod berth;
pub(crate) mod elasticity;
pub(crate) mod junction;
mod log;
mod mirror;
pub(crate) mod nats;
pub(crate) mod pin;
pub(crate) mod pipe;
pub(crate) mod replica;
pub(crate) mod roster;
pub(crate) mod router;
mod rows;
mod shares;
#[cfg(test)]
#[cfg(unix)]
mod tests;
pub(crate) mod wire;

use std::sync::{Arc, Mutex};

use roundtable_config::Deployment;

use self::atlas::Atlas;
use self::elasticity::Meter;
use self::nats::Nats;
use self::pipe::Switchboard;
use crate::lock;

/// What all parts of one worker share. Cloning it is cheap.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub(crate) nats: Nats,
    pub(crate) switchboard: Switchboard,
    pub(crate) meter: Arc<Meter>,
    atlas: Arc<Mutex<Arc<Atlas>>>,
}

impl Cluster {
    pub(crate) fn new(nats: Nats, deployment: &Deployment) -> Self {
        Self {
            switchboard: Switchboard::new(nats.clone(), &deployment.setup().labels),
            nats,
            meter: Arc::default(),
            atlas: Arc::new(Mutex::new(Arc::new(Atlas::of(deployment)))),
        }
    }

    pub(crate) fn atlas(&self) -> Arc<Atlas> {
        Arc::clone(&lock(&self.atlas))
    }

    /// Goes on with another deployment's sensors.
    pub(crate) fn follow(&self, deployment: &Deployment) {
        *lock(&self.atlas) = Arc::new(Atlas::of(deployment));
    }
}
