//! Trying a deployment on the known time: by replaying recordings, or by weighing again what a service has on record.

use std::collections::BTreeMap;

use roundtable_config::Deployment;
use roundtable_connectors::read::ReadError;
use roundtable_ontology::{Name, Record, Timestamp};
use roundtable_runtime::replay_on_record;

use crate::examples::Examples;
use crate::fit::{priors, rules, signatures};
use crate::history::{Case, History, Inference, Track};
use crate::known::Known;
use crate::score::Score;

#[derive(Debug)]
pub(crate) enum Bench {
    /// The recordings, against what is known of the time for fitting and of the held-out time.
    Replay([Known; 2]),
    /// What experts have judged, before and from this time.
    Record(History, Timestamp),
}

/// How a deployment has done.
#[derive(Debug)]
pub(crate) struct Trial {
    pub(crate) lessons: Lessons,
    pub(crate) held_out: Score,
}

/// All of a trial that a fit may see.
#[derive(Debug)]
pub(crate) struct Lessons {
    pub(crate) score: Score,
    pub(crate) cases: Vec<Case>,
    pub(crate) inferences: Vec<Inference>,
}

impl Bench {
    pub(crate) fn examine(&self, deployment: &Deployment) -> Result<Trial, ReadError> {
        match self {
            Self::Replay(known) => replay(deployment, known),
            Self::Record(history, cut) => Ok(weigh_again(deployment, history, *cut)),
        }
    }
}

/// The confidence of each of a deployment's rules.
pub(crate) fn confidences(deployment: &Deployment) -> BTreeMap<Name, f64> {
    deployment.setup().rules.outline().rules.into_iter().map(|rule| (rule.name, rule.confidence)).collect()
}

/// Whether a track belongs to the time for fitting.
pub(crate) fn is_before(track: &Track, cut: Timestamp) -> bool {
    track.until() < cut
}

/// One replay serves both parts, since no decision uses data from its future.
fn replay(deployment: &Deployment, [fitting, held_out]: &[Known; 2]) -> Result<Trial, ReadError> {
    let (cut, labels, rules) = (fitting.truth.scored_to, &deployment.setup().labels, confidences(deployment));
    let note = |[early, whole]: &mut [History; 2], record: &Record| {
        early.note(record, cut);
        whole.note(record, Timestamp::MAX);
    };
    let (replayed, [early, whole]) = replay_on_record(deployment, |_| {}, note)?;

    let inferences = early.inferences(|at| fitting.covers(at), labels, |track| fitting.judge(track));
    let announced = early.tracks().filter(|track| track.announced).map(|track| &track.last);
    let score = Score {
        situation_error: rules::error(&rules, &inferences),
        ..Score::of_replay(announced, fitting, labels)
    };
    let later = whole.inferences(|at| held_out.covers(at), labels, |track| held_out.judge(track));
    Ok(Trial {
        lessons: Lessons { score, cases: early.cases(cut, |track| fitting.judge(track)), inferences },
        held_out: Score {
            situation_error: rules::error(&rules, &later),
            ..Score::of_replay(replayed.incidents.iter(), held_out, labels)
        },
    })
}

fn weigh_again(deployment: &Deployment, history: &History, cut: Timestamp) -> Trial {
    let (setup, rules) = (deployment.setup(), confidences(deployment));
    let part = |belongs: &dyn Fn(&Track) -> bool| {
        let judge = |track: &Track| track.verdict().filter(|_| belongs(track));
        let (cases, inferences) =
            (history.cases(cut, judge), history.inferences(|_| true, &setup.labels, judge));
        let examples = Examples::on_record(deployment, history.tracks().filter(|track| belongs(track)));
        let score = Score {
            situation_error: rules::error(&rules, &inferences),
            signature_fit: signatures::aptness(deployment.knowledge(), &examples),
            prior_fit: priors::aptness(&setup.labels, &setup.priors, &examples),
            ..Score::of_cases(&cases, &setup.tables.reliability)
        };
        Lessons { score, cases, inferences }
    };
    Trial { lessons: part(&|track| is_before(track, cut)), held_out: part(&|track| track.since >= cut).score }
}
