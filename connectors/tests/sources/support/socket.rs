//! The server's end of WebSockets.

use std::collections::VecDeque;
use std::error::Error;
use std::io::{ErrorKind, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::Request;

/// What a test says to whoever is connected, and what it has heard from them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Socket {
    first: Vec<String>,
    waiting: Arc<Mutex<VecDeque<String>>>,
    heard: Arc<Mutex<Vec<Message>>>,
}

impl Socket {
    pub(crate) fn send(&self, messages: impl IntoIterator<Item = String>) {
        self.waiting.lock().unwrap().extend(messages);
    }

    pub(crate) fn heard(&self) -> Vec<Message> {
        self.heard.lock().unwrap().clone()
    }

    pub(super) fn starting_with(&self, messages: &[String]) -> Self {
        Self { first: messages.to_vec(), ..self.clone() }
    }

    pub(super) fn serve(
        &self,
        request: &Request,
        mut stream: &TcpStream,
        stays: bool,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let accept = derive_accept_key(request.header("sec-websocket-key").unwrap().as_bytes());
        let upgrade = "connection: upgrade\r\nupgrade: websocket";
        stream.write_all(
            format!("HTTP/1.1 101 OK\r\n{upgrade}\r\nsec-websocket-accept: {accept}\r\n\r\n").as_bytes(),
        )?;
        let mut socket = WebSocket::from_raw_socket(stream, Role::Server, None);
        self.first.iter().try_for_each(|message| socket.send(message.as_str().into()))?;
        if !stays {
            return Ok(());
        }
        stream.set_read_timeout(Some(Duration::from_millis(5)))?;
        loop {
            match socket.read() {
                Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error.into()),
                Ok(heard) => self.heard.lock().unwrap().push(heard),
            }
            let waiting = std::mem::take(&mut *self.waiting.lock().unwrap());
            waiting.into_iter().try_for_each(|message| socket.send(message.into()))?;
        }
    }
}
