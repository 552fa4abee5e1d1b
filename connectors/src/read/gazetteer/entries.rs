//! A gazetteer's file, one place at a time.

use std::path::Path;

use roundtable_ontology::{Metres, Point};

use super::circle::{Circle, MAX_RADIUS};
use super::features;
use super::size::Class;
use crate::read::cell::number;
use crate::read::error::{Cause, Fault, quote};
use crate::read::text::lines::{Line, Lines};
use crate::read::text::{Origin, SEPARATORS, Splitter};
use crate::read::{FileSummary, Progress, ReadError, cell};

/// A dump has 19 columns. The population, which is the last of use, is the 15th.
const GEONAMES_COLUMNS: usize = 15;
/// As for any other table.
const MAX_TITLE_LINES: usize = 100;
/// No place is given less, since people name what they are near.
const MIN_RADIUS: Metres = Metres(100.0);

pub(super) struct Entry<'a> {
    pub(super) name: &'a str,
    /// Its other names, parted by commas, semicolons or `|`.
    pub(super) alternates: &'a str,
    pub(super) circle: Circle,
    pub(super) class: Class,
    /// GeoNames gives 0 where it does not know. `None` is from a list that the operator has chosen.
    pub(super) population: Option<u64>,
}

/// Takes a place, or refuses the whole file.
pub(super) type Take<'a> = &'a mut dyn FnMut(Entry) -> Result<(), Fault>;

/// What a column or a property means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Name,
    Alternates,
    Lat,
    Lon,
    Radius,
    Population,
    Kind,
}

impl Column {
    pub(super) fn of(heading: &str) -> Option<Self> {
        let heading: String = heading.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect();
        Some(match heading.as_str() {
            "name" | "placename" | "toponym" => Self::Name,
            "alternatenames" | "alternates" | "altnames" | "altname" | "aliases" | "alias" => {
                Self::Alternates
            }
            "lat" | "latitude" | "breite" => Self::Lat,
            "lon" | "lng" | "long" | "longitude" | "länge" => Self::Lon,
            "radiusm" | "radius" => Self::Radius,
            "population" | "pop" | "einwohner" => Self::Population,
            "kind" | "type" | "place" | "class" => Self::Kind,
            _ => return None,
        })
    }
}

pub(super) fn read(path: &Path, take: Take) -> Result<FileSummary, ReadError> {
    let mut summary = FileSummary::new(path);
    read_into(&mut summary, take).and_then(|()| summary.verdict()).map_err(|cause| cause.in_file(path))?;
    Ok(summary)
}

fn read_into(summary: &mut FileSummary, take: Take) -> Result<(), Cause> {
    let origin = Origin::File(summary.path.clone());
    if origin.head()?.text.trim_start().starts_with('{') {
        return features::read(summary, take);
    }
    let (mut lines, mut line) = (Lines::new(origin.open(Progress::default())?), Line::default());
    let mut layout = find_layout(&mut lines)?;
    while lines.read(&mut line)? {
        if line.is_blank() || line.text.starts_with('#') {
            continue;
        }
        let outcome = line.check_length().and_then(|()| match &mut layout {
            Layout::GeoNames => take(geoname(&line.text)?),
            Layout::Table(table) => table.row(&line.text, take),
        });
        count(summary, line.number, outcome)?;
    }
    Ok(())
}

pub(super) fn count(summary: &mut FileSummary, line: u64, outcome: Result<(), Fault>) -> Result<(), Cause> {
    summary.records += u64::from(outcome.is_ok());
    outcome.or_else(|fault| summary.count_fault(line, fault))
}

enum Layout {
    GeoNames,
    Table(Box<Table>),
}

fn find_layout(lines: &mut Lines) -> Result<Layout, Cause> {
    for _ in 0..MAX_TITLE_LINES {
        let Some(line) = lines.next_filled()? else { break };
        if !matches!(geoname(&line.text), Err(Fault::Bad(_))) {
            lines.unread(vec![line]);
            return Ok(Layout::GeoNames);
        } else if let Some(table) =
            SEPARATORS.iter().find_map(|&separator| Table::under(&line.text, separator))
        {
            return Ok(Layout::Table(Box::new(table)));
        }
    }
    let wanted = "a GeoNames dump, GeoJSON, or a table with the columns `name`, `lat` and `lon`";
    Err(Cause::Malformed(format!("this is no gazetteer; give {wanted}")))
}

