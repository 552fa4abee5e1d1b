//! This process's memory, where Linux tells it.

use std::time::Duration;
use std::{fs, process, thread};

pub(crate) fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    kibibytes.trim().parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

/// From now on ends the process if it takes more than this, before the system ends another. Its last line then says so.
pub(crate) fn give_up_beyond(bytes: u64) {
    thread::spawn(move || {
        while resident_bytes().is_none_or(|resident| resident <= bytes) {
            thread::sleep(Duration::from_secs(1));
        }
        println!("{}", serde_json::json!({"gave_up_at_bytes": bytes}));
        process::exit(0);
    });
}
