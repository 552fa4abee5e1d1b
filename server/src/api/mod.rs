//! The handlers under `/api/v1`, and those for monitors.

pub(crate) mod accounts;
pub(crate) mod actions;
pub(crate) mod alarms;
pub(crate) mod base_map;
pub(crate) mod deployment;
pub(crate) mod feed;
pub(crate) mod intake;
pub(crate) mod lists;
pub(crate) mod operation;
mod paging;
pub(crate) mod rules;
mod selection;
pub(crate) mod session;
pub(crate) mod socket;
pub(crate) mod stream;
pub(crate) mod subject;
