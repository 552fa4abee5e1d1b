//! See [`roundtable_fuzz::posts`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| roundtable_fuzz::posts(input));
