//! The gazetteer, the words that lead to places, and the monitored area.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use roundtable_connectors::read::{FileSummary, Gazetteer, PlaceWords, Reader};
use roundtable_ontology::{Area, Bounds, Metres, Point};
use serde::Deserialize;

use crate::document::Document;
use crate::fault::{Fault, Faults};
use crate::plan::Given;

/// Sensors stand within a town and not around it, so the area reaches this far beyond them.
const MARGIN: Metres = Metres(10_000.0);

/// The area that an operator watches: a box, written as west, south, east and north in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct MonitoredArea(Bounds);

impl TryFrom<Vec<f64>> for MonitoredArea {
    type Error = String;

    fn try_from(edges: Vec<f64>) -> Result<Self, String> {
        let order = "an area is four numbers of degrees: west, south, east, north";
        let [west, south, east, north] = edges[..] else { return Err(order.to_owned()) };
        let corner = |lat, lon| Point::from_lat_lon(lat, lon).map_err(|error| format!("{error}; {order}"));
        // A box may cross the antimeridian, but one that then goes most of the way round has its sides swapped.
        if south >= north || (0.0..180.0).contains(&(west - east)) {
            return Err(format!("the area is empty; {order}"));
        }
        Ok(Self(Bounds::new(corner(south, west)?, corner(north, east)?)))
    }
}

impl FromStr for MonitoredArea {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let edges: Result<Vec<f64>, _> = text.split(',').map(|edge| edge.trim().parse()).collect();
        edges.unwrap_or_default().try_into()
    }
}

#[derive(Debug, Default)]
pub(crate) struct PlacesPlan {
    pub(crate) gazetteer: Vec<Given<PathBuf>>,
    pub(crate) words: Vec<Given<PathBuf>>,
    pub(crate) area: Option<MonitoredArea>,
}

impl PlacesPlan {
    pub(crate) fn add(&mut self, gazetteer: Vec<PathBuf>, area: Option<MonitoredArea>) {
        self.gazetteer.extend(gazetteer.into_iter().map(|path| (path, None)));
        self.area = area.or(self.area);
    }

    /// `watched` are the areas of the deployment's sensors and zones.
    pub(crate) fn load<'a>(
        &self,
        watched: impl Iterator<Item = &'a Area>,
        faults: &mut Vec<Fault>,
    ) -> Places {
        let documents: Vec<_> =
            shipped().into_iter().chain(Document::open_all(&self.words, faults)).collect();
        let words: Vec<PlaceWords> = documents.iter().filter_map(|document| document.parse(faults)).collect();
        let area = self.area.map(|area| area.0);
        let around =
            watched.map(|area| *area.bounds()).reduce(|a, b| a.union(&b)).map(|it| it.padded(MARGIN));
        let gazetteer = self.gazetteer.first().and_then(|(_, place)| {
            let paths: Vec<_> = self.gazetteer.iter().map(|(path, _)| path.clone()).collect();
            let loaded = Gazetteer::load(&paths, area.or(around), &words);
            loaded.map_err(|error| faults.push(Fault::at(place.as_ref(), error))).ok().map(Arc::new)
        });
        Places { gazetteer, area, around }
    }
}

/// How posts get their places.
#[derive(Clone, Debug)]
pub struct Places {
    gazetteer: Option<Arc<Gazetteer>>,
    /// The area, if the operator has set it. One that is only derived says nothing against a post's own position.
    area: Option<Bounds>,
    /// The area around the sensors and zones, if there are any.
    around: Option<Bounds>,
}

impl Places {
    /// Loads a gazetteer with no deployment around it.
    pub fn alone(gazetteer: Vec<PathBuf>, area: Option<MonitoredArea>) -> Result<Self, Faults> {
        let (mut plan, mut faults) = (PlacesPlan::default(), Vec::new());
        plan.add(gazetteer, area);
        let places = plan.load(std::iter::empty(), &mut faults);
        Faults::unless_empty(faults).map(|()| places)
    }

    /// The monitored area, unless nothing says where that is.
    pub(crate) fn monitored(&self) -> Option<Bounds> {
        self.area.or(self.around).or_else(|| Some(self.gazetteer()?.area().to_owned()))
    }

    /// Makes a reader place its posts.
    pub fn apply(&self, reader: Reader) -> Reader {
        reader.with_gazetteer(self.gazetteer.clone()).within(self.area)
    }

    /// The gazetteer, if there is one.
    pub fn gazetteer(&self) -> Option<&Gazetteer> {
        self.gazetteer.as_deref()
    }

    /// How the gazetteer's files were read.
    pub fn files(&self) -> &[FileSummary] {
        self.gazetteer().map_or(&[], Gazetteer::files)
    }
}

/// How many places are in the monitored area, which that is, and why.
impl fmt::Display for Places {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(gazetteer) = self.gazetteer() else { return f.write_str("no gazetteer") };
        let reason = match (self.area, self.around.is_some()) {
            (Some(_), _) => "as set",
            (None, true) => "around the sensors and zones",
            (None, false) => "where most of the gazetteer's places are",
        };
        let (area, count) = (gazetteer.area(), gazetteer.places_here());
        let (west, south, east, north) = (area.west(), area.south(), area.east(), area.north());
        write!(f, "{count} in the monitored area {west:.2},{south:.2},{east:.2},{north:.2} ({reason})")
    }
}

fn shipped() -> Vec<Document> {
    vec![
        Document::shipped("places/en.toml", include_str!("../defaults/places/en.toml")),
        Document::shipped("places/de.toml", include_str!("../defaults/places/de.toml")),
        Document::shipped("places/it.toml", include_str!("../defaults/places/it.toml")),
        Document::shipped("places/es.toml", include_str!("../defaults/places/es.toml")),
        Document::shipped("places/fr.toml", include_str!("../defaults/places/fr.toml")),
    ]
}
