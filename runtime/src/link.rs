//! The connection between the service and one agent.

use tokio::sync::mpsc::{Receiver, Sender, channel};

/// So many batches of messages may wait in each direction.
const CAPACITY: usize = 256;

/// One end of a connection. It is the same for an agent in this process and for one behind a WebSocket.
/// Dropping it closes the connection.
#[derive(Debug)]
pub struct Link<Out, In> {
    /// Takes batches of messages for the other end.
    pub send: Sender<Vec<Out>>,
    /// Gives the other end's batches, in order.
    pub receive: Receiver<Vec<In>>,
}

impl<Out, In> Link<Out, In> {
    /// The two ends of a new connection.
    pub(crate) fn pair() -> (Self, Link<In, Out>) {
        let ((send, theirs), (to_us, receive)) = (channel(CAPACITY), channel(CAPACITY));
        (Self { send, receive }, Link { send: to_us, receive: theirs })
    }
}
