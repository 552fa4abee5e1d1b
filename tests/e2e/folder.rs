//! A temporary folder in which the binary is run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

/// What a command printed.
pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, gzipped if its name says so.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name.ends_with(".gz") {
            let mut file = GzEncoder::new(File::create(path).unwrap(), Compression::fast());
            file.write_all(text.as_bytes()).unwrap();
            file.finish().unwrap();
        } else {
            fs::write(path, text).unwrap();
        }
    }

    /// Reads a file, gzipped if its name says so.
    pub(crate) fn read(&self, name: &str) -> String {
        let file = File::open(self.path(name)).unwrap();
        if name.ends_with(".gz") {
            io::read_to_string(GzDecoder::new(file))
        } else {
            io::read_to_string(file)
        }
        .unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The properties of each incident that a replay wrote into the folder `out`.
    pub(crate) fn incidents(&self, out: &str) -> Vec<Value> {
        self.properties(&format!("{out}/incidents.geojson"))
    }

    /// The properties of each feature in a GeoJSON file.
    pub(crate) fn properties(&self, name: &str) -> Vec<Value> {
        let collection = self.json(name);
        collection["features"]
            .as_array()
            .unwrap()
            .iter()
            .map(|feature| feature["properties"].clone())
            .collect()
    }

    /// Runs `roundtable` with arguments that are separated by spaces, and expects it to succeed.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Printed {
        self.run_to_status(arguments, 0)
    }

    /// Expects status 2 and nothing on stdout, and returns the cause.
    #[track_caller]
    pub(crate) fn refuse(&self, arguments: &str) -> String {
        let Printed { stdout, stderr } = self.run_to_status(arguments, 2);
        assert_eq!(stdout, "");
        stderr
    }

    #[track_caller]
    pub(crate) fn run_to_status(&self, arguments: &str, status: i32) -> Printed {
        let mut command = Command::new(env!("CARGO_BIN_EXE_roundtable"));
        let output = command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "roundtable {arguments}\n{stdout}\n{stderr}");
        Printed { stdout, stderr }
    }
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
