//! One message as a CAP document. The order of the elements is the schema's.

use std::io;

use roundtable_ontology::{Alarm, AlarmStatus, Area, Category, Shape, Span, Timestamp};

use super::chain::{Step, token};
use super::xml::{self, Xml, shortened};
use super::{MessageType, Sender};
use crate::write::{geometry, rounded};

const NAMESPACE: &str = "urn:oasis:names:tc:emergency:cap:1.2";
const RESTRICTION: &str = "For the control room and its partners. Not approved for the public.";
/// The length that CAP recommends, since some devices show no more.
const HEADLINE_CHARS: usize = 160;
/// More would bury the rest of the description.
const NAMED_SITES: usize = 30;

pub(super) fn document(earlier: &[Step], step: &Step, sender: &Sender) -> String {
    let Step { identifier, sent, kind, alarm } = step;
    xml::document("alert", NAMESPACE, |xml| {
        xml.text("identifier", identifier)?;
        xml.text("sender", &sender.id)?;
        xml.text("sent", &time(*sent))?;
        xml.text("status", if alarm.exercise { "Exercise" } else { "Actual" })?;
        xml.text("msgType", &format!("{kind:?}"))?;
        if alarm.approved.is_some() {
            xml.text("scope", "Public")?;
        } else {
            xml.text("scope", "Restricted")?;
            xml.text("restriction", RESTRICTION)?;
        }
        let exercise = alarm.exercise.then(|| "This is an exercise.".to_owned());
        let notes: Vec<_> = exercise.into_iter().chain(standing(alarm)).collect();
        if !notes.is_empty() {
            xml.text("note", &notes.join(" "))?;
        }
        if *kind != MessageType::Alert {
            let reference = |step: &Step| format!("{},{},{}", sender.id, step.identifier, time(step.sent));
            xml.text("references", &earlier.iter().map(reference).collect::<Vec<_>>().join(" "))?;
        }
        // CAP's incident is what all these messages are about, which here is the alarm.
        xml.text("incidents", &token(&alarm.id))?;
        xml.element("info", |xml| info(xml, alarm, &notes, sender))
    })
}

/// The types of category, urgency, severity and certainty are named as CAP spells its values.
fn info(xml: &mut Xml, alarm: &Alarm, notes: &[String], sender: &Sender) -> io::Result<()> {
    let event = alarm.label.replace('_', " ");
    xml.text("language", &sender.language)?;
    match alarm.category {
        Category::Cbrne => xml.text("category", "CBRNE")?,
        category => xml.text("category", &format!("{category:?}"))?,
    }
    xml.text("event", &shortened(&event, HEADLINE_CHARS))?;
    if alarm.status == AlarmStatus::Cleared {
        xml.text("responseType", "AllClear")?;
    }
    xml.text("urgency", &format!("{:?}", alarm.urgency))?;
    xml.text("severity", &format!("{:?}", alarm.severity))?;
    xml.text("certainty", &format!("{:?}", alarm.certainty))?;
    xml.pair("eventCode", "roundtable:label", &alarm.label)?;
    xml.text("onset", &time(alarm.interval.start()))?;
    xml.text("senderName", &shortened(&sender.name, HEADLINE_CHARS))?;
    xml.text("headline", &headline(alarm))?;
    xml.text("description", &description(alarm, notes))?;
    if let Some(instruction) = alarm.instruction.as_ref().filter(|_| alarm.status.is_open()) {
        xml.text("instruction", instruction)?;
    }
    xml.pair("parameter", "roundtable:confidence", &rounded(alarm.confidence, 2).to_string())?;
    if let Some(heir) = &alarm.merged_into {
        xml.pair("parameter", "roundtable:merged_into", &token(heir))?;
    }
    alarm.area.as_ref().map_or(Ok(()), |place| xml.element("area", |xml| area(xml, place)))
}

pub(super) fn headline(alarm: &Alarm) -> String {
    let exercise = if alarm.exercise { "EXERCISE: " } else { "" };
    let end = match alarm.status {
        AlarmStatus::Active | AlarmStatus::Subsided => "",
        AlarmStatus::Cleared => "All clear: ",
        AlarmStatus::Closed | AlarmStatus::Withdrawn => "Cancelled: ",
        AlarmStatus::Merged => "Replaced: ",
    };
    shortened(&format!("{exercise}{end}{}", alarm.headline), HEADLINE_CHARS)
}

/// Where the alarm stands, unless it is simply going on.
fn standing(alarm: &Alarm) -> Option<String> {
    Some(match alarm.status {
        AlarmStatus::Active => return None,
        AlarmStatus::Subsided => "It is no longer seen, but no all-clear has been given.".to_owned(),
        AlarmStatus::Cleared => "It is over.".to_owned(),
        AlarmStatus::Closed => "The alarm was closed. This is not an all-clear.".to_owned(),
        AlarmStatus::Withdrawn => "The alarm was false, and is withdrawn.".to_owned(),
        AlarmStatus::Merged => format!("It goes on as {}.", token(alarm.merged_into.as_ref()?)),
    })
}

fn description(alarm: &Alarm, notes: &[String]) -> String {
    let since = alarm.interval.start().floor(Span::seconds(1));
    let mut sentences = vec![format!("{}, since {since}.", shortened(&alarm.headline, HEADLINE_CHARS))];
    sentences.extend_from_slice(notes);
    // Whoever holds a message with a public scope may pass it on, and the list of sites is the operator's own.
    if alarm.approved.is_none() && !alarm.sites.is_empty() {
        let named: Vec<_> =
            alarm.sites.iter().take(NAMED_SITES).map(|site| shortened(site, HEADLINE_CHARS)).collect();
        let more = match alarm.sites.len() - named.len() {
            0 => String::new(),
            more => format!("; and {more} more"),
        };
        sentences.push(format!("Critical sites in the area: {}{more}.", named.join("; ")));
    }
    sentences.join(" ")
}

/// CAP has circles but no holes, and puts the latitude first.
fn area(xml: &mut Xml, area: &Area) -> io::Result<()> {
    let pair = |[lon, lat]: [f64; 2]| format!("{lat},{lon}");
    let centre = pair(geometry::round([area.centre().lon(), area.centre().lat()]));
    xml.text("areaDesc", &format!("{:.1} square kilometres around {centre}", area.area_km2()))?;
    match area.shape() {
        Shape::Point(_) => xml.text("circle", &format!("{centre} 0")),
        Shape::Circle(_, radius) => xml.text("circle", &format!("{centre} {}", rounded(radius.0 / 1e3, 3))),
        Shape::Polygons(parts) => {
            let polygons = parts.iter().flat_map(|rings| geometry::cut(rings));
            polygons.filter_map(|rings| rings.into_iter().next()).try_for_each(|outline| {
                xml.text("polygon", &outline.into_iter().map(pair).collect::<Vec<_>>().join(" "))
            })
        }
    }
}

/// CAP allows neither fractions nor `Z`, and spells UTC with a minus.
fn time(time: Timestamp) -> String {
    time.floor(Span::seconds(1)).to_string().replace('Z', "-00:00")
}
