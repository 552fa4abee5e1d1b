//! Mosquitto on loopback, with a password, TLS, and sessions that outlast its restart.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use bytes::BytesMut;
use rumqttc::{Connect, Packet, Publish, QoS};
use tempfile::TempDir;

const USER: &str = "city";
const PASSWORD: &str = "a-long-password";
const PATIENCE: Duration = Duration::from_secs(60);

/// It is killed when this is dropped.
pub(crate) struct Broker {
    folder: TempDir,
    process: Child,
    /// Both change at a restart, since another test may be given a port while it is free.
    pub(crate) plain: SocketAddr,
    pub(crate) secure: SocketAddr,
}

impl Broker {
    pub(crate) fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let (certificate, key) = (own.cert.pem(), own.signing_key.serialize_pem());
        for (name, text) in
            [("ca.pem", &*certificate), ("key.pem", &key), ("password", PASSWORD), ("users", "")]
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut enrol = Command::new(program("mosquitto_passwd"));
        assert!(
            enrol
                .args(["-b", "users", USER, PASSWORD])
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
        let (process, [plain, secure]) = launch(&folder);
        Self { folder, process, plain, secure }
    }

    /// `ca.pem` is its certificate, and `password` that of the user `city`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// By SIGTERM, on which it saves its sessions.
    pub(crate) fn restart(&mut self) {
        let kill = format!("kill -TERM {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.process.wait().unwrap();
        (self.process, [self.plain, self.secure]) = launch(&self.folder);
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// Returns when the broker has them all.
    pub(crate) fn publish<P: Into<Vec<u8>>>(&self, topic: &str, payloads: impl IntoIterator<Item = P>) {
        self.send(payloads.into_iter().map(|payload| Publish::new(topic, QoS::AtLeastOnce, payload)));
    }

    pub(crate) fn retain(&self, topic: &str, payload: &str) {
        self.send([Publish { retain: true, ..Publish::new(topic, QoS::AtLeastOnce, payload) }]);
    }

    fn send(&self, messages: impl IntoIterator<Item = Publish>) {
        let mut stream = TcpStream::connect(self.plain).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut greeting = Connect::new("sensor");
        greeting.set_credentials(USER, PASSWORD);
        let messages = messages.into_iter().map(|message| Packet::Publish(Publish { pkid: 1, ..message }));
        for packet in [Packet::Connect(greeting)].into_iter().chain(messages) {
            let mut bytes = BytesMut::new();
            packet.write(&mut bytes, usize::MAX).unwrap();
            stream.write_all(&bytes).unwrap();
            // The answer to either has four bytes.
            stream.read_exact(&mut [0; 4]).unwrap();
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn launch(folder: &TempDir) -> (Child, [SocketAddr; 2]) {
    let (began, at) = (Instant::now(), folder.path().display());
    loop {
        let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = ports.map(|listener| listener.local_addr().unwrap());
        let [plain, secure] = addresses.map(|address| address.port());
        // Started by root, it would become a user who cannot enter the folder. For others, `user` means nothing.
        let settings = format!(
            "user root\npassword_file {at}/users\npersistence true\npersistence_location {at}/\nlog_type all\n\
             listener {plain} 127.0.0.1\nlistener {secure} 127.0.0.1\ncertfile {at}/ca.pem\nkeyfile {at}/key.pem\n"
        );
        let (file, log) = (folder.path().join("mosquitto.conf"), folder.path().join("log"));
        fs::write(&file, settings).unwrap();
        let mut command = Command::new(program("mosquitto"));
        let mut process = command.arg("-c").arg(file).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let log = || fs::read_to_string(&log).unwrap();
        while process.try_wait().unwrap().is_none() {
            if log().contains(" running") {
                return (process, addresses);
            } else if began.elapsed() > PATIENCE {
                process.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(5));
        }
        assert!(log().contains("in use") && began.elapsed() < PATIENCE, "{}", log());
    }
}

/// Debian keeps the broker where only root looks for programs.
fn program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join(name));
    places.find(|place| place.is_file()).expect("this test needs the package `mosquitto`")
}
