//! One message, from its `alert` element.

use std::collections::BTreeMap;

use roundtable_ontology::{Alert, Certainty, Hazard, Severity, Timestamp, Urgency};

use super::place::Places;
use super::{Context, values};
use crate::read::error::Fault;
use crate::read::format::xml::Element;

/// MeteoAlarm's members and GDACS give the kind of event as a parameter.
const EVENT_PARAMETERS: [&str; 2] = ["awareness_type", "eventtype"];
/// More than there are languages in any feed, or lists that one event is in.
const MAX_NAMES: usize = 64;

pub(super) fn read(message: &Element, context: &mut Context) -> Result<Alert, Fault> {
    let text = |name| message.text_at(&[name]);
    let mut alert = Alert {
        identifier: values::name("identifier", text("identifier"))?,
        sender: values::name("sender", text("sender"))?,
        sent: context.sent(text("sent"))?,
        status: values::status(text("status"))?,
        kind: values::kind(text("msgType"))?,
        references: values::references(text("references").unwrap_or_default()),
        hazards: Vec::new(),
        is_summary: false,
        infos: 0,
        areas: 0,
    };
    // Blocks that differ only in their words are translations.
    let (mut positions, mut places) = (BTreeMap::new(), Places::default());
    for info in message.all("info") {
        let (terms, areas) = (Terms::of(info, context)?, info.all("area").collect::<Vec<_>>());
        alert.infos += 1;
        alert.areas += areas.len() as u32;
        let position = *positions.entry((terms, outline(&areas))).or_insert(alert.hazards.len());
        if position == alert.hazards.len() {
            let mut hazard = terms.hazard();
            places.add(&areas, &mut hazard, context)?;
            alert.hazards.push(hazard);
        }
        add_words(&mut alert.hazards[position], info, info.text_at(&["event"]));
    }
    Ok(alert)
}

/// All that an `info` block says, but for its words and its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Terms {
    is_all_clear: bool,
    rating: (Option<Severity>, Option<Urgency>, Option<Certainty>),
    times: [Option<Timestamp>; 3],
}

impl Terms {
    pub(super) fn of(info: &Element, context: &mut Context) -> Result<Self, Fault> {
        let text = |name| info.text_at(&[name]);
        let mut time = |name| context.optional_time(text(name));
        Ok(Self {
            is_all_clear: info.all("responseType").any(|it| it.text().eq_ignore_ascii_case("AllClear")),
            rating: (
                text("severity").and_then(values::severity),
                text("urgency").and_then(values::urgency),
                text("certainty").and_then(values::certainty),
            ),
            times: [time("effective")?, time("onset")?, time("expires")?],
        })
    }

    pub(super) fn hazard(self) -> Hazard {
        let Self { is_all_clear, rating: (severity, urgency, certainty), times: [effective, onset, expires] } =
            self;
        Hazard { is_all_clear, severity, urgency, certainty, effective, onset, expires, ..Hazard::default() }
    }
}

/// Adds the names and codes that a block gives its event.
pub(super) fn add_words(hazard: &mut Hazard, info: &Element, event: Option<&str>) {
    let parameters = info.all("parameter").flat_map(values::pairs);
    let parameters = parameters.filter(|(name, _)| EVENT_PARAMETERS.contains(name));
    let codes = info.all("eventCode").flat_map(values::pairs).chain(parameters);
    add_new(&mut hazard.event_codes, codes.map(values::code));
    add_new(&mut hazard.events, event.map(values::short));
    hazard.headline = hazard.headline.take().or_else(|| info.text_at(&["headline"]).map(values::short));
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if list.len() < MAX_NAMES && !list.contains(&item) {
            list.push(item);
        }
    }
}

/// The texts that place these areas, which are the same in every language.
fn outline<'a>(areas: &[&'a Element]) -> Vec<&'a str> {
    let parts = areas.iter().flat_map(|area| &area.children).filter(|part| part.name != "areaDesc");
    parts.flat_map(|part| [part].into_iter().chain(&part.children)).map(Element::text).collect()
}
