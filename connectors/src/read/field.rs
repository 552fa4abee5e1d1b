//! The columns that each kind of file has, and the names that they go by.

use super::Hints;
use super::error::quote;
use super::hints::{Column, remedy};

/// What a column or a JSON member means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Time,
    Date,
    /// A time whose column says that it is in UTC.
    Utc,
    Sensor,
    Value,
    Vehicle,
    Line,
    Lat,
    Lon,
    /// Both coordinates in one cell.
    Place,
    Delay,
    Speed,
    Id,
    Author,
    Text,
    Radius,
}

use Field::*;

impl Field {
    pub(super) const COUNT: usize = Radius as usize + 1;
    /// Those that a user may place.
    pub(super) const MAPPABLE: [Self; 15] =
        [Time, Date, Sensor, Value, Vehicle, Line, Lat, Lon, Place, Delay, Speed, Id, Author, Text, Radius];
    /// Those that have a unit.
    pub(super) const SCALABLE: [Self; 4] = [Value, Delay, Speed, Radius];

    /// The name that the documentation uses.
    pub(super) fn name(self) -> &'static str {
        self.names().first().copied().unwrap_or_default()
    }

    /// The best first: a file with both `sensor` and `id` means the former. No name with another unit, such
    /// as `speed_kmh`, may be among them.
    #[rustfmt::skip]
    pub(super) fn names(self) -> &'static [&'static str] {
        match self {
            Time => &[
                "time", "timestamp", "date_time", "date_and_time", "created_at", "recorded_at", "recorded_at_time",
                "measured_at", "observed_at", "start_time", "time_interval", "local_time", "timestamp_ms", "ts",
                "epoch", "epoch_ms", "unix_time", "zeitstempel", "zeitpunkt", "zeit", "uhrzeit",
            ],
            Date => &["date", "datum", "day"],
            Utc => &["time_utc", "timestamp_utc", "date_time_utc", "utc_time", "utc"],
            Sensor => &[
                "sensor", "sensor_id", "sensor_name", "cell", "cell_id", "square", "square_id", "station",
                "station_id", "station_name", "gauge", "gauge_id", "gauging_station", "tower", "tower_id", "site",
                "site_id", "site_name", "counter", "counter_id", "counter_name", "counter_location",
                "counter_locations", "detector", "detector_id", "device_id", "messstelle", "id", "name",
                "location_id", "location_name", "location",
            ],
            Value => &[
                "value", "count", "load", "level", "water_level", "reading", "measurement", "val", "wert",
                "messwert", "wasserstand", "anzahl", "value_cm", "value_m", "level_cm", "level_m", "water_level_cm",
                "water_level_m",
            ],
            Vehicle => &["vehicle", "vehicle_id", "vehicle_ref", "bus", "bus_id", "id"],
            Line => &["line", "line_id", "line_ref", "route", "route_id"],
            Lat => &[
                "lat", "latitude", "lat_deg", "lat_wgs84", "breite", "breitengrad", "geometry.coordinates.1",
                "location.coordinates.1", "y",
            ],
            Lon => &[
                "lon", "longitude", "lng", "long", "lon_deg", "lon_wgs84", "länge", "längengrad",
                "geometry.coordinates.0", "location.coordinates.0", "x",
            ],
            Place => &["lat_lon", "lat_lng", "geo_point_2d", "geo_point", "wkt", "the_geom"],
            Delay => &["delay", "delay_s", "delay_sec", "delay_seconds"],
            Speed => &["speed", "speed_mps"],
            Id => &["id", "id_str", "post_id", "tweet_id"],
            Author => &["author", "author_id", "user", "user_id", "user_name", "screen_name", "account"],
            Text => &["text", "full_text", "content", "message", "body"],
            Radius => &["radius_m", "radius", "accuracy_m"],
        }
    }

    /// Where among `headings` this field is, whatever their case, spaces and punctuation.
    pub(super) fn positions(self, headings: &[Heading]) -> Vec<usize> {
        let mut matches = self.names().iter().map(|name| Heading::new(name).positions(headings));
        matches.find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// A column's name, reduced to its letters and digits in lower case.
#[derive(PartialEq)]
pub(super) struct Heading(String);

impl Heading {
    pub(super) fn new(text: &str) -> Self {
        Self(text.chars().filter(|char| char.is_alphanumeric()).flat_map(char::to_lowercase).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn positions(&self, among: &[Self]) -> Vec<usize> {
        among.iter().enumerate().filter(|(_, heading)| *heading == self).map(|(index, _)| index).collect()
    }
}

/// The fields of one kind of file.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) needed: &'static [Field],
    pub(super) optional: &'static [Field],
}

impl Layout {
    pub(super) const SERIES: Self = Self { needed: &[Time, Sensor, Value], optional: &[Date, Utc] };
    pub(super) const WIDE: Self = Self { needed: &[Time], optional: &[Date, Utc] };
    pub(super) const VEHICLES: Self =
        Self { needed: &[Time, Vehicle, Lat, Lon], optional: &[Date, Utc, Place, Line, Delay, Speed] };
    pub(super) const POSTS: Self =
        Self { needed: &[Id, Time, Author, Text], optional: &[Date, Utc, Lat, Lon, Place, Radius] };
    pub(super) const SENSORS: Self = Self { needed: &[Sensor, Lat, Lon], optional: &[Place, Radius] };
    pub(super) const HOLIDAYS: Self = Self { needed: &[Date], optional: &[] };

    pub(super) fn fields(self) -> impl Iterator<Item = Field> {
        self.needed.iter().chain(self.optional).copied()
    }

    /// Finds the fields among `headings`: where the hints put them, or else by their usual names.
    pub(super) fn columns(self, headings: &[Heading], hints: &Hints) -> Columns {
        let mut columns = Columns::default();
        let (placed, usual): (Vec<_>, Vec<_>) = self.fields().partition(|&it| hints.column(it).is_some());
        let mut taken = Vec::new();
        for field in placed.into_iter().chain(usual) {
            let mut positions = match hints.column(field) {
                Some(Column::Named(name)) => Heading::new(name).positions(headings),
                Some(&Column::At(position)) => {
                    Vec::from_iter((position < headings.len()).then_some(position))
                }
                None if field == Utc && hints.column(Time).is_some() => Vec::new(),
                None => field.positions(headings),
            };
            match hints.column(field) {
                Some(_) => taken.extend(positions.first().copied()),
                None => positions.retain(|position| !taken.contains(position)),
            }
            columns.found.extend(positions.first().map(|&position| (field, position)));
            if positions.len() > 1 {
                columns.doubled = Some(field);
            }
        }
        columns.by_number =
            columns.found.iter().all(|&(it, _)| matches!(hints.column(it), Some(Column::At(_))));
        columns.lacking = self.lacking(Fields::of(&columns.found), hints);
        columns
    }

    /// The needed fields that are not among `found`, and that nothing stands in for.
    pub(super) fn lacking(self, found: Fields, hints: &Hints) -> Vec<Field> {
        let is_covered = |field| match field {
            _ if hints.column(field).is_some() => false,
            Time => found.has(Date) || found.has(Utc),
            Lat | Lon => found.has(Place),
            Sensor => self.is_series() && hints.sensor.is_some(),
            _ => false,
        };
        self.needed.iter().copied().filter(|&field| !found.has(field) && !is_covered(field)).collect()
    }

    /// What to call the `lacking` fields in a message, and what to do about them; `None` if there are none.
    pub(super) fn complaint(self, lacking: &[Field], hints: &Hints) -> Option<(String, String)> {
        let called = |&field: &Field| match hints.column(field) {
            Some(Column::Named(name)) => format!("{} (for `{}`)", quote(name), field.name()),
            Some(Column::At(position)) => format!("{} (for `{}`)", position + 1, field.name()),
            None => format!("`{}`", field.name()),
        };
        let name = lacking.first()?.name();
        let place = remedy(&format!("--field {name}=NAME"), &format!("fields.{name} = \"NAME\""));
        let mut advice = format!("say where it is with {place}");
        if self.is_series() && lacking == [Sensor] {
            advice.push_str("; if all readings are of one sensor, name it with --sensor or `sensor`");
        }
        Some((lacking.iter().map(called).collect::<Vec<_>>().join(", "), advice))
    }

    fn is_series(self) -> bool {
        self.needed.contains(&Value)
    }
}

/// How a header answers to a [`Layout`].
#[derive(Default)]
pub(super) struct Columns {
    pub(super) found: Vec<(Field, usize)>,
    pub(super) lacking: Vec<Field>,
    /// A field that two columns claim under the same name.
    pub(super) doubled: Option<Field>,
    /// Whether no heading's name had a say in it.
    pub(super) by_number: bool,
}

/// A set of fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields(u32);

impl Fields {
    pub(super) fn of<T>(found: &[(Field, T)]) -> Self {
        found.iter().fold(Self::default(), |fields, (field, _)| fields.with(*field))
    }

    pub(super) fn with(self, field: Field) -> Self {
        Self(self.0 | 1 << field as u32)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn has(self, field: Field) -> bool {
        self.0 & 1 << field as u32 != 0
    }

    pub(super) fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// The fields' names, for a message.
pub(super) fn list(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("`{}`", field.name())).collect::<Vec<_>>().join(", ")
}
