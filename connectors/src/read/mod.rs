//! Recorded files, as people really save them, turned into observations in time order.
//!
//! Reading is a stack of layers, and each quirk is forgiven in exactly one of them:
//!
//! | Layer | Turns | Forgives |
//! |---|---|---|
//! | `text` | bytes into rows of named cells | gzip, encodings, separators, titles, synonyms |
//! | `cell` | cells into times and numbers | spellings of dates, decimal commas, summer time |
//! | `format` | rows, messages or documents into records | what each format's publishers get wrong |
//! | `file` | records into observations | bad rows, which it counts |
//! | `order` | files into one stream | overlap and disorder |
//!
//! ```no_run
//! use roundtable_connectors::read::{Kind, Order, Reader};
//!
//! let mut recording = Reader::new(Kind::Vehicles).open(&["buses.csv.gz".into()], Order::Presumed)?;
//! for observation in &mut recording {
//!     println!("{}", observation?.time());
//! }
//! let skipped: u64 = recording.summaries().iter().map(|file| file.skipped).sum();
//! # Ok::<(), roundtable_connectors::read::ReadError>(())
//! ```

mod body;
mod boundaries;
mod cell;
mod error;
mod field;
mod file;
mod format;
mod gazetteer;
mod geometry;
mod hints;
mod holidays;
mod home;
mod inspection;
mod order;
mod paths;
mod payload;
mod progress;
mod reader;
mod record;
mod recording;
mod sensors;
mod summary;
mod text;
mod zones;

pub use body::MAX_UNPACKED_BYTES;
pub use boundaries::Boundaries;
pub use error::ReadError;
pub(crate) use format::cap::{Link, links};
pub(crate) use format::pegelonline::gauge::{Gauge, gauges};
pub use gazetteer::{Gazetteer, PlaceWords};
pub use hints::{Activity, DateOrder, DecimalMark, Hints, Mapped, Scale};
pub use holidays::holidays;
pub use home::Home;
pub use inspection::Inspection;
pub use order::sort_in_memory as sort;
pub(crate) use payload::Payload;
pub use progress::Progress;
pub use reader::{Kind, Reader};
pub use record::{Record, Stamp, TripStatus, VehicleStatus};
pub use recording::{Order, Recording};
pub use sensors::sensors;
pub use summary::{FileSummary, Loaded, Skipped};
pub use text::settings_text;
pub use zones::{sites, zones};
