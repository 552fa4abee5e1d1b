//! Cuts a body that never ends into lines.

use futures_util::{Stream, stream};

use crate::live::Failure;
use crate::live::batch::{self, MAX_MESSAGE_BYTES};
use crate::live::http::Answer;

struct Lines {
    answer: Answer,
    buffer: Vec<u8>,
    /// Where the next line starts in the buffer,
    start: usize,
    /// and up to where it is known to have no end.
    searched: usize,
    has_ended: bool,
}

/// Each line without its end. The last item is why there are no more.
pub(super) fn lines(answer: Answer) -> impl Stream<Item = Result<String, Failure>> {
    let lines = Lines { answer, buffer: Vec::new(), start: 0, searched: 0, has_ended: false };
    stream::unfold(Some(lines), |lines| async {
        let mut lines = lines?;
        let line = lines.next().await;
        let rest = line.is_ok().then_some(lines);
        Some((line, rest))
    })
}

impl Lines {
    async fn next(&mut self) -> Result<String, Failure> {
        loop {
            if let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                let end = self.searched + offset;
                let line = String::from_utf8_lossy(&self.buffer[self.start..end]).trim().to_owned();
                (self.start, self.searched) = (end + 1, end + 1);
                return Ok(line);
            }
            self.buffer.drain(..self.start);
            (self.start, self.searched) = (0, self.buffer.len());
            if self.has_ended {
                return Err(Failure::Network("X has closed it".to_owned()));
            } else if self.buffer.len() > MAX_MESSAGE_BYTES {
                return Err(Failure::Garbage(batch::too_large()));
            }
            let chunk = self.answer.chunk().await?;
            self.has_ended = chunk.is_none();
            // X's last word may have no line end.
            self.buffer.extend(chunk.unwrap_or_else(|| Vec::from_iter((self.searched > 0).then_some(b'\n'))));
        }
    }
}
