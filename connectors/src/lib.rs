//! Roundtable's outside formats, in and out.

pub mod datasets;
pub mod dial;
pub mod protocol;
pub mod read;
pub mod rtdata;
pub mod webhook;
pub mod write;
