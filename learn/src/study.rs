//! The course of learning: cut the time in two, fit one topic after another, and score the result.

use std::collections::BTreeSet;
use std::path::PathBuf;

use roundtable::Prior;
use roundtable_config::{Additions, Deployment};
use roundtable_ontology::{Name, Span, Timestamp};
use roundtable_runtime::{Survey, read_records};
use roundtable_sim::score::Truth;

use crate::accepting::Target;
use crate::bench::{Bench, Lessons, confidences, is_before};
use crate::error::{LearnError, refuse};
use crate::estimate::{Estimate, Fate, Topic};
use crate::examples::Examples;
use crate::history::History;
use crate::known::Known;
use crate::proposal::{Method, Proposal};
use crate::score::Trend;
use crate::{fit, settings};

/// What to learn, from what.
#[derive(Clone, Debug)]
pub struct Study {
    /// The deployment's file, if it has one.
    pub deployment: Option<PathBuf>,
    /// What the command line adds to it.
    pub additions: Additions,
    /// Who says what has happened.
    pub teacher: Teacher,
    /// Which part of the time is only scored.
    pub hold_out: HoldOut,
    /// The folder for the proposal.
    pub out: PathBuf,
}

/// Who says what has happened.
#[derive(Clone, Debug)]
pub enum Teacher {
    /// A list of incidents.
    Truth {
        /// The list.
        truth: Truth,
        /// Whether a report that matches none of them is false. Otherwise nothing is known of it.
        is_complete: bool,
    },
    /// The experts whose verdicts are in this data folder of a service.
    Experts(PathBuf),
}

/// The later part of the known time, which the fit never sees.
#[derive(Clone, Copy, Debug)]
pub enum HoldOut {
    /// This share of it.
    Share(f64),
    /// All from this time on.
    From(Timestamp),
}

/// What there is to learn from, and to try the result on.
struct Material {
    bench: Bench,
    examples: Examples,
    method: Method,
    period: [Timestamp; 3],
    notes: Vec<String>,
}

impl Study {
    /// Makes a proposal and writes it into its folder. It tells `watch` of each step that may take a while.
    pub fn propose(&self, mut watch: impl FnMut(&str)) -> Result<Proposal, LearnError> {
        let current = self.load(None)?;
        let target = Target::of(self.deployment.as_deref(), &current, &self.out)?;
        watch("Gathering examples");
        let Material { bench, examples, method, period, notes } = self.gather(&current)?;
        watch("Trying the deployment as it is");
        let mut trial = bench.examine(&current)?;
        let before = trial.held_out.clone();

        let draft = |estimates: &[Estimate]| settings::text(current.learnt().settings(), estimates);
        let (mut estimates, mut deployment) = (Vec::new(), current.clone());
        for topic in Topic::ALL {
            let kept = estimates.len();
            estimates.extend(estimate(topic, &deployment, &examples, &trial.lessons));
            if estimates[kept..].iter().all(|estimate| estimate.change().is_none()) {
                continue;
            }
            watch(&format!("Trying the fitted {}", topic.name()));
            // The very text that would be accepted is what is tried.
            let candidate = self.load(Some(draft(&estimates)))?;
            let next = bench.examine(&candidate)?;
            if next.lessons.score.against(&trial.lessons.score) == Trend::Better {
                (deployment, trial) = (candidate, next);
            } else {
                estimates[kept..].iter_mut().for_each(|estimate| estimate.overrule(Fate::Unhelpful));
            }
        }
        let proposal = Proposal {
            title: format!(
                "{}{}",
                current.name(),
                if current.is_simulated() { " (simulated data)" } else { "" }
            ),
            folder: self.out.clone(),
            settings: draft(&estimates),
            known: trial.lessons.score.known,
            trend: trial.held_out.against(&before),
            after: trial.held_out,
            held_out: match bench {
                Bench::Replay([_, known]) if known.is_complete() => Some(known.truth),
                _ => None,
            },
            before,
            estimates,
            method,
            period,
            notes,
        };
        proposal.save(target)?;
        Ok(proposal)
    }

    fn load(&self, learnt: Option<String>) -> Result<Deployment, LearnError> {
        let mut additions = self.additions.clone();
        additions.learnt = learnt;
        Ok(Deployment::load(self.deployment.as_deref(), additions)?)
    }

    fn gather(&self, deployment: &Deployment) -> Result<Material, LearnError> {
        match &self.teacher {
            Teacher::Truth { truth, is_complete } => {
                self.gather_truth(deployment, &Known::new(truth.clone(), *is_complete))
            }
            Teacher::Experts(data) => {
                let mut history = History::default();
                read_records(data, |record| history.note(record, Timestamp::MAX))?;
                match Known::of_verdicts(&history) {
                    Some(known) => self.gather_verdicts(deployment, &known, history),
                    None => refuse(format!(
                        "no expert has confirmed, rejected or corrected an incident in {}, so there is nothing to learn from",
                        data.display()
                    )),
                }
            }
        }
    }

