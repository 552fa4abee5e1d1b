//! The network between a client and a server, and what may go wrong in it.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// What a connection meets in place of the server.
pub(crate) enum Mishap {
    HangUp,
    /// These bytes, and then nothing.
    Answer(&'static [u8]),
}

struct State {
    server: SocketAddr,
    mishaps: VecDeque<Mishap>,
    clients: Vec<TcpStream>,
    is_deaf: bool,
    is_stopped: bool,
}

/// It stops when this is dropped.
pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Relay {
    pub(crate) fn start(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = State {
            server,
            mishaps: VecDeque::new(),
            clients: Vec::new(),
            is_deaf: false,
            is_stopped: false,
        };
        let relay = Self { address: listener.local_addr().unwrap(), state: Arc::new(Mutex::new(state)) };
        let state = Arc::clone(&relay.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().is_stopped) {
                let state = Arc::clone(&state);
                thread::spawn(move || {
                    let _ = serve(&client, &state);
                    client.shutdown(Shutdown::Both)
                });
            }
        });
        relay
    }

    pub(crate) fn lead_to(&self, server: SocketAddr) {
        self.state.lock().unwrap().server = server;
    }

    /// Breaks the connections. The next ones meet these mishaps.
    pub(crate) fn cut(&self, mishaps: impl IntoIterator<Item = Mishap>) {
        let mut state = self.state.lock().unwrap();
        state.mishaps.extend(mishaps);
        state.clients.drain(..).for_each(|client| drop(client.shutdown(Shutdown::Both)));
    }

    /// Until the next connection, all that a client says is lost.
    pub(crate) fn deafen(&self) {
        self.state.lock().unwrap().is_deaf = true;
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.state.lock().unwrap().is_stopped = true;
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut client: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let (mishap, server) = {
        let mut state = state.lock().unwrap();
        state.clients.push(client.try_clone()?);
        state.is_deaf = false;
        (state.mishaps.pop_front(), state.server)
    };
    match mishap {
        Some(Mishap::HangUp) => return Ok(()),
        Some(Mishap::Answer(bytes)) => {
            client.write_all(bytes)?;
            return io::copy(&mut client, &mut io::sink()).map(drop);
        }
        None => {}
    }
    let server = TcpStream::connect(server)?;
    [client, &server].iter().try_for_each(|stream| stream.set_nodelay(true))?;
    thread::scope(|scope| {
        let (mut from, mut to) = (&server, client);
        scope.spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            to.shutdown(Shutdown::Both)
        });
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = client.read(&mut buffer) {
            if !state.lock().unwrap().is_deaf && (&server).write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        server.shutdown(Shutdown::Both)
    })
}
