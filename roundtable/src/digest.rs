//! A hash that may be stored or shown.

/// FNV-1a over the parts, each followed by a zero. Unlike the standard hasher it is the same in every release.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    parts
        .into_iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, part| part.as_ref().iter().chain(&[0]).fold(hash, step))
}
