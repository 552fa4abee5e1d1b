//! Real incidents, each with what the sources read in its box.

use std::collections::BTreeMap;

use roundtable_config::{Deployment, Source, SourceKind};
use roundtable_connectors::read::ReadError;
use roundtable_ontology::{Bounds, Interval, LabelId, LabelTree, Name, RtData, Span, Timestamp};
use roundtable_runtime::{Survey, survey};
use roundtable_sim::score::Truth;

use crate::estimate::MIN_EXAMPLES;
use crate::history::{Judgement, Track};

/// More readings of one source in one box would not tell more.
const MAX_READINGS: usize = 20_000;
/// A sensor is in a box that reaches this share of its width from its middle: about where a table counts it.
const CORE: f64 = 0.15;
/// Ordinary scatter is taken from the same box and hours, so many days before.
const CALM_DAYS_BEFORE: [i64; 2] = [1, 2];

/// What one sensor or cell read over one interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) kind: SourceKind,
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    pub(crate) hours: f64,
    /// Its agent's log-likelihood ratio for the true label, if that is known.
    pub(crate) log_ratio: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub(crate) label: LabelId,
    pub(crate) bounds: Bounds,
    pub(crate) interval: Interval,
    pub(crate) readings: Vec<Reading>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Examples {
    pub(crate) incidents: Vec<Example>,
    /// Readings from the same places while nothing is known to have happened.
    pub(crate) calm: Vec<Reading>,
}

impl Example {
    pub(crate) fn of_kind(&self, kind: SourceKind) -> impl Iterator<Item = &Reading> {
        self.readings.iter().filter(move |reading| reading.kind == kind)
    }
}

impl Examples {
    /// The truth's incidents with readings from the recordings, of which nothing beyond the truth's end is looked at.
    /// It also says what each source's recording held.
    pub(crate) fn surveyed(deployment: &Deployment, truth: &Truth) -> Result<(Self, Vec<Survey>), ReadError> {
        let labels = &deployment.setup().labels;
        let required = truth.incidents.iter().filter(|known| !known.optional);
        let examples =
            required.filter_map(|known| example(&known.label, known.bounds, known.interval, labels));
        let mut all = Self { incidents: examples.collect(), calm: Vec::new() };

        let mut scenes: Vec<_> = all.incidents.iter().map(|it| (it.bounds, it.interval)).collect();
        scenes.extend(calm_scenes(&scenes, truth));
        let mut surveys = Vec::new();
        for source in deployment.sources() {
            let note =
                |notes: &mut BTreeMap<usize, BTreeMap<Name, Reading>>, scene: usize, report: RtData| {
                    let (readings, label) =
                        (notes.entry(scene).or_default(), all.incidents.get(scene).map(|it| it.label));
                    if readings.len() < MAX_READINGS && is_within(&report, scenes[scene]) {
                        // A later version takes the place of the earlier.
                        readings.extend(reading(source, &report, label, labels).map(|it| (report.id, it)));
                    }
                };
            let (survey, notes) = survey(deployment, source, (&scenes, truth.scored_to), note)?;
            for (scene, readings) in notes {
                let home =
                    all.incidents.get_mut(scene).map_or(&mut all.calm, |example| &mut example.readings);
                home.extend(readings.into_values());
            }
            surveys.push(survey);
        }
        Ok((all, surveys))
    }

