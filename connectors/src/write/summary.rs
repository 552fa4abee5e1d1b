//! `summary.json`: what was read, what was set aside, and what came of it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use roundtable_ontology::{Incident, Invitation, Situation, Threshold, Timestamp};
use serde::{Serialize, Serializer};

/// The account of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// The deployment's name.
    pub name: String,
    /// Whether the data was made up, so that nobody takes its incidents for real ones.
    pub simulated: bool,
    /// Whether its alarms are marked as an exercise, as those from simulated data are too.
    pub exercise: bool,
    /// The IANA name of the deployment's time zone.
    pub timezone: String,
    /// The event time that the run covers, unless there was no record at all.
    #[serde(serialize_with = "period")]
    pub period: Option<(Timestamp, Timestamp)>,
    /// How each source fared.
    pub sources: Vec<SourceSummary>,
    /// What became of the round tables: counts such as `opened`, `merged` and `shed`.
    pub tables: BTreeMap<String, u64>,
    /// What the rules could not take into account: counts such as `overflows` and `late`.
    pub rules: BTreeMap<String, u64>,
    /// The thresholds that the manager has learnt.
    pub thresholds: Vec<Threshold>,
    /// What the manager has learnt about whom to invite.
    pub invitations: Vec<Invitation>,
    /// How near the search came to the best box on each sample of tables, if that was audited.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub search: BTreeMap<String, SearchSummary>,
}

/// How the search fared on a sample of tables.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SearchSummary {
    /// Tables audited.
    pub tables: u64,
    /// Those of them whose best box could not be established.
    pub too_large: u64,
    /// The paper's search.
    pub greedy: Shortfall,
    /// The search that the tables use.
    pub shipped: Shortfall,
}

/// How far one search fell short of the best score. A loss is a share of that score, and at most 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Shortfall {
    /// The share of the tables on which it lost at most 1%. One that was too large counts as a miss.
    pub within_1_percent: f64,
    /// The mean loss.
    pub mean_loss: f64,
    /// The greatest loss.
    pub worst_loss: f64,
    /// The mean loss in the score's own unit, that of a log-likelihood ratio.
    pub mean_points: f64,
    /// The greatest loss in that unit.
    pub worst_points: f64,
}

/// How one source and its agent fared.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SourceSummary {
    /// The agent's name.
    pub name: String,
    /// The kind of source, such as `cellular`.
    pub kind: String,
    /// Records read.
    pub records: u64,
    /// Rows that could not be read.
    pub skipped: u64,
    /// Rows that held no value.
    pub missing: u64,
    /// The reports that the agent would have sent by pushing every sensor's every interval.
    pub intervals: u64,
    /// Anomalies that the agent raised.
    pub anomalies: u64,
    /// Reports that it sent in answer to queries.
    pub answers: u64,
    /// When it had learnt enough to know what is normal; `None` if it never had.
    pub ready_at: Option<Timestamp>,
    /// Records that the agent set aside, by reason.
    pub cleaned: BTreeMap<String, u64>,
    /// When its feed was silent.
    #[serde(serialize_with = "periods")]
    pub gaps: Vec<(Timestamp, Timestamp)>,
    /// Some or all of the skipped rows.
    pub problems: Vec<Problem>,
    /// What was left out of its alerts, such as geocodes with no boundary.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A row that was skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The file that holds it.
    pub file: String,
    /// Its line, counted from 1.
    pub line: u64,
    /// What is wrong with it.
    pub reason: String,
}

/// Writes the summary, with the incidents counted by status and label, and the situations by status and rule.
pub fn summary_json(
    out: impl Write,
    summary: &Summary,
    incidents: &[Incident],
    situations: &[Situation],
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        summary: &'a Summary,
        incidents: IncidentCounts<'a>,
        situations: SituationCounts<'a>,
    }

    let (incidents, situations) = (IncidentCounts::of(incidents), SituationCounts::of(situations));
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, &Document { summary, incidents, situations })?;
    out.write_all(b"\n")?;
    out.flush()
}

#[derive(Serialize)]
struct IncidentCounts<'a> {
    total: usize,
    by_status: BTreeMap<&'static str, usize>,
    by_label: BTreeMap<&'a str, usize>,
}

impl<'a> IncidentCounts<'a> {
    fn of(incidents: &'a [Incident]) -> Self {
        let statuses = incidents.iter().map(|incident| incident.status.name());
        Self {
            total: incidents.len(),
            by_status: count(&["active", "ended", "merged", "withdrawn"], statuses),
            by_label: count(&[], incidents.iter().map(|incident| incident.label.as_str())),
        }
    }
}

#[derive(Serialize)]
struct SituationCounts<'a> {
    total: usize,
    by_status: BTreeMap<&'static str, usize>,
    by_rule: BTreeMap<&'a str, usize>,
}

impl<'a> SituationCounts<'a> {
    fn of(situations: &'a [Situation]) -> Self {
        let statuses = situations.iter().map(|situation| situation.status.name());
        Self {
            total: situations.len(),
            by_status: count(&["active", "ended", "retracted"], statuses),
            by_rule: count(&[], situations.iter().map(|situation| situation.rule.as_str())),
        }
    }
}

/// How often each name comes. Those in `always` are listed even if they never do.
fn count<'a>(always: &[&'a str], names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts: BTreeMap<_, _> = always.iter().map(|&name| (name, 0)).collect();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

#[derive(Serialize)]
struct Period {
    from: Timestamp,
    to: Timestamp,
}

fn period<S: Serializer>(period: &Option<(Timestamp, Timestamp)>, out: S) -> Result<S::Ok, S::Error> {
    period.map(|(from, to)| Period { from, to }).serialize(out)
}

fn periods<S: Serializer>(periods: &[(Timestamp, Timestamp)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(periods.iter().map(|&(from, to)| Period { from, to }))
}
