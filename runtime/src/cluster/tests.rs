//! The logs, on a real server: what the drill cannot time.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use roundtable_config::ClusterSettings;
use rusqlite::Connection;
use tempfile::TempDir;

use super::mirror::Mirror;
use super::nats::{Access, Nats};
use super::replica::Lane;
use crate::{AuditFilter, Role, Store};

struct Server {
    child: Child,
    access: Access,
    folder: TempDir,
}

impl Server {
    fn start() -> Self {
        let found =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/nats-server")).output().unwrap();
        let (folder, mut command) =
            (TempDir::new().unwrap(), Command::new(str::from_utf8(&found.stdout).unwrap().trim()));
        command
            .args(["--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir"])
            .arg(folder.path());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let servers =
            log.find_map(|line| Some(line.split_once("client connections on ")?.1.to_owned())).unwrap();
        Self { child, access: Access { servers, settings: ClusterSettings::default() }, folder }
    }

    fn store(&self, name: &str) -> Store {
        Store::join(&self.folder.path().join(name), &self.access).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn run(store: &Store, sql: &str) -> Result<(), crate::ServiceError> {
    store.write(Lane::Holder, |db| Ok(db.execute_batch(sql)?))
}

fn roster(store: &Store) -> String {
    store.replica().unwrap().catch_up().unwrap();
    let names = "SELECT coalesce(group_concat(name || length(entry)), '') FROM roster";
    store.with(|db| Ok(db.query_row(names, [], |row| row.get(0))?)).unwrap()
}

#[test]
fn a_core_that_wakes_after_another_took_over_writes_nothing_however_large() {
    let server = Server::start();
    let (old, new) = (server.store("old"), server.store("new"));
    for size in [1, 1_000_000] {
        old.replica().unwrap().lead().unwrap();
        run(&old, &format!("REPLACE INTO roster VALUES ('kept', hex(zeroblob({size})))")).unwrap();
        new.replica().unwrap().lead().unwrap();
        // To have seen the takeover does not help.
        assert_eq!(roster(&old), format!("kept{}", 2 * size));
        assert!(run(&old, &format!("INSERT INTO roster VALUES ('stale', hex(zeroblob({size})))")).is_err());
        assert!(
            !old.replica().unwrap().is_leading()
                && roster(&old) == roster(&new)
                && !roster(&new).contains("stale")
        );
    }
}

#[test]
fn a_log_that_was_written_afresh_gives_the_same_to_a_new_worker_and_to_one_that_was_away() {
    let server = Server::start();
    let (core, away) = (server.store("core"), server.store("away"));
    core.replica().unwrap().lead().unwrap();
    run(&core, "INSERT INTO roster VALUES ('gone', ''), ('kept', 'x')").unwrap();
    away.create_token("a", "first", Role::Viewer).unwrap();
    run(&core, "REPLACE INTO facts VALUES ('ballast', zeroblob(70000000))").unwrap();
    run(&core, "DELETE FROM facts; DELETE FROM roster WHERE name = 'gone'").unwrap();
    let mut steps = 0;
    while core.replica().unwrap().renew().unwrap() {
        core.create_token("a", "meanwhile", Role::Viewer).unwrap();
        steps += 1;
    }
    assert!(steps > 10 && core.replica().unwrap().renew() == Ok(false));

    let contents =
        |store: &Store| (roster(store), store.tokens(), store.audit_trail(&AuditFilter::default()));
    assert!(roster(&core) == "kept1" && core.tokens().unwrap().len() == steps + 1);
    assert_eq!([contents(&away), contents(&server.store("new"))], [contents(&core), contents(&core)]);
}

#[test]
fn an_agents_file_moves_whole_and_its_last_holder_is_shut_out() {
    let server = Server::start();
    let nats = Nats::connect(&server.access).unwrap();
    let take_over = || {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(
            "CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE TABLE snapshot (bytes)",
        )
        .unwrap();
        (Mirror::take_over(&nats, "agent", &db).unwrap(), db)
    };
    let (mut old, db) = take_over();
    db.execute_batch("INSERT INTO log VALUES (1), (2), (3)").unwrap();
    old.ship(&db).unwrap();
    db.execute_batch("DELETE FROM log WHERE id = 1; INSERT INTO snapshot VALUES (zeroblob(2000000))")
        .unwrap();
    old.renew(&db, "snapshot", ("log", "id != 2")).unwrap();

    let (_, moved) = take_over();
    moved.execute_batch("INSERT INTO log VALUES (NULL)").unwrap();
    let all = "SELECT group_concat(id) || ' ' || (SELECT length(bytes) FROM snapshot) FROM log";
    assert_eq!(moved.query_row(all, [], |row| row.get(0)), Ok("2,4 2000000".to_owned()));
    assert!(old.confirm().unwrap_err().to_string().contains("taken over"));
}
