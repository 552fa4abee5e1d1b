//! See [`roundtable_fuzz::gtfs_realtime`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| roundtable_fuzz::gtfs_realtime(input));
