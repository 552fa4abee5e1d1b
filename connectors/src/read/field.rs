//! The columns that each kind of file has, and the names that they go by.

/// What a column or a JSON member means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Time,
    Date,
    Sensor,
    Value,
    Vehicle,
    Line,
    Lat,
    Lon,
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
    pub(super) const MAPPABLE: [Self; 14] =
        [Time, Date, Sensor, Value, Vehicle, Line, Lat, Lon, Delay, Speed, Id, Author, Text, Radius];
    /// Those that have a unit.
    pub(super) const SCALABLE: [Self; 4] = [Value, Delay, Speed, Radius];

    /// The name that the documentation uses.
    pub(super) fn name(self) -> &'static str {
        self.names().first().copied().unwrap_or_default()
    }

    /// The best first: a file with both `sensor` and `id` means the former. No name with another unit, such
    /// as `speed_kmh`, may be among them.
    #[rustfmt::skip]
    fn names(self) -> &'static [&'static str] {
        match self {
            Time => &[
                "time", "timestamp", "date_time", "created_at", "recorded_at", "measured_at", "start_time",
                "ts", "epoch", "zeitstempel", "zeitpunkt", "zeit", "uhrzeit",
            ],
            Date => &["date", "datum", "day"],
            Sensor => &[
                "sensor", "sensor_id", "sensor_name", "cell", "cell_id", "square_id", "station", "station_id",
                "gauge", "gauge_id", "gauging_station", "tower", "tower_id", "site", "site_id", "id", "name",
            ],
            Value => &[
                "value", "count", "load", "level", "water_level", "reading", "measurement", "val", "wert",
            ],
            Vehicle => &["vehicle", "vehicle_id", "vehicle_ref", "bus", "bus_id", "id"],
            Line => &["line", "line_id", "line_ref", "route", "route_id"],
            Lat => &["lat", "latitude", "breite"],
            Lon => &["lon", "longitude", "lng", "long", "länge"],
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
        let matching = |name: &&str| {
            let name = Heading::new(name);
            let found = headings.iter().enumerate().filter(|(_, heading)| **heading == name);
            found.map(|(index, _)| index).collect::<Vec<_>>()
        };
        self.names().iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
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
}

/// The fields of one kind of file.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) needed: &'static [Field],
    pub(super) optional: &'static [Field],
}

impl Layout {
    pub(super) const SERIES: Self = Self { needed: &[Time, Sensor, Value], optional: &[Date] };
    pub(super) const VEHICLES: Self =
        Self { needed: &[Time, Vehicle, Lat, Lon], optional: &[Date, Line, Delay, Speed] };
    pub(super) const POSTS: Self =
        Self { needed: &[Id, Time, Author, Text], optional: &[Date, Lat, Lon, Radius] };
    pub(super) const SENSORS: Self = Self { needed: &[Sensor, Lat, Lon], optional: &[Radius] };
    pub(super) const HOLIDAYS: Self = Self { needed: &[Date], optional: &[] };

    /// Finds the fields among `headings`.
    pub(super) fn columns(self, headings: &[Heading]) -> Columns {
        let mut columns = Columns::default();
        for &field in self.needed.iter().chain(self.optional) {
            let positions = field.positions(headings);
            columns.found.extend(positions.first().map(|&position| (field, position)));
            if positions.len() > 1 {
                columns.doubled = Some(field);
            }
        }
        let has = |field| columns.found.iter().any(|&(found, _)| found == field);
        let lacks = |&field: &Field| !(has(field) || (field == Time && has(Date)));
        columns.lacking = self.needed.iter().copied().filter(lacks).collect();
        columns
    }
}

/// How a header answers to a [`Layout`].
#[derive(Default)]
pub(super) struct Columns {
    pub(super) found: Vec<(Field, usize)>,
    pub(super) lacking: Vec<Field>,
    /// A field that two columns claim under the same name.
    pub(super) doubled: Option<Field>,
}

/// The fields' names, for a message.
pub(super) fn list(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("`{}`", field.name())).collect::<Vec<_>>().join(", ")
}
