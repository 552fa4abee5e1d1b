//! `roundtable agent` in a temporary folder, and a proxy that can cut it off and overhears it.
//!
//! ```ignore
//! let folder = Folder::new();
//! let mut provider = Provider::start(folder, &service, "[service]\nclock = 'data'\n[[source]]\nname = 'talk'\nkind = 'posts'");
//! provider.push("talk", &lines, Some("2025-03-03T12:05:00Z"));
//! ```

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use crate::client::Client;
use crate::harness::{Folder, Process, Service};

/// `roundtable agent agent.toml --data data`, listening for records on a free port.
pub(crate) struct Provider {
    pub(crate) process: Process,
    pub(crate) folder: Folder,
    address: SocketAddr,
}

impl Provider {
    /// Dials the service directly. See [`dial`](Self::dial).
    #[track_caller]
    pub(crate) fn start(folder: Folder, service: &Service, deployment: &str) -> Self {
        Self::dial(folder, service, &format!("url = 'ws://{}'", service.address), deployment)
    }

    /// With `remote` as the lines of its `[remote]` section. Each `[[source]]` of `deployment` must have its
    /// `name` on the next line, and gets the service's token of that name.
    #[track_caller]
    pub(crate) fn dial(folder: Folder, service: &Service, remote: &str, deployment: &str) -> Self {
        let (mut text, mut before) = (String::new(), "");
        for line in deployment.lines().map(str::trim) {
            text += &format!("{line}\n");
            if std::mem::replace(&mut before, line) == "[[source]]" {
                let name = line.split(['"', '\'']).nth(1).unwrap();
                folder.write(&format!("{name}.token"), service.token("agent", name));
                text += &format!("token = {{ file = '{name}.token' }}\n");
            }
        }
        folder.write("agent.toml", format!("{text}[remote]\n{remote}\n"));
        let (process, address) = Self::spawn(&folder);
        Self { process, folder, address }
    }

    #[track_caller]
    fn spawn(folder: &Folder) -> (Process, SocketAddr) {
        let mut process =
            folder.spawn("agent", folder.command("agent agent.toml --data data --listen 127.0.0.1:0"));
        let address = process.address().expect("the agent did not start");
        (process, address)
    }

    /// Starts it again on the same data, after its process was killed or stopped.
    #[track_caller]
    pub(crate) fn restart(&mut self) {
        (self.process, self.address) = Self::spawn(&self.folder);
    }

    pub(crate) fn client(&self) -> Client {
        Client::new(self.address)
    }

    /// Pushes CSV or JSON lines, and expects all of them to be taken.
    #[track_caller]
    pub(crate) fn push(&self, source: &str, records: &str, complete_until: Option<&str>) {
        let query = complete_until.map(|time| format!("?complete_until={time}")).unwrap_or_default();
        let receipt = self.client().send("POST", &format!("sources/{source}/observations{query}"), records);
        assert_eq!(receipt.expect(202).json()["skipped"], 0);
    }

    /// The messages in its log of what was sent.
    pub(crate) fn sent(&self, source: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.folder.path(&format!("data/sent/{source}.jsonl"))).unwrap();
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take()).collect()
    }
}

/// What a [`Proxy`] does with an agent's bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Network {
    #[default]
    Up,
    /// Connections stay open, but what the agent sends is lost.
    Lossy,
    /// Connections are closed, and new ones too.
    Down,
}

#[derive(Default)]
struct Wire {
    network: Network,
    sockets: Vec<TcpStream>,
    /// For each connection, what has reached the service.
    captures: Vec<Vec<u8>>,
}

/// A TCP proxy on loopback, in front of a service.
pub(crate) struct Proxy {
    pub(crate) address: SocketAddr,
    wire: Arc<Mutex<Wire>>,
}

impl Proxy {
    pub(crate) fn to(service: &Service) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), service.address);
        let proxy = Self { address: listener.local_addr().unwrap(), wire: Arc::default() };
        let weak = Arc::downgrade(&proxy.wire);
        thread::spawn(move || {
            for agent in listener.incoming().flatten() {
                let Some(shared) = weak.upgrade() else { return };
                let mut wire = shared.lock().unwrap();
                let Some(Ok(service)) = (wire.network == Network::Up).then(|| TcpStream::connect(target))
                else {
                    continue;
                };
                let (copy, number) = (|socket: &TcpStream| socket.try_clone().unwrap(), wire.captures.len());
                wire.captures.push(Vec::new());
                wire.sockets.extend([copy(&agent), copy(&service)]);
                let shared = Arc::clone(&shared);
                relay(copy(&service), copy(&agent), |_| true);
                relay(agent, service, move |bytes| {
                    let mut wire = shared.lock().unwrap();
                    let passes = wire.network == Network::Up;
                    wire.captures[number].extend(bytes.iter().filter(|_| passes));
                    passes
                });
            }
        });
        proxy
    }

    pub(crate) fn set(&self, network: Network) {
        let mut wire = self.wire.lock().unwrap();
        wire.network = network;
        if network == Network::Down {
            wire.sockets.drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
    }

    /// All that agents have sent: the heads of their requests, and their frames unmasked.
    pub(crate) fn overheard(&self) -> Vec<String> {
        self.wire.lock().unwrap().captures.iter().flat_map(|bytes| unmask(bytes)).collect()
    }

    /// The messages in those frames.
    pub(crate) fn messages(&self) -> Vec<Value> {
        let frames = self.overheard().into_iter().filter(|text| text.starts_with('['));
        frames.flat_map(|frame| serde_json::from_str::<Vec<Value>>(&frame).unwrap()).collect()
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, passes: impl Fn(&[u8]) -> bool + Send + 'static) {
    thread::spawn(move || {
        let (mut buffer, _) = ([0; 1 << 14], to.set_nodelay(true));
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            if passes(&buffer[..count]) && to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}

/// One connection's request, and the payload of each whole frame after it.
fn unmask(bytes: &[u8]) -> Vec<String> {
    let Some(end) = bytes.windows(4).position(|window| window == b"\r\n\r\n") else { return Vec::new() };
    let (head, mut rest) = bytes.split_at(end + 4);
    let frames = std::iter::from_fn(|| {
        let length = match rest.split_off(..2)?[1] & 0x7f {
            126 => rest.split_off(..2)?,
            127 => rest.split_off(..8)?,
            short => &[short],
        };
        let length = length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let (mask, payload) = (rest.split_off(..4)?, rest.split_off(..length)?);
        Some(payload.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect())
    });
    [head.to_vec()].into_iter().chain(frames).map(|text| String::from_utf8(text).unwrap()).collect()
}
