//! A small blocking HTTP client, which sends just what it is told to, and a reader of server-sent events.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Instant;

use serde_json::Value;

use crate::harness::PATIENCE;

/// A caller. A path that starts with `/` is taken as it is; any other lies under `/api/v1/`.
#[derive(Clone, Debug)]
pub(crate) struct Client {
    address: SocketAddr,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    pub(crate) text: String,
}

impl Client {
    pub(crate) fn new(address: SocketAddr) -> Self {
        Self {
            address,
            headers: vec![("Host".into(), address.to_string()), ("Connection".into(), "close".into())],
        }
    }

    /// The same caller with one more header, or with another value for it.
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(earlier, _)| earlier != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub(crate) fn bearing(&self, token: &str) -> Self {
        self.with("Authorization", &format!("Bearer {token}"))
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Response {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: &Value) -> Response {
        self.with("Content-Type", "application/json").send("POST", path, body.to_string())
    }

    #[track_caller]
    pub(crate) fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.try_send(method, path, body).unwrap()
    }

    /// For a service that may be killed at any moment.
    pub(crate) fn try_send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> io::Result<Response> {
        let (mut response, mut body) = self.open(method, path, body.as_ref())?;
        body.read_to_string(&mut response.text)?;
        Ok(response)
    }

    /// The JSON at a path, which must be there.
    #[track_caller]
    pub(crate) fn json(&self, path: &str) -> Value {
        self.get(path).expect(200).json()
    }

    /// One page of a list: the properties of its features, or its items.
    #[track_caller]
    pub(crate) fn list(&self, path: &str) -> Vec<Value> {
        let page = self.json(path);
        match page["features"].as_array() {
            Some(features) => features.iter().map(|feature| feature["properties"].clone()).collect(),
            None => page["items"].as_array().unwrap().clone(),
        }
    }

    /// Opens an event stream, such as `stream?after=0`.
    #[track_caller]
    pub(crate) fn stream(&self, path: &str) -> Events {
        self.try_stream(path).unwrap()
    }

    /// For a service that may be killed at any moment.
    #[track_caller]
    pub(crate) fn try_stream(&self, path: &str) -> Option<Events> {
        let (response, body) = self.open("GET", path, b"").ok()?;
        assert_eq!((response.status, response.header("content-type")), (200, Some("text/event-stream")));
        Some(Events { lines: BufReader::new(body).lines(), last_id: None })
    }

    /// Sends a request, and reads no more than the head of the response.
    pub(crate) fn open(&self, method: &str, path: &str, body: &[u8]) -> io::Result<(Response, Body)> {
        let mut socket = TcpStream::connect(self.address)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let root = if path.starts_with('/') { "" } else { "/api/v1/" };
        let mut head = format!("{method} {root}{path} HTTP/1.1\r\n");
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        if method != "GET" && !head.contains("Content-Length") && !head.contains("Transfer-Encoding") {
            head += &format!("Content-Length: {}\r\n", body.len());
        }
        // A refusal may come before all is sent.
        let _ = socket.write_all(&[head.as_bytes(), b"\r\n", body].concat());

        let mut reader = BufReader::new(socket);
        let status = line(&mut reader)?.split(' ').nth(1).unwrap().parse().unwrap();
        let mut response = Response { status, headers: Vec::new(), text: String::new() };
        while let Some((name, value)) = line(&mut reader)?.split_once(": ") {
            response.headers.push((name.to_ascii_lowercase(), value.to_owned()));
        }
        let length = response.header("content-length").filter(|_| method != "HEAD");
        let left = length.map_or(0, |length| length.parse().unwrap());
        let chunked = method != "HEAD" && response.header("transfer-encoding") == Some("chunked");
        Ok((response, Body { reader, left, chunked }))
    }
}

fn line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    line.strip_suffix("\r\n").map(str::to_owned).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

impl Response {
    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// Expects a problem document, and returns its `detail`.
    #[track_caller]
    pub(crate) fn problem(self, status: u16) -> String {
        let response = self.expect(status);
        assert_eq!(response.header("content-type"), Some("application/problem+json"));
        assert_eq!(response.json()["status"], status);
        response.json()["detail"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).expect(&self.text)
    }

    /// By its name in lower case.
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// A response's body. One that is cut short gives an error.
pub(crate) struct Body {
    reader: BufReader<TcpStream>,
    left: u64,
    chunked: bool,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 && self.chunked {
            // An empty line ends the chunk before.
            if let Ok(size) = u64::from_str_radix(&line(&mut self.reader)?, 16) {
                (self.left, self.chunked) = (size, size > 0);
            }
        }
        let read = (&mut self.reader).take(self.left).read(buffer)?;
        self.left -= read as u64;
        if read == 0 && self.left > 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(read) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub(crate) id: u64,
    pub(crate) kind: String,
    pub(crate) data: Value,
}

/// Server-sent events. It ends with its connection, and panics if no event comes in time.
pub(crate) struct Events {
    lines: io::Lines<BufReader<Body>>,
    /// What a browser would send as `Last-Event-ID`.
    pub(crate) last_id: Option<u64>,
}

impl Events {
    /// Skips to the first event of a kind whose data is as wanted.
    #[track_caller]
    pub(crate) fn until(&mut self, kind: &str, wanted: impl Fn(&Value) -> bool) -> Event {
        let started = Instant::now();
        let mut in_time = self.take_while(|_| started.elapsed() < PATIENCE);
        let found = in_time.find(|event| event.kind == kind && wanted(&event.data));
        found.unwrap_or_else(|| panic!("no such `{kind}` event came"))
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let (started, mut id, mut kind, mut data) = (Instant::now(), None, String::new(), None);
        loop {
            let line = self.lines.next()?.ok()?;
            assert!(started.elapsed() < PATIENCE, "no event came");
            match line.split_once(": ") {
                Some(("id", value)) => id = Some(value.parse().unwrap()),
                Some(("event", value)) => kind = value.to_owned(),
                Some(("data", value)) => data = Some(value.to_owned()),
                _ if line.is_empty() => {
                    self.last_id = id.or(self.last_id);
                    if let Some(data) = data {
                        return Some(Event {
                            id: self.last_id?,
                            kind,
                            data: serde_json::from_str(&data).unwrap(),
                        });
                    }
                }
                _ => {}
            }
        }
    }
}
