//! What a map needs before the first incident: the deployment, and where each source can see.

use roundtable_config::{Clock, MapSettings};
use roundtable_ontology::{Area, Name, Span};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::CollectionTag;
use crate::problem::Problem;
use crate::table::{Call, GeoJson, Json};

/// What the deployment lays down.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Deployment")]
pub(crate) struct Description {
    name: String,
    /// Roundtable's version.
    version: &'static str,
    /// An IANA name.
    timezone: String,
    /// Whether its data is made up.
    simulated: bool,
    /// Whether it is in an exercise, or its data is simulated.
    exercise: bool,
    /// What tells the time: `wall` or `data`.
    #[schemars(with = "String")]
    clock: Clock,
    /// The step of event time in which tables decide.
    round: Span,
    /// Whether approved alarms can be read without a role.
    public_alarms: bool,
    /// The label tree, parents before their children.
    labels: Vec<Label>,
    /// The sources whose agents run in the service.
    sources: Vec<LocalSource>,
    sensors: Places,
    zones: Places,
    /// The critical sites.
    sites: Places,
    /// Null unless the operator has set one.
    base_map: Option<BaseMap>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum BaseMap {
    /// A MapLibre style on another host.
    Style { url: String },
    /// The file at `base-map.pmtiles`.
    Pmtiles,
}

#[derive(Serialize, JsonSchema)]
struct Label {
    name: Name,
    /// Null for `incident` and `not_incident`.
    parent: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
struct LocalSource {
    name: Name,
    /// What it measures.
    kind: &'static str,
}

/// Named areas, as GeoJSON.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Places {
    r#type: CollectionTag,
    features: Vec<Place>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    #[schemars(extend("const" = "Feature"))]
    r#type: &'static str,
    properties: Named,
    geometry: Area,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Named {
    name: Name,
}

fn places<'a>(all: impl Iterator<Item = (&'a Name, &'a Area)>) -> Places {
    let place = |(name, area): (&Name, &Area)| Place {
        r#type: "Feature",
        properties: Named { name: name.clone() },
        geometry: area.clone(),
    };
    Places { r#type: CollectionTag::FeatureCollection, features: all.map(place).collect() }
}

pub(crate) async fn describe(call: Call, _: ()) -> Result<Json<Description>, Problem> {
    let (deployment, setup) = (&call.deployment, call.deployment.setup());
    let name = |id| setup.labels.name(id).clone();
    let sources = deployment.sources().iter();
    Ok(Json(Description {
        name: deployment.name().to_owned(),
        version: env!("CARGO_PKG_VERSION"),
        timezone: deployment.zone().and_then(|zone| zone.iana_name()).unwrap_or("UTC").to_owned(),
        simulated: deployment.is_simulated(),
        exercise: deployment.is_exercise(),
        clock: deployment.service().clock,
        round: deployment.round(),
        public_alarms: deployment.http().public_alarms,
        labels: setup
            .labels
            .ids()
            .map(|id| Label { name: name(id), parent: setup.labels.parent(id).map(name) })
            .collect(),
        sources: sources
            .map(|source| LocalSource { name: source.name.clone(), kind: source.kind.name() })
            .collect(),
        sensors: places(deployment.sensors().iter().map(|sensor| (&sensor.name, &sensor.area))),
        zones: places(setup.rules.zones().iter().map(|zone| (&zone.name, &zone.area))),
        sites: places(setup.alarms.sites.iter()),
        base_map: match deployment.map() {
            MapSettings { style: Some(url), .. } => Some(BaseMap::Style { url: url.to_string() }),
            MapSettings { pmtiles, .. } => pmtiles.as_ref().map(|_| BaseMap::Pmtiles),
        },
    }))
}

/// One feature for each cell, named after its source.
pub(crate) async fn coverage(call: Call, _: ()) -> Result<GeoJson<Places>, Problem> {
    let coverage = call.state.service.coverage();
    Ok(GeoJson(places(
        coverage.iter().flat_map(|(source, areas)| areas.iter().map(move |area| (source, area))),
    )))
}
