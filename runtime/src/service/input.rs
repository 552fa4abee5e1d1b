//! All that can enter the core, and the line that each is in the journal.

use roundtable_connectors::rtdata;
use roundtable_engine::Core;
use roundtable_ontology::{
    Action, LabelTree, Level, Name, NoData, Patch, Progress, Received, ReportPack, RtData, Signed,
    SourceFault, TableId, Timestamp, Upward,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::store::journal::{Commit, Inputs};

/// One input. In the journal an anomaly has the form in which agents send it, which names its labels and so outlives
/// a change of the tree. Answers are of no use after one, and are packed.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input<Report = RtData> {
    Report { agent: Name, at: Timestamp, posted: bool, report: Report },
    Step(Step),
}

/// An input that is no report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    NoData { agent: Name, at: Timestamp, table: TableId, reason: NoData },
    Level { agent: Name, at: Timestamp, patch: Patch, level: Level },
    Progress { agent: Name, at: Timestamp, watermark: Timestamp, answered: u64 },
    Join { agent: Name, watermark: Timestamp },
    Leave { agent: Name },
    Timeout { until: Timestamp },
    Fault { source: Name, at: Timestamp, fault: Option<SourceFault>, cause: Option<String> },
    Act { signed: Signed, action: Action },
}

impl Input {
    pub(super) fn apply(self, core: &mut Core) {
        match self {
            Self::Report { agent, at, posted: true, report } => core.handle_posted(&agent, report, at),
            Self::Report { agent, at, report, .. } => core.handle(&agent, Upward::Report(report), at),
            Self::Step(Step::NoData { agent, at, table, reason }) => {
                core.handle(&agent, Upward::NoData(table, reason), at)
            }
            Self::Step(Step::Level { agent, at, patch, level }) => {
                core.handle(&agent, Upward::Level(patch, level), at)
            }
            Self::Step(Step::Progress { agent, at, watermark, answered }) => {
                core.handle(&agent, Upward::Progress(Progress { watermark, answered }), at)
            }
            Self::Step(Step::Join { agent, watermark }) => core.join(&agent, watermark),
            Self::Step(Step::Leave { agent }) => core.leave(&agent),
            Self::Step(Step::Timeout { until }) => core.handle_timeout(until),
            Self::Step(Step::Fault { source, at, fault, cause }) => {
                core.set_fault(&source, fault, cause.as_deref(), at)
            }
            // Only actions that were carried out are journaled. If one is refused now, the digest will tell.
            Self::Step(Step::Act { signed, action }) => drop(core.act(signed, action)),
        }
    }

    /// Adds it to what the journal gets next.
    pub(super) fn write(&self, inputs: &mut Inputs, labels: &LabelTree) {
        let line = match self {
            Self::Report { agent, at, posted: false, report } if report.table.is_some() => {
                return inputs.add_answer(agent, *at, report);
            }
            &Self::Report { ref agent, at, posted, ref report } => {
                RawValue::from_string(rtdata::to_json(report, labels)).and_then(|report| {
                    serde_json::to_string(&Input::Report { agent: agent.clone(), at, posted, report })
                })
            }
            Self::Step(step) => serde_json::to_string(&Input::<()>::Step(step.clone())),
        };
        inputs.add_line(&line.unwrap_or_default());
    }

    /// All inputs of a commit, unless any cannot be read. The labels must be those that it was written with.
    pub(super) fn all_of(commit: &Commit, labels: &LabelTree) -> Option<Vec<Self>> {
        let answer = |Received { agent, received_at, data }| Self::Report {
            agent,
            at: received_at,
            posted: false,
            report: data,
        };
        let (mut answers, mut inputs) =
            (ReportPack::unpack(&commit.answers)?.into_iter().map(answer), Vec::new());
        for line in commit.lines.as_ref().ok()?.lines() {
            match line.parse() {
                Ok(run) => inputs.extend(answers.by_ref().take(run)),
                Err(_) => inputs.push(Self::read(line, labels)?),
            }
        }
        Some(inputs)
    }

    /// The input on a line, unless it is damaged or names a label that is no longer in the tree.
    pub(super) fn read(line: &str, labels: &LabelTree) -> Option<Self> {
        Some(match serde_json::from_str::<Input<&RawValue>>(line).ok()? {
            Input::Report { agent, at, posted, report } => {
                Self::Report { agent, at, posted, report: rtdata::from_json(report.get(), labels).ok()? }
            }
            Input::Step(step) => Self::Step(step),
        })
    }
}
