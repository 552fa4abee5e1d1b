//! See [`roundtable_fuzz::rules`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| roundtable_fuzz::rules(input));
