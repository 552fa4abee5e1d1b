//! What a core has announced, in a replay or in service, cut down to what can be learnt from.

use std::collections::BTreeMap;

use roundtable_ontology::{
    CITIZENS, Decision, Incident, LabelTree, Name, Record, Situation, SituationStatus, Status, TableId,
    Timestamp,
};

/// The evidence at which an incident is as likely as not, if no announcement tells: about that of the defaults.
const USUAL_BAR: f64 = 10.0;
/// A confidence nearer to 0 or 1 than this says too little about its log odds.
const TELLING: f64 = 1e-4;

/// Each source's evidence for an incident, as it would be if the source were believed in full.
pub(crate) type Weights = BTreeMap<Name, f64>;

/// What is known of an announced incident.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Judgement {
    /// It was real, and of this kind.
    Real(Name),
    False,
}

/// One incident, or one draft that was put to an expert.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) last: Incident,
    /// When it was first announced or put.
    pub(crate) since: Timestamp,
    /// The evidence then, and at its strongest.
    first: Weights,
    peak: Weights,
    /// The evidence at which it would have been as likely as not.
    bar: Option<f64>,
    pub(crate) announced: bool,
    /// An expert has rejected its draft, which leaves no incident on record.
    turned_down: bool,
}

/// An incident that has been judged, as the tables weighed it.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) real: bool,
    pub(crate) first: Weights,
    pub(crate) peak: Weights,
    pub(crate) bar: f64,
}

/// A situation whose incidents have all been judged.
#[derive(Clone, Debug)]
pub(crate) struct Inference {
    pub(crate) rule: Name,
    /// The product of its incidents' confidences when it was opened.
    pub(crate) premises: f64,
    /// Whether they were real and of the kinds that it took them for, and it was not retracted.
    pub(crate) held: bool,
}

/// A situation as it was first opened.
#[derive(Clone, Debug)]
struct Opening {
    rule: Name,
    at: Timestamp,
    /// Its incidents, with the labels that they had.
    members: Vec<(TableId, Name)>,
    premises: f64,
    retracted: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    tracks: BTreeMap<TableId, Track>,
    openings: BTreeMap<Name, Opening>,
}

impl History {
    /// Takes in the next record, unless it is dated `until` or later.
    pub(crate) fn note(&mut self, record: &Record, until: Timestamp) {
        match record {
            Record::Incident(event) if event.incident.updated_at < until => {
                let track = self.weigh(&event.incident);
                (track.last, track.announced) = (slim(&event.incident), true);
            }
            Record::Escalation(escalation) if escalation.updated_at < until => {
                let track = self.weigh(&escalation.incident);
                if !track.announced {
                    track.last = slim(&escalation.incident);
                    track.turned_down = escalation.decision == Some(Decision::Reject);
                }
            }
            Record::Situation(event) if event.situation.updated_at < until => {
                self.note_situation(&event.situation)
            }
            _ => {}
        }
    }

    fn weigh(&mut self, incident: &Incident) -> &mut Track {
        let weights = weights(incident);
        let track = self.tracks.entry(incident.id.clone()).or_insert_with(|| Track {
            last: slim(incident),
            since: incident.updated_at,
            first: weights.clone(),
            peak: Weights::new(),
            bar: bar(incident),
            announced: false,
            turned_down: false,
        });
        if weights.values().sum::<f64>() >= track.peak.values().sum() {
            track.peak = weights;
        }
        track
    }

    fn note_situation(&mut self, situation: &Situation) {
        let members = || situation.incidents.iter().filter_map(|id| Some(&self.tracks.get(id)?.last));
        let opening = self.openings.entry(situation.id.clone()).or_insert_with(|| Opening {
            rule: situation.rule.clone(),
            at: situation.opened_at,
            members: members().map(|incident| (incident.id.clone(), incident.label.clone())).collect(),
            premises: members().map(|incident| incident.confidence).product(),
            retracted: false,
        });
        opening.retracted = situation.status == SituationStatus::Retracted;
    }

