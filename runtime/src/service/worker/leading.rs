//! A worker's time with the core.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::Name;
use tokio::sync::mpsc::{self, Sender};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::roles::{CORE, LOOK, Tenure};
use crate::cluster::Cluster;
use crate::cluster::junction::Junction;
use crate::cluster::router::{Errand, FAILOVER};
use crate::{Link, Reach, Service, ServiceError, blocking};

/// What comes from a partition.
enum News {
    Connected(Sender<Vec<Down>>),
    Said(Vec<Up>),
    Lost,
}

impl Service {
    pub(super) async fn lead(&self, tenure: &Tenure<'_>) -> Result<(), ServiceError> {
        let (node, mut tasks) = (tenure.node, JoinSet::new());
        let serve = async {
            let mut listener = node.cluster.switchboard.listen(CORE).await?;
            let mut junctions = BTreeMap::new();
            loop {
                for source in self.deployment().sources() {
                    let join = || {
                        self.clone().keep_joined(
                            node.cluster.clone(),
                            source.name.clone(),
                            source.kind.name(),
                        )
                    };
                    junctions.entry(source.name.clone()).or_insert_with(|| tasks.spawn(join()));
                }
                if let Ok(pipe) = tokio::time::timeout(LOOK * 5, listener.accept()).await {
                    let (service, Some(pipe)) = (self.clone(), pipe) else { return Ok(()) };
                    tasks.spawn(async move { _ = service.take_call(pipe).await });
                }
                while tasks.try_join_next().is_some() {}
                junctions.retain(|_, task| !task.is_finished());
            }
        };
        let outcome = async {
            let replica = Arc::clone(&node.replica);
            blocking(move || replica.lead()).await?;
            // Its snapshot is only of use under the rules that it was taken with.
            self.follow_edits().await;
            self.start_core().await?;
            tokio::select! {
                () = tenure.end(|| !node.replica.is_leading()) => Ok(()),
                outcome = serve => outcome,
            }
        };
        let outcome = outcome.await;
        if tenure.is_lost() {
            node.replica.resign();
        }
        self.stop_core().await;
        node.replica.resign();
        outcome
    }

    /// Keeps a source's partitions connected to the core, for as long as the deployment has that source.
    async fn keep_joined(self, cluster: Cluster, source: Name, kind: &'static str) {
        while !cluster.atlas().partitions(&source).is_empty() {
            if let Ok(link) = self.open_line(source.clone(), Reach::Local).await {
                join(&cluster, &source, kind, link).await;
            }
            sleep(LOOK).await;
        }
    }
}

/// Returns when the core has hung up.
async fn join(cluster: &Cluster, source: &str, kind: &str, mut core: Link<Up, Down>) -> Option<()> {
    let partitions = cluster.atlas().partitions(source);
    let (mut junction, mut lines) =
        (Junction::new(partitions.len()), vec![None::<Sender<_>>; partitions.len()]);
    core.send.send(vec![Up::Hello { stream: None, kind: Some(kind.into()) }]).await.ok()?;
    junction.hear_core(core.receive.recv().await?);

    let ((tell, mut news), mut listeners) = (mpsc::channel(partitions.len()), JoinSet::new());
    for (part, partition) in partitions.iter().enumerate() {
        listeners.spawn(listen(cluster.clone(), partition.key(), part, tell.clone()));
    }
    loop {
        tokio::select! {
            biased;
            messages = core.receive.recv() => {
                for (line, own) in lines.iter_mut().zip(junction.hear_core(messages?)) {
                    // One that does not read is cut off, and starts afresh.
                    line.take_if(|line| !own.is_empty() && line.try_send(own).is_err());
                }
            }
            news = news.recv() => match news? {
                (part, News::Connected(line)) => lines[part] = line.try_send(junction.greet(part)).is_ok().then_some(line),
                (part, News::Said(messages)) => {
                    let said = junction.hear_part(part, messages);
                    if !said.is_empty() {
                        core.send.send(said).await.ok()?;
                    }
                }
                (part, News::Lost) => {
                    lines[part] = None;
                    junction.lose(part);
                }
            }
        }
    }
}

/// Calls a partition again and again, wherever it is.
async fn listen(cluster: Cluster, key: String, part: usize, tell: Sender<(usize, News)>) -> Option<()> {
    /// The cause is told when a partition has not been reached for a whole [`FAILOVER`], and then so rarely.
    const WARN_EVERY: Duration = Duration::from_secs(600);

    let mut warned: Option<std::time::Instant> = None;
    loop {
        match cluster.switchboard.dial(&key, FAILOVER).await {
            Ok(mut pipe) => {
                if pipe.ask::<()>(&Errand::Attach, &[]).await.is_ok() {
                    let (Link { send, mut receive }, theirs) = Link::pair();
                    cluster.nats.spawn(pipe.carry(theirs));
                    tell.send((part, News::Connected(send))).await.ok()?;
                    while let Some(messages) = receive.recv().await {
                        tell.send((part, News::Said(messages))).await.ok()?;
                    }
                    tell.send((part, News::Lost)).await.ok()?;
                }
            }
            Err(error) if warned.is_none_or(|at| at.elapsed() > WARN_EVERY) => {
                tracing::warn!(%error, "a partition does not answer; it may still be reading its history");
                warned = Some(std::time::Instant::now());
            }
            Err(_) => {}
        }
        sleep(LOOK).await;
    }
}
