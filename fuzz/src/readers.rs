//! The readers of outside formats.

pub fn tables(_: &[u8]) {}
pub fn json(_: &[u8]) {}
pub fn gtfs_realtime(_: &[u8]) {}
pub fn siri(_: &[u8]) {}
pub fn cap(_: &[u8]) {}
pub fn posts(_: &[u8]) {}
pub fn references(_: &[u8]) {}