    pub(crate) fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.tracks.values()
    }

    /// The tracks that `judge` knows about, but for parts of others. The bar is that of all tracks before `until`.
    pub(crate) fn cases(&self, until: Timestamp, judge: impl Fn(&Track) -> Option<Judgement>) -> Vec<Case> {
        let mut bars: Vec<f64> =
            self.tracks().filter(|it| it.since < until).filter_map(|it| it.bar).collect();
        bars.sort_by(f64::total_cmp);
        let bar = bars.get(bars.len() / 2).copied().unwrap_or(USUAL_BAR);
        let case = |track: &Track| {
            let real = judge(track)? != Judgement::False;
            Some(Case { real, first: track.first.clone(), peak: track.peak.clone(), bar })
        };
        self.tracks()
            .filter(|track| !matches!(track.last.status, Status::Merged(_)))
            .filter_map(case)
            .collect()
    }

    /// The situations that were opened at a time that is `wanted`, and whose incidents `judge` all knows about.
    pub(crate) fn inferences(
        &self,
        wanted: impl Fn(Timestamp) -> bool,
        labels: &LabelTree,
        judge: impl Fn(&Track) -> Option<Judgement>,
    ) -> Vec<Inference> {
        let inference = |opening: &Opening| {
            let mut held = !opening.retracted;
            for (id, taken_for) in &opening.members {
                held &= match judge(self.tracks.get(id)?)? {
                    Judgement::Real(label) => is_compatible(&label, taken_for, labels),
                    Judgement::False => false,
                };
            }
            Some(Inference { rule: opening.rule.clone(), premises: opening.premises, held })
        };
        self.openings
            .values()
            .filter(|it| wanted(it.at) && !it.members.is_empty())
            .filter_map(inference)
            .collect()
    }
}

impl Track {
    /// The experts' last word on it. Every decision but a rejection says that it is real.
    pub(crate) fn verdict(&self) -> Option<Judgement> {
        match self.last.decisions.last().map(|ruling| &ruling.decision) {
            // The incident that it became part of speaks for both.
            _ if matches!(self.last.status, Status::Merged(_)) => None,
            Some(Decision::Reject) => Some(Judgement::False),
            Some(_) => Some(Judgement::Real(self.last.label.clone())),
            None => (self.turned_down && !self.announced).then_some(Judgement::False),
        }
    }

    /// Up to when it is known to have gone on.
    pub(crate) fn until(&self) -> Timestamp {
        self.last.interval.end_or(self.last.updated_at).max(self.since)
    }

    /// The sources that had anything to say of it at its strongest.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Name> {
        self.peak.keys().filter(|&source| source != CITIZENS)
    }
}

impl Case {
    /// The log odds that some of its evidence gives under this reliability of each source.
    pub(crate) fn log_odds(&self, weights: &Weights, reliability: impl Fn(&Name) -> f64) -> f64 {
        weights.iter().map(|(source, weight)| weight * reliability(source)).sum::<f64>() - self.bar
    }
}

fn weights(incident: &Incident) -> Weights {
    let speaking = incident.evidence.iter().filter(|evidence| evidence.weight != 0.0);
    speaking.map(|it| (it.source.clone(), it.weight / it.reliability.unwrap_or(1.0))).collect()
}

fn bar(incident: &Incident) -> Option<f64> {
    let (evidence, confidence) =
        (incident.evidence.iter().map(|it| it.weight).sum::<f64>(), incident.confidence);
    let is_telling = evidence > 0.0 && (TELLING..1.0 - TELLING).contains(&confidence);
    is_telling.then(|| evidence - (confidence / (1.0 - confidence)).ln())
}

/// Without what takes most room and teaches nothing.
fn slim(incident: &Incident) -> Incident {
    Incident { footprint: Vec::new(), ..incident.clone() }
}

/// Whether one label is the other, or a kind of it.
fn is_compatible(a: &str, b: &str, labels: &LabelTree) -> bool {
    a == b || matches!((labels.id(a), labels.id(b)), (Ok(a), Ok(b)) if labels.is(a, b) || labels.is(b, a))
}
