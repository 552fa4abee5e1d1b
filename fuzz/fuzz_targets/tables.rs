//! See [`roundtable_fuzz::tables`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| roundtable_fuzz::tables(input));
