//! The common language of Roundtable: what agents, tables and outputs say to each other.
//!
//! An agent turns raw [`Observation`]s into [`RtData`]: for one [`Area`] and [`Interval`], how likely what
//! it saw is under each label of a [`LabelTree`]. Tables ask for such reports with a [`Query`], and publish
//! what they conclude as an [`Incident`]. Rules join incidents into [`Situation`]s. Nothing here knows a
//! sensor, a file or a clock.

mod action;
mod alarm;
mod alert;
mod allen;
mod area;
mod incident;
mod invitation;
mod label;
mod likelihoods;
mod message;
mod observation;
mod pack;
mod people;
mod range;
mod record;
mod report;
mod schema;
mod situation;
mod threshold;
mod time;
mod watch;

pub use action::{Action, Refusal};
pub use alarm::{
    Alarm, AlarmChange, AlarmEvent, AlarmStatus, AlarmStep, Category, Certainty, Notice, NoticeKind,
    NoticeTerms, Quiet, Severity, Signed, SourceFault, Urgency,
};
pub use alert::{Alert, AlertCode, AlertKind, AlertReference, AlertStatus, Hazard};
pub use allen::IntervalRelation;
pub use area::{Area, AreaError, AreaRelation, Bounds, BoundsIndex, Metres, Point, Shape};
pub use incident::{
    Change, Detection, EvidencePoint, Incident, IncidentEvent, OpenTable, SourceEvidence, Stance, Status,
};
pub use invitation::{Addressed, Invitation};
pub use label::{LabelError, LabelId, LabelTree};
pub use likelihoods::Likelihoods;
pub use message::{Downward, NoData, Progress, Query, TableId, Upward};
pub use observation::{Deleted, Deletion, Hearsay, Observation, Position, Post, Reading, Sensor, TripDelay};
pub use pack::ReportPack;
pub use people::{
    CITIZENS, Citizen, Decision, Escalation, EscalationReason, EscalationStatus, Fallback, Question, Reply,
    Ruling,
};
pub use range::Range;
pub use record::{ContextState, Record, RecordKind};
pub use report::{Measurement, Received, RtData};
pub use situation::{Detail, Situation, SituationChange, SituationEvent, SituationStatus};
pub use threshold::Threshold;
pub use time::{Interval, Span, TimeError, Timestamp};
pub use watch::{Brief, Level, Patch, Zone};

/// A name or id. Cheap to clone, and stored without allocation when short.
pub type Name = smol_str::SmolStr;
