//! Intelligent Sensor Agents. Each learns what is normal for its source, raises anomalies, and answers the
//! tables' queries with likelihoods per label. Raw data goes no further than here.
//!
//! | Agent | Watches |
//! |---|---|
//! | [`cellular`], [`counts`] | Anything counted at fixed sensors with a daily and weekly rhythm |
//! | [`levels`] | River gauges |
//! | [`transit`] | Vehicles' speed and growth in delay |
//! | [`posts`] | Bursts of posts, hazard words and new terms |
//! | [`alerts`] | Official warnings |
//!
//! All of them are an [`Agent`]: a state machine with no clock, file or socket.

mod agent;
mod alerts;
mod calendar;
mod counts;
mod desk;
mod deviation;
mod disclosure;
mod fading;
mod grid;
mod health;
mod levels;
mod network;
mod placement;
mod posts;
mod saving;
mod series;
mod settings;
mod signature;
mod slots;
mod territory;
mod transit;

pub use agent::{Agent, Knowledge, cellular, counts, levels, posts, transit};
pub use alerts::{Events, alerts};
pub use calendar::Calendar;
pub use desk::{Clerk, Notes};
pub use disclosure::Disclosure;
pub use health::Health;
pub use posts::{Cue, Gist, Language, Lexicon, LexiconError, Pair, Stance, WordList};
pub use saving::RestoreError;
pub use settings::Settings;
pub use signature::{Effect, Signature, Talk};
pub use territory::{Moment, Territory};
