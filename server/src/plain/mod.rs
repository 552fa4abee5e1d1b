//! Pages that need no JavaScript: the citizen's question, and a control room's bare necessities.

pub(crate) mod forms;
mod page;
pub(crate) mod question;
pub(crate) mod report;
mod words;
