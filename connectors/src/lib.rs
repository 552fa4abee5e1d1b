//! Roundtable's outside formats, in and out.

pub mod clock;
pub mod datasets;
pub mod dial;
pub mod live;
pub mod protocol;
pub mod read;
pub mod rtdata;
pub mod secret;
pub mod webhook;
pub mod write;
