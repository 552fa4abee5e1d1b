//! What each fuzz target does with its input. A finding is a panic, an overflow, a hang or runaway memory.
//!
//! `scripts/fuzz` runs them under libFuzzer. `seeds/` holds their starting points and every past finding, which
//! the tests run again.

mod language;
mod readers;

pub use language::{events, protocol, rules};
pub use readers::{cap, gtfs_realtime, json, posts, references, siri, tables};

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn no_seed_or_past_finding_breaks_its_parser() {
        let targets = [
            ("rules", rules as fn(&[u8])),
            ("events", events),
            ("protocol", protocol),
            ("tables", tables),
            ("json", json),
            ("gtfs_realtime", gtfs_realtime),
            ("siri", siri),
            ("cap", cap),
            ("posts", posts),
            ("references", references),
        ];
        for (name, target) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
            let seeds: Vec<_> = folder.read_dir().unwrap().map(|seed| seed.unwrap().path()).collect();
            assert!(!seeds.is_empty(), "{name} has no seed");
            for seed in seeds {
                let input = std::fs::read(&seed).unwrap();
                assert!(std::panic::catch_unwind(|| target(&input)).is_ok(), "{}", seed.display());
            }
        }
    }
}
