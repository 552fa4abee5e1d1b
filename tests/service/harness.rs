//! The real binary, serving on a free port from a temporary folder.
//!
//! ```ignore
//! let mut service = Service::start("[http]\npublic_alarms = true");
//! let mut events = service.viewer().stream("stream");
//! service.agent("towers").post("reports", &report).expect(202);
//! events.until("alarm", |alarm| alarm["properties"]["status"] == "active");
//! service.kill();
//! service.restart();
//! ```

use std::collections::HashMap;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::client::Client;

/// Only a failing test waits this long, so it can be generous to a loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until there is something, and panics if that takes too long.
#[track_caller]
pub(crate) fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(40));
    }
}

/// A temporary folder in which the binary is run.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// `roundtable` with arguments that are separated by spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_roundtable"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// Expects success, and returns stdout without its last line end.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// Expects status 2, and returns stderr.
    #[track_caller]
    pub(crate) fn refuse(&self, arguments: &str) -> String {
        let mut process = self.spawn("refused", self.command(arguments));
        assert_eq!(process.wait().code(), Some(2), "{arguments}: {}", process.log());
        let log = process.log();
        fs::remove_file(&process.log).unwrap();
        log
    }

    /// Starts a command. Its stdout goes to `NAME.out`, and its stderr is added to `NAME.log`.
    pub(crate) fn spawn(&self, name: &str, mut command: Command) -> Process {
        let (out, log) = (self.path(&format!("{name}.out")), self.path(&format!("{name}.log")));
        command.stdout(File::create(&out).unwrap());
        command.stderr(File::options().create(true).append(true).open(&log).unwrap());
        Process { child: command.spawn().unwrap(), out, log }
    }
}

/// A child process. It is killed when dropped, and shows its log if the test is failing.
pub(crate) struct Process {
    child: Child,
    out: PathBuf,
    log: PathBuf,
}

impl Process {
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Sends a signal such as `HUP`.
    pub(crate) fn signal(&mut self, name: &str) {
        assert!(self.child.try_wait().unwrap().is_none(), "the process has ended");
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    #[track_caller]
    pub(crate) fn wait(&mut self) -> ExitStatus {
        wait_for("the process to end", || self.child.try_wait().unwrap())
    }

    /// Sends SIGTERM, and expects status 0.
    #[track_caller]
    pub(crate) fn stop(&mut self) {
        self.signal("TERM");
        assert_eq!(self.wait().code(), Some(0));
    }

    /// The address that a service has printed, or nothing if it has ended first.
    pub(crate) fn address(&mut self) -> Option<SocketAddr> {
        wait_for("the service to listen", || {
            let printed = fs::read_to_string(&self.out).unwrap();
            match printed.strip_suffix('\n').and_then(|line| line.split_once("://")) {
                Some((_, address)) => Some(Some(address.parse().unwrap())),
                None => self.child.try_wait().unwrap().map(|_| None),
            }
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = self.log();
            let tail = &log[log.floor_char_boundary(log.len().saturating_sub(8000))..];
            eprintln!("--- {} ---\n{tail}", self.log.display());
        }
    }
}

/// `roundtable serve deployment.toml --data data`.
pub(crate) struct Service {
    pub(crate) process: Process,
    pub(crate) folder: Folder,
    pub(crate) address: SocketAddr,
    arguments: String,
    tokens: Mutex<HashMap<(String, String), String>>,
}

impl Service {
    /// With this text as its deployment file.
    #[track_caller]
    pub(crate) fn start(deployment: &str) -> Self {
        Self::start_in(Folder::new(), deployment)
    }

    /// In a folder that holds the files which the deployment names.
    #[track_caller]
    pub(crate) fn start_in(folder: Folder, deployment: &str) -> Self {
        folder.write("deployment.toml", deployment);
        Self::start_with(folder, "deployment.toml")
    }

    /// With these arguments beside `--data` and `--listen`.
    #[track_caller]
    pub(crate) fn start_with(folder: Folder, arguments: &str) -> Self {
        let mut process = Self::spawn(&folder, arguments, 0);
        let address = process.address().expect("the service did not start");
        Self { process, folder, address, arguments: arguments.to_owned(), tokens: Mutex::default() }
    }

    fn spawn(folder: &Folder, arguments: &str, port: u16) -> Process {
        let mut command = folder.command(&format!("serve {arguments} --data data --listen 127.0.0.1:{port}"));
        command.env("ROUNDTABLE_LOG", "debug");
        folder.spawn("service", command)
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) {
        self.process.kill();
    }

    /// Sends SIGTERM, and expects status 0.
    #[track_caller]
    pub(crate) fn stop(&mut self) {
        self.process.stop();
    }

    /// Starts it again on the same data and port, after `kill` or `stop`.
    #[track_caller]
    pub(crate) fn restart(&mut self) {
        wait_for("the port to be free", || {
            self.process = Self::spawn(&self.folder, &self.arguments, self.address.port());
            let address = self.process.address();
            // Meanwhile, a connection of another test may have been given the port.
            let is_taken = || self.log().lines().last().is_some_and(|line| line.contains("cannot listen"));
            assert!(address.is_some() || is_taken(), "the service did not start again");
            address
        });
    }

    /// All that it has logged, over all its starts.
    pub(crate) fn log(&self) -> String {
        self.process.log()
    }

    /// The token of this role and name, which is created when first asked for.
    pub(crate) fn token(&self, role: &str, name: &str) -> String {
        let create = || self.folder.run(&format!("token create --data data --role {role} --name {name}"));
        self.tokens.lock().unwrap().entry((role.into(), name.into())).or_insert_with(create).clone()
    }

    pub(crate) fn anonymous(&self) -> Client {
        Client::new(self.address)
    }

    pub(crate) fn client(&self, role: &str, name: &str) -> Client {
        self.anonymous().bearing(&self.token(role, name))
    }

    pub(crate) fn viewer(&self) -> Client {
        self.client("viewer", "viewer")
    }

    pub(crate) fn expert(&self) -> Client {
        self.client("expert", "expert")
    }

    pub(crate) fn admin(&self) -> Client {
        self.client("admin", "admin")
    }

    pub(crate) fn agent(&self, name: &str) -> Client {
        self.client("agent", name)
    }
}
