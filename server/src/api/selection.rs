//! The parameters of a list, in the forms of OGC API Features.

use roundtable_ontology::{Alarm, Bounds, Interval, LabelTree, Name, Point, RecordKind, Timestamp};
use roundtable_runtime::Filter;
use schemars::JsonSchema;
use serde::Deserialize;

use super::paging::Limit;
use super::subject::{OPEN_ALARMS, Subject};
use crate::problem::Problem;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Selection {
    /// `west,south,east,north` in degrees, which their box must meet. Across the antimeridian, west is the greater.
    bbox: Option<Bbox>,
    /// An RFC 3339 time, or `start/end` with `..` for an open end, which their interval must meet.
    datetime: Option<Period>,
    /// Labels, separated by commas. Each includes the labels below it.
    label: Option<String>,
    /// Statuses, separated by commas. For alarms, `open` stands for `active,subsided`.
    status: Option<String>,
    /// Lists them as they stood at this time.
    as_of: Option<Time>,
    /// The most to list: 100 if it is left out, and never more than 5,000.
    limit: Option<Limit>,
    /// Where the page starts. Take it from the `next` link.
    after: Option<u64>,
}

impl Selection {
    pub(crate) fn filter<S: Subject>(&self, labels: &LabelTree) -> Result<Filter, Problem> {
        let mut filter = Filter::new(S::KIND);
        filter.bbox = self.bbox.map(|Bbox(bounds)| bounds);
        filter.interval = self.datetime.map(|Period(interval)| interval);
        filter.as_of = self.as_of.map(|Time(time)| time);
        (filter.limit, filter.after) = (Limit::or_default(self.limit), self.after);
        let is_alarm = S::KIND == RecordKind::Alarm;
        for name in names(&self.label) {
            if is_alarm && name == Alarm::SOURCE_FAULT {
                filter.labels.push(name.into());
                continue;
            }
            let general = labels.id(name).map_err(Problem::malformed)?;
            filter
                .labels
                .extend(labels.ids().filter(|&id| labels.is(id, general)).map(|id| labels.name(id).clone()));
        }
        for name in names(&self.status) {
            match name {
                "open" if is_alarm => filter.statuses.extend(OPEN_ALARMS),
                _ if S::STATUSES.contains(&name) => filter.statuses.push(Name::from(name)),
                _ => {
                    let known = S::STATUSES.join(", ");
                    return Err(Problem::malformed(format!("there is no status `{name}` here; use {known}")));
                }
            }
        }
        Ok(filter)
    }
}

/// Each name in a list, once.
pub(super) fn names(list: &Option<String>) -> impl Iterator<Item = &str> {
    let names = list.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty());
    names.collect::<std::collections::BTreeSet<_>>().into_iter()
}

/// A time in a query string.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Timestamp")]
pub(crate) struct Time(pub(crate) Timestamp);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        time(&text).map(Self)
    }
}

/// The `+` of an offset is easily left unescaped, and then arrives as a space.
fn time(text: &str) -> Result<Timestamp, String> {
    let mended = || text.rsplit_once(' ').and_then(|(time, offset)| format!("{time}+{offset}").parse().ok());
    text.parse::<Timestamp>().or_else(|error| mended().ok_or_else(|| error.to_string()))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(super) struct Period(pub(super) Interval);

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some((start, end)) = text.split_once('/') else {
            return time(&text).map(|time| Self(Interval::between(time, time)));
        };
        let side = |text: &str| (!matches!(text, "" | "..")).then(|| time(text)).transpose();
        Interval::new(side(start)?.unwrap_or(Timestamp::MIN), side(end)?)
            .map(Self)
            .map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Bbox(Bounds);

impl TryFrom<String> for Bbox {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        // With six numbers, the third and the sixth are heights.
        let Ok(&[west, south, east, north] | &[west, south, _, east, north, _]) = numbers.as_deref() else {
            return Err("give four numbers: west,south,east,north".to_owned());
        };
        if south > north {
            return Err(format!("its south, {south}, lies north of its north, {north}"));
        }
        let corner = |lat, lon| Point::from_lat_lon(lat, lon).map_err(|error| error.to_string());
        Ok(Self(Bounds::new(corner(south, west)?, corner(north, east)?)))
    }
}