    fn gather_truth(&self, deployment: &Deployment, known: &Known) -> Result<Material, LearnError> {
        let period @ [start, cut, _] = self.period(&known.truth)?;
        let parts = known.split(cut);
        let (examples, surveys) = Examples::surveyed(deployment, &parts[0].truth)?;
        if surveys.iter().all(|survey| survey.first.is_none()) {
            return refuse(
                "there is nothing to replay; name a recording with --cellular, --counts, --levels, --transit, --posts or --alerts",
            );
        } else if !surveys.iter().any(|survey| spans(survey, cut)) {
            return refuse(format!(
                "no recording has records both before and after {cut}, where the held-out time begins; the truth is \
                 scored from {start}, so check that they belong together, or set --from"
            ));
        }
        let labels = &deployment.setup().labels;
        let strange: BTreeSet<&str> = known
            .truth
            .incidents
            .iter()
            .map(|it| it.label.as_str())
            .filter(|it| labels.id(it).is_err())
            .collect();
        let note = |label| {
            format!("The label tree lacks `{label}`, so no signature or prior is fitted to those incidents.")
        };
        let method = if known.is_complete() { Method::Truth } else { Method::PartialTruth };
        Ok(Material {
            bench: Bench::Replay(parts),
            examples,
            method,
            period,
            notes: strange.into_iter().map(note).collect(),
        })
    }

    /// Agents keep raw records only until their next snapshot, so a replay takes the operator's own recordings.
    fn gather_verdicts(
        &self,
        deployment: &Deployment,
        known: &Known,
        history: History,
    ) -> Result<Material, LearnError> {
        let period @ [start, cut, _] = self.period(&known.truth)?;
        let parts = known.split(cut);
        let (examples, surveys) = Examples::surveyed(deployment, &parts[0].truth)?;
        let recorded = deployment.sources().iter().zip(&surveys);
        let recorded: BTreeSet<&Name> = recorded
            .filter(|(_, it)| it.goes_on && it.first <= Some(start))
            .map(|(source, _)| &source.name)
            .collect();
        let heard =
            history.tracks().filter(|track| track.verdict().is_some()).flat_map(|track| track.sources());
        let missing: BTreeSet<&str> = heard.filter(|it| !recorded.contains(it)).map(Name::as_str).collect();
        if missing.is_empty() && !recorded.is_empty() {
            let (bench, method) = (Bench::Replay(parts), Method::Verdicts);
            return Ok(Material { bench, examples, method, period, notes: Vec::new() });
        }
        let missing = missing.into_iter().collect::<Vec<_>>().join("`, `");
        let note =
            (!missing.is_empty()).then(|| format!("There is no recording of `{missing}` for that time."));
        let examples =
            Examples::on_record(deployment, history.tracks().filter(|track| is_before(track, cut)));
        let bench = Bench::Record(history, cut);
        Ok(Material { bench, examples, method: Method::Records, period, notes: note.into_iter().collect() })
    }

    /// The start of the known time, the start of its held-out part, and its end.
    fn period(&self, truth: &Truth) -> Result<[Timestamp; 3], LearnError> {
        let (start, end) = (truth.scored_from, truth.scored_to);
        match self.hold_out {
            HoldOut::Share(share) => {
                Ok([start, (start + (end - start) * (1.0 - share)).floor(Span::minutes(1)).max(start), end])
            }
            HoldOut::From(cut) if start < cut && cut < end => Ok([start, cut, end]),
            HoldOut::From(cut) => {
                refuse(format!("--from is {cut}, but must lie in the known time, from {start} to {end}"))
            }
        }
    }
}

fn spans(survey: &Survey, time: Timestamp) -> bool {
    survey.goes_on && survey.first < Some(time)
}

fn estimate(topic: Topic, deployment: &Deployment, examples: &Examples, lessons: &Lessons) -> Vec<Estimate> {
    let setup = deployment.setup();
    match topic {
        Topic::Signatures => fit::signatures::fit(deployment.knowledge(), examples),
        // That is how `priors = false` shows, under which new ones would have no effect.
        Topic::Priors
            if (0..setup.labels.leaves().len()).all(|leaf| setup.priors.of(leaf) == Prior::default()) =>
        {
            Vec::new()
        }
        Topic::Priors => fit::priors::fit(&setup.labels, &setup.priors, examples),
        Topic::Reliability => {
            let mut estimates = fit::reliability::fit(&setup.tables.reliability, &lessons.cases);
            let by_hand = estimates.iter_mut().filter(|it| deployment.learnt().is_set_by_hand(&it.subject));
            by_hand.for_each(|estimate| estimate.overrule(Fate::ByHand));
            estimates
        }
        Topic::RuleConfidence => fit::rules::fit(&confidences(deployment), &lessons.inferences),
    }
}
