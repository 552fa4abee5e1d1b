//! Events as lines of JSON, in and out. What is written of an event can be read again.

mod members;
mod read;
mod write;

pub use read::Input;
