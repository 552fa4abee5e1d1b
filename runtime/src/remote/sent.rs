//! The provider's own record of all that has left: one JSON line a message, written before it is sent.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::station::safe_name;
use crate::{ServiceError, wall_clock};

/// The log is kept in this many files, so that dropping the oldest loses a tenth.
const FILES: u64 = 10;

/// `NAME.jsonl`, and before it `NAME.1.jsonl` to `NAME.9.jsonl`.
pub(super) struct SentLog {
    folder: PathBuf,
    name: String,
    bytes_per_file: u64,
    /// The open file and its length. After a failure there is none.
    current: Option<(File, u64)>,
}

impl SentLog {
    pub(super) fn open(folder: &Path, source: &str, megabytes: u32) -> Result<Self, ServiceError> {
        let bytes_per_file = u64::from(megabytes) * 1_000_000 / FILES;
        let mut log =
            Self { folder: folder.to_owned(), name: safe_name(source), bytes_per_file, current: None };
        log.current =
            Some(log.append().map_err(|error| ServiceError::Unavailable(log.blame(error).to_string()))?);
        Ok(log)
    }

    /// Logs messages that are about to be sent. The lines outlast a crash of the program, and with `sync` a power
    /// cut too; that is not worth a disk's turn for every sign of progress.
    pub(super) fn write(&mut self, messages: &[String], sync: bool) -> io::Result<()> {
        self.try_write(messages, sync).map_err(|error| self.blame(error))
    }

    fn try_write(&mut self, messages: &[String], sync: bool) -> io::Result<()> {
        let (mut file, mut length) = self.current.take().map_or_else(|| self.append(), Ok)?;
        let (at, mut lines) = (wall_clock(), String::new());
        for message in messages {
            let line = format!("{{\"at\":\"{at}\",\"message\":{message}}}\n");
            if length > 0 && length + line.len() as u64 > self.bytes_per_file {
                file.write_all(std::mem::take(&mut lines).as_bytes())?;
                file.sync_data()?;
                self.rotate()?;
                (file, length) = self.append()?;
            }
            length += line.len() as u64;
            lines += &line;
        }
        file.write_all(lines.as_bytes())?;
        if sync {
            file.sync_data()?;
        }
        self.current = Some((file, length));
        Ok(())
    }

    /// Opens the newest file. A line that a crash or a full disk has cut short is ended, so that it spoils no other.
    fn append(&self) -> io::Result<(File, u64)> {
        fs::create_dir_all(&self.folder)?;
        let mut file = File::options().create(true).read(true).append(true).open(self.path(0))?;
        let mut last = *b"\n";
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
        let length = file.metadata()?.len();
        Ok((file, length))
    }

    fn rotate(&self) -> io::Result<()> {
        let mut present = (0..FILES - 1).rev().filter(|&age| self.path(age).exists());
        present.try_for_each(|age| fs::rename(self.path(age), self.path(age + 1)))
    }

    fn path(&self, age: u64) -> PathBuf {
        self.folder.join(if age == 0 {
            format!("{}.jsonl", self.name)
        } else {
            format!("{}.{age}.jsonl", self.name)
        })
    }

    fn blame(&self, error: io::Error) -> io::Error {
        io::Error::other(format!("{}: {error}", self.path(0).display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_the_newest_within_its_limit_and_survives_a_cut_line() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("%41%2f.jsonl"), "{\"at\":").unwrap();
        let mut log = SentLog::open(folder.path(), "A/", 1).unwrap();
        log.write(&["0".to_owned()], true).unwrap();
        assert!(fs::read_to_string(log.path(0)).unwrap().starts_with("{\"at\":\n{\"at\":\"2"));

        log.write(&(1..=3000).map(|n| format!("{n:>1000}")).collect::<Vec<_>>(), false).unwrap();
        let text: String = (0..FILES).rev().map(|age| fs::read_to_string(log.path(age)).unwrap()).collect();
        let number =
            |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["message"].as_u64().unwrap();
        let numbers: Vec<u64> = text.lines().map(number).collect();
        assert_eq!(numbers, (numbers[0]..=3000).collect::<Vec<_>>());
        assert!((850_000..=1_000_000).contains(&text.len()));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count() as u64, FILES);
    }
}
