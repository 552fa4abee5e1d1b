//! Storage.

pub(crate) mod database;
