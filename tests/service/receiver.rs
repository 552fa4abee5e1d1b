//! A receiver of webhooks on a free port of loopback, which checks every signature.
//!
//! ```ignore
//! let (folder, pager) = (Folder::new(), Receiver::start());
//! let section = pager.webhook(&folder, "pager");
//! let service = Service::start_in(folder, &format!("{section}only_paging = true"));
//! let alarm = pager.until("alarm.raised")["data"].clone();
//! ```

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use roundtable_connectors::webhook::SigningKey;
use serde_json::Value;

use crate::harness::{Folder, wait_for};

pub(crate) const SECRET: &str = "whsec_YSBrZXkgdGhhdCBvbmx5IHRlc3RzIHVzZQ==";
/// Stands for a token in an address.
pub(crate) const PATH: &str = "/hook/token-in-the-path";

/// One request.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Such as `POST /hook`.
    pub(crate) request: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: String,
    /// Whether it was answered with 2xx.
    pub(crate) accepted: bool,
}

impl Call {
    pub(crate) fn id(&self) -> &str {
        &self.headers["webhook-id"]
    }

    /// The body, once its signature has been checked.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let (key, seconds) = (SECRET.parse::<SigningKey>().unwrap(), &self.headers["webhook-timestamp"]);
        assert_eq!(
            self.headers["webhook-signature"],
            key.sign(self.id(), seconds.parse().unwrap(), &self.body)
        );
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Default)]
struct State {
    calls: Vec<Call>,
    /// The next answers. The last one stays.
    answers: VecDeque<String>,
}

pub(crate) struct Receiver {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Receiver {
    /// It answers 200 until it is told otherwise.
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        receiver.answer(&["200 OK"]);
        let state = Arc::clone(&receiver.state);
        // A service that is killed in the middle of a call is no failure.
        thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(serve(&socket, &state))));
        receiver
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    /// Its section of a deployment in `folder`, to which more lines can be added.
    pub(crate) fn webhook(&self, folder: &Folder, name: &str) -> String {
        folder.write("webhook.secret", SECRET);
        format!(
            "\n[[webhook]]\nname = '{name}'\nurl = '{}'\nsecret = {{ file = 'webhook.secret' }}\n",
            self.url()
        )
    }

    /// Gives these answers in turn, and then keeps to the last. Each is a status, and perhaps headers after it.
    pub(crate) fn answer(&self, answers: &[&str]) {
        self.state.lock().unwrap().answers = answers.iter().map(|&answer| answer.to_owned()).collect();
    }

    /// Every request so far.
    pub(crate) fn calls(&self) -> Vec<Call> {
        self.state.lock().unwrap().calls.clone()
    }

    /// The bodies that it has accepted, each once, as a receiver that minds the id sees them.
    pub(crate) fn messages(&self) -> Vec<Value> {
        let mut calls = self.calls();
        calls.retain(|call| call.accepted);
        calls.dedup_by(|a, b| a.id() == b.id());
        calls.iter().map(Call::json).collect()
    }

    /// The types of its [`messages`](Self::messages).
    pub(crate) fn types(&self) -> Vec<String> {
        self.messages().iter().map(|message| message["type"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits for the first message of a type such as `alarm.raised`.
    #[track_caller]
    pub(crate) fn until(&self, kind: &str) -> Value {
        wait_for(kind, || self.messages().into_iter().find(|message| message["type"] == kind))
    }

    /// Waits until it has had so many requests.
    #[track_caller]
    pub(crate) fn until_called(&self, times: usize) -> Vec<Call> {
        wait_for("calls to a receiver", || Some(self.calls()).filter(|calls| calls.len() >= times))
    }
}

fn serve(mut socket: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(socket);
    let mut head = Vec::new();
    loop {
        let line = reader.by_ref().lines().next().ok_or(io::ErrorKind::UnexpectedEof)??;
        if line.is_empty() {
            break;
        }
        head.push(line);
    }
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;

    let mut state = state.lock().unwrap();
    let answer = state.answers[0].clone();
    if state.answers.len() > 1 {
        state.answers.pop_front();
    }
    let (request, body) =
        (head[0].trim_end_matches(" HTTP/1.1").to_owned(), String::from_utf8(body).unwrap());
    state.calls.push(Call { request, headers, body, accepted: answer.starts_with('2') });
    write!(socket, "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
}
