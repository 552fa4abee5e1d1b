//! Simulated cities with known incidents, and scoring against them.
//!
//! A [`City`] is laid out once from its [`CitySettings`]: towers, bus routes, a river, a calendar and a plan
//! of incidents. Its four feeds are then computed step by step as they are read, so none is ever held in
//! memory. The model knows nothing of any detector: it says how people, buses and water behave, and leaves
//! it to [`score`] to judge what a detector made of that.
//!
//! ```
//! use roundtable_sim::{City, CitySettings};
//!
//! let city = City::new(CitySettings { quiet_days: 1, incident_days: 2, ..CitySettings::default() })?;
//! let truth = city.truth();
//! assert!(truth.incidents.iter().all(|incident| truth.scored_from <= incident.interval.start()));
//! assert!(city.posts().take(100).is_sorted_by_key(|post| post.time));
//! # Ok::<(), roundtable_sim::SettingsError>(())
//! ```

mod atlas;
mod calendar;
mod city;
mod dice;
mod feeds;
mod incidents;
mod layout;
mod nation;
mod plane;
mod rhythm;
pub mod score;
mod settings;
mod varied;
mod wording;

pub use atlas::Place;
pub use calendar::Holiday;
pub use city::City;
pub use feeds::Feed;
pub use incidents::Staged;
pub use jiff::civil::Date;
pub use nation::Nation;
pub use settings::{CitySettings, SettingsError};
pub use wording::Language;
