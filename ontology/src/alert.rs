//! Official warnings, as they come in. What goes out is an [`Alarm`](crate::Alarm).

use serde::{Deserialize, Serialize};

use crate::{Name, Timestamp};

/// One message of an authority.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    /// When it was issued.
    pub sent: Timestamp,
    /// Who issued it.
    pub sender: Name,
    /// Unique among its sender's.
    pub identifier: Name,
}
