//! Areas through serde: GeoJSON geometries in formats that people read, and a plain enum in binary ones,
//! which cannot tell how deeply coordinates are nested.

use serde::de::Error;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Area, AreaError, Metres, Point, Shape};

/// Longitude, then latitude.
type Position = [f64; 2];

#[derive(Serialize, Deserialize)]
enum Plain {
    Disc(Position, Metres),
    Polygons(Vec<Vec<Vec<Position>>>),
}

impl Plain {
    fn of(area: &Area) -> Self {
        let position = |point: &Point| [point.lon(), point.lat()];
        match area.shape() {
            Shape::Point(point) => Self::Disc(position(point), Metres(0.0)),
            Shape::Circle(centre, radius) => Self::Disc(position(centre), *radius),
            Shape::Polygons(parts) => {
                let ring = |ring: &Vec<Point>| ring.iter().map(position).collect();
                Self::Polygons(parts.iter().map(|rings| rings.iter().map(ring).collect()).collect())
            }
        }
    }

    fn into_area(self) -> Result<Area, AreaError> {
        let point = |[lon, lat]: Position| Point::from_lat_lon(lat, lon);
        match self {
            Self::Disc(centre, radius) => Area::circle(point(centre)?, radius),
            Self::Polygons(parts) => {
                let ring = |ring: Vec<Position>| ring.into_iter().map(point).collect();
                let parts = parts.into_iter().map(|rings| rings.into_iter().map(ring).collect());
                Area::polygons(parts.collect::<Result<_, _>>()?)
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a GeoJSON geometry")]
struct Geometry {
    #[serde(rename = "type")]
    kind: Kind,
    coordinates: Nested,
    radius_m: Option<Radius>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "it has a `radius_m` that is no number")]
enum Radius {
    Metres(Metres),
}

#[derive(Deserialize)]
enum Kind {
    Point,
    Polygon,
    MultiPolygon,
    #[serde(other)]
    Other,
}

/// Coordinates may come before the type that says how deep they are.
#[derive(Deserialize)]
#[serde(untagged, expecting = "coordinates must be lists of numbers")]
enum Nested {
    Number(f64),
    List(Vec<Nested>),
}

impl Geometry {
    fn plain(&self) -> Result<Plain, &'static str> {
        let polygon = |rings: &Nested| rings.each(|ring| ring.each(Nested::position));
        let plain = match (&self.kind, self.radius_m.map(|Radius::Metres(radius)| radius)) {
            (Kind::Other, _) => return Err("it must be a Point, Polygon or MultiPolygon"),
            (Kind::Point, radius) => {
                self.coordinates.position().map(|centre| Plain::Disc(centre, radius.unwrap_or_default()))
            }
            (_, Some(_)) => return Err("only a Point may have a `radius_m`"),
            (Kind::Polygon, None) => polygon(&self.coordinates).map(|rings| Plain::Polygons(vec![rings])),
            (Kind::MultiPolygon, None) => self.coordinates.each(polygon).map(Plain::Polygons),
        };
        plain.ok_or("the coordinates do not fit the geometry's type")
    }
}

impl Nested {
    fn each<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let Self::List(items) = self else { return None };
        items.iter().map(read).collect()
    }

    /// A height is dropped.
    fn position(&self) -> Option<Position> {
        let Self::List(items) = self else { return None };
        let [Self::Number(lon), Self::Number(lat), ..] = items[..] else { return None };
        Some([lon, lat])
    }
}

impl Serialize for Area {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            as_geojson(self, serializer)
        } else {
            Plain::of(self).serialize(serializer)
        }
    }
}

/// GeoJSON in any format. That is for an area in a tagged enum, where serde reads every format as it reads JSON.
pub(crate) fn as_geojson<S: Serializer>(area: &Area, serializer: S) -> Result<S::Ok, S::Error> {
    GeoJson(area).serialize(serializer)
}

pub(crate) fn all_as_geojson<S: Serializer>(areas: &[Area], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(areas.iter().map(GeoJson))
}

struct GeoJson<'a>(&'a Area);

impl Serialize for GeoJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut geometry = serializer.serialize_map(None)?;
        match Plain::of(self.0) {
            Plain::Disc(centre, radius) => {
                geometry.serialize_entry("type", "Point")?;
                geometry.serialize_entry("coordinates", &centre)?;
                if radius.0 > 0.0 {
                    geometry.serialize_entry("radius_m", &radius)?;
                }
            }
            Plain::Polygons(parts) if parts.len() == 1 => {
                geometry.serialize_entry("type", "Polygon")?;
                geometry.serialize_entry("coordinates", &parts[0])?;
            }
            Plain::Polygons(parts) => {
                geometry.serialize_entry("type", "MultiPolygon")?;
                geometry.serialize_entry("coordinates", &parts)?;
            }
        }
        geometry.end()
    }
}

impl<'de> Deserialize<'de> for Area {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let plain = if deserializer.is_human_readable() {
            Geometry::deserialize(deserializer)?.plain().map_err(D::Error::custom)?
        } else {
            Plain::deserialize(deserializer)?
        };
        plain.into_area().map_err(D::Error::custom)
    }
}
