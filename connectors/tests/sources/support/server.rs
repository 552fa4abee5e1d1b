//! An HTTP server on loopback that answers as a test tells it to, faults included.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

pub(crate) use self::socket::Socket;

// By its path, since the tests of the binary take this file in too.
#[path = "socket.rs"]
mod socket;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    /// The path and the query.
    pub(crate) target: String,
    /// By their names in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

impl Request {
    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub(crate) fn query(&self, name: &str) -> Option<String> {
        let url = reqwest::Url::parse(&format!("http://localhost{}", self.target)).unwrap();
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Whole,
    Dropped,
    Stalled,
}

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    /// Without one, not even a head is sent.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
    ending: Ending,
    socket: Option<Socket>,
}

impl Reply {
    pub(crate) fn status(status: u16) -> Self {
        Self {
            status: Some(status),
            headers: String::new(),
            body: Vec::new(),
            ending: Ending::Whole,
            socket: None,
        }
    }

    /// Accepts a WebSocket, and sends these messages. Unless it is to drop or stall then, it goes on as `socket`.
    pub(crate) fn socket(socket: &Socket, messages: &[String]) -> Self {
        Self { socket: Some(socket.starting_with(messages)), ..Self::status(101) }
    }

    pub(crate) fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub(crate) fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    /// Hangs up without a word.
    pub(crate) fn hang_up() -> Self {
        Self { status: None, ..Self::status(0) }
    }

    /// Says nothing until the client gives up.
    pub(crate) fn silence() -> Self {
        Self::hang_up().then_stall()
    }

    /// A proxy's error page, with the status 200.
    pub(crate) fn garbage() -> Self {
        Self::ok(&b"<html><body>\n<h1>Down for maintenance</h1>\n\xff\xfe\x00\x01\n</body></html>\n"[..])
    }

    /// One of each fault that every connector must survive.
    pub(crate) fn faults() -> [Self; 5] {
        let too_many = Self::status(429).header("retry-after", "0");
        [Self::hang_up(), Self::silence(), too_many, Self::status(500), Self::garbage()]
    }

    pub(crate) fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// The connection breaks after the body, of which more was to come.
    pub(crate) fn then_drop(self) -> Self {
        Self { ending: Ending::Dropped, ..self }
    }

    /// The connection stays open after the body, and nothing more comes.
    pub(crate) fn then_stall(self) -> Self {
        Self { ending: Ending::Stalled, ..self }
    }

    fn write(&self, request: &Request, mut stream: &TcpStream) -> io::Result<()> {
        if let Some(socket) = &self.socket {
            socket.serve(request, stream, self.ending == Ending::Whole).map_err(io::Error::other)?;
        } else if let Some(status) = self.status {
            let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\n{}", self.headers);
            let (head, tail) = match (self.ending, self.body.len()) {
                (Ending::Whole, length) => (format!("{head}content-length: {length}\r\n\r\n"), ""),
                (_, 0) => (format!("{head}transfer-encoding: chunked\r\n\r\n"), ""),
                (_, length) => (format!("{head}transfer-encoding: chunked\r\n\r\n{length:x}\r\n"), "\r\n"),
            };
            stream.write_all(&[head.as_bytes(), &self.body, tail.as_bytes()].concat())?;
        }
        if self.ending == Ending::Stalled {
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(())
    }
}

struct Script {
    next: VecDeque<Reply>,
    usual: Box<dyn FnMut(&Request) -> Reply + Send>,
    requests: Vec<Request>,
}

/// It stops when this is dropped.
pub(crate) struct Server {
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    /// A server that answers by `usual`, unless a reply has been queued.
    pub(crate) fn start(usual: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Script { next: VecDeque::new(), usual: Box::new(usual), requests: Vec::new() };
        let (script, is_stopped) = (Arc::new(Mutex::new(script)), Arc::<AtomicBool>::default());
        let server = Self { address: listener.local_addr().unwrap(), script, is_stopped };
        let (script, is_stopped) = (Arc::clone(&server.script), Arc::clone(&server.is_stopped));
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let script = Arc::clone(&script);
                thread::spawn(move || serve(&stream, &script));
            }
        });
        server
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The next requests get these replies, whatever they ask.
    pub(crate) fn queue(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().next.extend(replies);
    }

    /// How many of the queued replies nobody has asked for yet.
    pub(crate) fn queued(&self) -> usize {
        self.script.lock().unwrap().next.len()
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(stream: &TcpStream, script: &Mutex<Script>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let mut words = first.split(' ').map(str::to_owned);
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let headers: BTreeMap<String, String> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let request = Request { method: words.next()?, target: words.next()?, headers, body };
    let reply = {
        let mut script = script.lock().unwrap();
        script.requests.push(request.clone());
        script.next.pop_front().unwrap_or_else(|| (script.usual)(&request))
    };
    reply.write(&request, stream).ok()
}