fn geoname(line: &str) -> Result<Entry<'_>, Fault> {
    let cells: Vec<&str> = line.split('\t').take(GEONAMES_COLUMNS).collect();
    let [_, name, _, alternates, lat, lon, class, code, _, _, _, _, _, _, population] = cells[..] else {
        return Err(Fault::Bad(format!("too few columns for GeoNames: {}", quote(line))));
    };
    let (centre, population) = (point(lat, lon)?, Some(population.parse().unwrap_or(0)));
    let class = Class::of_code(class, code).ok_or(Fault::Unrelated)?;
    Ok(Entry { name, alternates, circle: circle(centre, class.radius(population)), class, population })
}

struct Table {
    splitter: Splitter,
    columns: Vec<Option<Column>>,
}

impl Table {
    fn under(header: &str, separator: u8) -> Option<Self> {
        let mut splitter = Splitter::new(separator);
        let columns: Vec<_> = splitter.cells(header).iter().map(Column::of).collect();
        let is_header =
            [Column::Name, Column::Lat, Column::Lon].iter().all(|&it| columns.contains(&Some(it)));
        is_header.then_some(Self { splitter, columns })
    }

    fn row(&mut self, line: &str, take: Take) -> Result<(), Fault> {
        let cells = self.splitter.cells(line);
        if cells.filled() == 0 {
            return Err(Fault::Unrelated);
        } else if cells.filled() > self.columns.len() {
            return Err(Fault::Bad(format!("more cells than the header has: {}", quote(line))));
        }
        let get = |wanted| {
            self.columns.iter().position(|&column| column == Some(wanted)).map_or("", |at| cells.get(at))
        };
        take(describe(get, point(get(Column::Lat), get(Column::Lon))?, None)?)
    }
}

/// A place of the operator's own list. `extent` is how far its geometry reaches, if that is more than a point.
pub(super) fn describe<'a>(
    get: impl Fn(Column) -> &'a str,
    centre: Point,
    extent: Option<Metres>,
) -> Result<Entry<'a>, Fault> {
    let given = |column| Some(get(column)).filter(|text| !cell::is_missing(text));
    let name = Some(get(Column::Name)).filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| Fault::Bad("`name` is empty".to_owned()))?;
    let population = given(Column::Population).map(|text| amount("population", text)).transpose()?;
    let radius = given(Column::Radius).map(|text| amount("radius_m", text)).transpose()?;
    let (class, population) = (Class::of_word(get(Column::Kind)), population.map(|people| people as u64));
    let radius = radius.map(Metres).or(extent).unwrap_or_else(|| class.radius(population));
    let alternates = given(Column::Alternates).unwrap_or_default();
    Ok(Entry { name, alternates, circle: circle(centre, radius), class, population })
}

fn circle(centre: Point, radius: Metres) -> Circle {
    Circle { centre, radius: radius.max(MIN_RADIUS).min(MAX_RADIUS) }
}

fn point(lat: &str, lon: &str) -> Result<Point, Fault> {
    let degrees = |text: &str| {
        number::degrees(text).ok_or_else(|| Fault::Bad(format!("{} is not a number of degrees", quote(text))))
    };
    Point::from_lat_lon(degrees(lat)?, degrees(lon)?).map_err(|error| Fault::Bad(error.to_string()))
}

/// A number of people or metres. Neither is given to three decimals, so `1.500` and `1,500` are both thousands.
fn amount(column: &str, text: &str) -> Result<f64, Fault> {
    let number = match number::is_ambiguous(text) {
        true => text.replace(['.', ','], "").parse().ok(),
        false => number::parse(text, '.').or_else(|| number::parse(text, ',')),
    };
    let number = number.filter(|number| *number >= 0.0);
    number.ok_or_else(|| Fault::Bad(format!("{column} {} is not a number from 0 up", quote(text))))
}
