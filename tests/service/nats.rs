//! One NATS server on a free port, and workers on it.

use std::process::Command;

use crate::harness::{Folder, Process, Service, wait_for};

pub(crate) struct Nats {
    pub(crate) port: u16,
    _process: Process,
    _folder: Folder,
}

impl Nats {
    /// With JetStream, and these further lines of settings.
    pub(crate) fn start(settings: &str) -> Self {
        Self::start_with(&format!("jetstream {{ store_dir: store, sync_interval: always }}\n{settings}"))
    }

    pub(crate) fn start_with(settings: &str) -> Self {
        let found =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/nats-server")).output().unwrap();
        assert!(found.status.success(), "{}", String::from_utf8_lossy(&found.stderr));
        let (folder, mut command) =
            (Folder::new(), Command::new(String::from_utf8(found.stdout).unwrap().trim()));
        folder.write("nats.conf", format!("listen: \"127.0.0.1:-1\"\n{settings}"));
        command.args(["--config", "nats.conf"]).current_dir(folder.path(""));
        let process = folder.spawn("nats", command);
        let port = wait_for("NATS to listen", || {
            let log = Some(process.log()).filter(|log| log.contains("Server is ready"))?;
            log.split_once("client connections on 127.0.0.1:")?.1.lines().next()?.parse().ok()
        });
        Self { port, _process: process, _folder: folder }
    }

    /// The arguments of a worker whose deployment is in `deployment.toml`.
    pub(crate) fn arguments(&self) -> String {
        format!("deployment.toml --nats nats://127.0.0.1:{}", self.port)
    }

    /// A worker that is ready.
    #[track_caller]
    pub(crate) fn worker(&self, deployment: &str) -> Service {
        let folder = Folder::new();
        folder.write("deployment.toml", deployment);
        let worker = Service::start_with(folder, &self.arguments());
        wait_for("the worker to be ready", || {
            (worker.anonymous().get("/readyz").status == 200).then_some(())
        });
        worker
    }
}