    /// The confirmed ones among `tracks`, with the plots of their evidence for readings. Each of those is the mean
    /// over a box.
    pub(crate) fn on_record<'a>(deployment: &Deployment, tracks: impl Iterator<Item = &'a Track>) -> Self {
        let of_track = |track: &Track| {
            let (Judgement::Real(label), incident) = (track.verdict()?, &track.last) else { return None };
            let mut example =
                example(&label, incident.bounds, incident.interval, &deployment.setup().labels)?;
            // Other agents have signatures of their own, or none.
            for source in deployment.sources() {
                let evidence = incident.evidence.iter().filter(|evidence| evidence.source == source.name);
                let points = evidence.flat_map(|evidence| &evidence.series);
                let during = points.filter(|it| incident.interval.contains(middle(it.start, it.end)));
                example.readings.extend(during.map(|point| Reading {
                    kind: source.kind,
                    observed: point.observed,
                    expected: point.expected,
                    hours: (point.end - point.start).as_hours(),
                    log_ratio: None,
                }));
            }
            Some(example)
        };
        Self { incidents: tracks.filter_map(of_track).collect(), calm: Vec::new() }
    }

    /// What `measure` gives for the examples of the leaf at this position, and the label that these have in common.
    ///
    /// A leaf with too few borrows those of its relatives, as far up the tree as all leaves are `alike` in the value
    /// that is being fitted. So does an example count whose own label is an inner one.
    pub(crate) fn of_leaf<T>(
        &self,
        (leaf, labels): (usize, &LabelTree),
        alike: impl Fn(usize) -> bool,
        measure: impl Fn(&Example) -> Option<T>,
    ) -> (Vec<T>, String) {
        let own = labels.leaves()[leaf];
        let is_uniform = |&family: &LabelId| {
            let mut leaves = labels.leaves().iter().enumerate();
            family != LabelId::INCIDENT && leaves.all(|(other, &it)| !labels.is(it, family) || alike(other))
        };
        let measured = |family| -> Vec<T> {
            self.incidents.iter().filter(|it| labels.is(it.label, family)).filter_map(&measure).collect()
        };
        let mut families =
            labels.lineage(own).take_while(is_uniform).map(|family| (measured(family), family));
        match families.find(|(found, _)| found.len() >= MIN_EXAMPLES) {
            Some((found, family)) if family != own => {
                (found, format!("incidents of any `{}`", labels.name(family)))
            }
            _ => (measured(own), "incidents".to_owned()),
        }
    }
}

fn example(label: &str, bounds: Bounds, interval: Interval, labels: &LabelTree) -> Option<Example> {
    let label = labels.id(label).ok().filter(|&label| labels.is(label, LabelId::INCIDENT))?;
    Some(Example { label, bounds, interval, readings: Vec::new() })
}

fn calm_scenes(scenes: &[(Bounds, Interval)], truth: &Truth) -> Vec<(Bounds, Interval)> {
    let earlier = scenes.iter().flat_map(|&(bounds, interval)| {
        let (start, end) = (interval.start(), interval.end_or(truth.scored_to));
        CALM_DAYS_BEFORE.map(Span::days).map(|back| (bounds, Interval::between(start - back, end - back)))
    });
    let is_calm = |(bounds, interval): &(Bounds, Interval)| {
        !truth
            .incidents
            .iter()
            .any(|known| known.interval.overlaps(*interval) && known.bounds.intersects(bounds))
    };
    earlier.filter(is_calm).collect()
}

fn middle(start: Timestamp, end: Timestamp) -> Timestamp {
    start + (end - start) * 0.5
}

fn is_within(report: &RtData, (bounds, interval): (Bounds, Interval)) -> bool {
    let area = &report.area;
    let core = Bounds::from(area.centre()).padded(area.bounds().width().max(area.bounds().height()) * CORE);
    interval.contains(middle(report.interval.start(), report.interval.end_or(report.generated_at)))
        && (core.intersects(&bounds) || area.contains(bounds.centre()))
}

fn reading(source: &Source, report: &RtData, label: Option<LabelId>, labels: &LabelTree) -> Option<Reading> {
    let leaf = label.filter(|&label| labels.children(label).is_empty());
    Some(Reading {
        kind: source.kind,
        observed: report.measurement.observed?,
        expected: report.measurement.expected?,
        hours: (report.interval.end_or(report.generated_at) - report.interval.start()).as_hours(),
        log_ratio: leaf.map(|leaf| report.likelihoods.log_ratio(leaf, labels)),
    })
}
