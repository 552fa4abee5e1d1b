//! Alarms: what a control room is told, and what its people do about it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Area, Interval, Name, TableId, Timestamp};

/// One event as a control room follows it, however many incidents, situations and updates it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alarm {
    /// Stable for the alarm's life.
    pub id: Name,
    /// Counts its changes from 1.
    pub revision: u32,
    /// Where it stands.
    pub status: AlarmStatus,
    /// What it is, in a few words.
    pub headline: String,
    /// The label of its gravest incident, or `source_fault`.
    pub label: Name,
    /// Whose field it is.
    pub category: Category,
    /// What the policy tells people to do.
    pub instruction: Option<String>,
    /// How bad it is.
    pub severity: Severity,
    /// How soon to act.
    pub urgency: Urgency,
    /// How sure it is.
    pub certainty: Certainty,
    /// The probability, 0 to 1, that it is real.
    pub confidence: f64,
    /// Where. A source's fault has no place.
    pub area: Option<Area>,
    /// Since when; open while it lasts.
    pub interval: Interval,
    /// Its incidents, in the order of their announcement.
    pub incidents: Vec<TableId>,
    /// The situations that rest on them.
    pub situations: Vec<Name>,
    /// The source at fault, if that is what it is about.
    pub faulty_source: Option<Name>,
    /// The critical sites inside its area.
    pub sites: Vec<Name>,
    /// Whether it calls for a person. Otherwise it is only shown.
    pub pages: bool,
    /// Why it does not.
    pub quiet: Option<Quiet>,
    /// The notice that keeps it quiet.
    pub notice: Option<Name>,
    /// How often it was sent again since it last called for a person.
    pub repeats: u32,
    /// Who has seen it. A worsening takes this away.
    pub acknowledged: Option<Signed>,
    /// Who is dealing with it.
    pub assigned_to: Option<Name>,
    /// Who released it to the public. Until then it is restricted. A worsening or another label takes this away.
    pub approved: Option<Signed>,
    /// Whether the public was ever told of it, and so must learn of its end.
    pub published: bool,
    /// Who closed it or gave the all-clear, unless the machine did.
    pub ended: Option<Signed>,
    /// The alarm that goes on in its place.
    pub merged_into: Option<Name>,
    /// Whether it is part of an exercise.
    pub exercise: bool,
    /// When it was raised.
    pub raised_at: Timestamp,
    /// The time of this revision.
    pub updated_at: Timestamp,
}

impl Alarm {
    /// The label of an alarm about a source.
    pub const SOURCE_FAULT: &str = "source_fault";
}

/// Where an alarm stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlarmStatus {
    /// It is going on.
    Active,
    /// The sources see it no more, but nobody has given the all-clear.
    Subsided,
    /// The all-clear was given.
    Cleared,
    /// It was closed without an all-clear.
    Closed,
    /// It was not real.
    Withdrawn,
    /// It is part of another alarm.
    Merged,
}

impl AlarmStatus {
    /// Whether it is still the control room's business.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Active | Self::Subsided)
    }
}

/// Why an alarm pages nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quiet {
    /// The policy only shows its kind.
    Policy,
    /// It is a planned event.
    Planned,
    /// Road works explain it.
    RoadWorks,
    /// A mute covers it.
    Muted,
    /// It is no longer open.
    Over,
}

/// CAP's category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// Earthquakes and landslides.
    Geo,
    /// Weather and floods.
    Met,
    /// General emergencies and public safety.
    Safety,
    /// Police and military matters.
    Security,
    /// Rescue and recovery.
    Rescue,
    /// Fires.
    Fire,
    /// Medicine and public health.
    Health,
    /// Pollution.
    Env,
    /// Public and private transport.
    Transport,
    /// Utilities and networks.
    Infra,
    /// Chemical, biological, radiological, nuclear or explosive threats.
    Cbrne,
    /// Anything else.
    Other,
}

/// CAP's severity, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Little or no threat to life or property.
    Minor,
    /// A possible threat.
    Moderate,
    /// A significant threat.
    Severe,
    /// An extraordinary threat.
    Extreme,
}

/// CAP's urgency, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// No action is needed any more.
    Past,
    /// Act in the near future.
    Future,
    /// Act within the hour.
    Expected,
    /// Act now.
    Immediate,
}

/// CAP's certainty, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// Not expected to be real.
    Unlikely,
    /// Up to even odds.
    Possible,
    /// Better than even odds.
    Likely,
    /// A person has confirmed it.
    Observed,
}

/// Who did something, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signed {
    /// The user or token.
    pub by: Name,
    /// When.
    pub at: Timestamp,
}

/// What happened to an alarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlarmChange {
    /// It is new.
    Raised,
    /// Something about it changed.
    Updated,
    /// It is graver, or larger, or reaches another critical site.
    Worsened,
    /// Nobody has acknowledged it, so it is sent again.
    Repeated,
    /// A person acknowledged, assigned or approved it.
    Handled,
    /// It is no longer open; its status says why.
    Ended,
}

/// One entry of the alarms' output stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AlarmEvent {
    /// What happened.
    pub change: AlarmChange,
    /// Whether this change is to wake somebody.
    pub page: bool,
    /// The alarm afterwards.
    pub alarm: Alarm,
}

/// What a person does with an alarm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum AlarmStep {
    /// It has been seen.
    Acknowledge,
    /// Somebody is to deal with it.
    Assign {
        /// Who; nobody if it is left out.
        to: Option<Name>,
    },
    /// It may go to the public.
    Approve,
    /// The danger is over.
    AllClear,
    /// It needs no more attention.
    Close,
}

/// What people know of an area for a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    /// Given by the service.
    pub id: Name,
    /// What it says.
    #[serde(flatten)]
    pub terms: NoticeTerms,
    /// Who posted it.
    pub posted: Signed,
    /// Who took it down before its end.
    pub lifted: Option<Signed>,
}

/// What a notice says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoticeTerms {
    /// What follows from it.
    pub kind: NoticeKind,
    /// What it is, in a few words.
    pub title: String,
    /// The kind of incident that it is about. A mute without one is about all.
    pub label: Option<Name>,
    /// Where. A mute without one holds everywhere.
    pub area: Option<Area>,
    /// From when.
    pub start: Timestamp,
    /// Until when. Nothing is silenced for ever.
    pub end: Timestamp,
}

/// What follows from a notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// A planned event: tables expect its label, and its alarms page nobody.
    Planned,
    /// The same, for traffic.
    RoadWorks,
    /// A known danger: tables expect its label.
    Hazard,
    /// Alarms page nobody.
    Mute,
}

/// What is wrong with a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceFault {
    /// Its agent is not connected.
    Disconnected,
    /// Nothing has come for unusually long.
    Silent,
    /// Data keeps coming, but it is old.
    Stale,
    /// Its agent is connected, but does not keep up with the rounds.
    Lagging,
    /// One of its feeds keeps failing.
    Failing,
}
