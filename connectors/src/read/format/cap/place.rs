//! Where a hazard is: its polygons and circles, or else the boundaries of its geocodes.

use std::collections::BTreeSet;

use roundtable_ontology::{AlertCode, Area, Hazard, Metres, Point};

use super::notes::Notes;
use super::{Context, values};
use crate::read::error::Fault;
use crate::read::format::xml::Element;

/// Corners and geocodes. A whole coastline drawn from its districts has some ten thousand.
const MAX_CORNERS: usize = 1_000_000;
/// From so many corners of boundaries on, the box around each further one stands in for it.
const FINE_CORNERS: usize = 200_000;
/// Germany's weather service writes a polygon's holes as geocodes of this name.
const HOLE: &str = "EXCLUDE_POLYGON";

/// Reads places, and keeps count of their size.
#[derive(Default)]
pub(super) struct Places {
    corners: usize,
    borrowed_corners: usize,
}

impl Places {
    /// Adds `area` blocks to a hazard. An entry of an index is such a block too.
    pub(super) fn add(
        &mut self,
        areas: &[&Element],
        hazard: &mut Hazard,
        Context { boundaries, notes, .. }: &mut Context,
    ) -> Result<(), Fault> {
        let (mut is_drawn, mut unresolved) = (false, Vec::new());
        for area in areas {
            let (shapes, codes) = (self.shapes(area, notes)?, self.geocodes(area)?);
            is_drawn |= !shapes.is_empty();
            if shapes.is_empty() {
                let (known, mut unknown): (Vec<_>, Vec<_>) =
                    codes.iter().cloned().partition(|code| !boundaries.of(code).is_empty());
                for boundary in known.iter().flat_map(|code| boundaries.of(code)) {
                    hazard.areas.push(self.borrow(boundary)?);
                }
                // An area is often given in two schemes, of which one is enough.
                let schemes: BTreeSet<_> = known.iter().map(|code| &code.scheme).collect();
                unknown.retain(|code| schemes.is_empty() || schemes.contains(&code.scheme));
                unresolved.append(&mut unknown);
            }
            hazard.areas.extend(shapes);
            hazard.geocodes.extend(codes);
        }
        // Some issuers draw the whole, and then list its districts.
        if !is_drawn || !boundaries.is_empty() {
            unresolved.iter().for_each(|code| notes.count_unresolved(code));
        }
        Ok(())
    }

    fn shapes(&mut self, area: &Element, notes: &mut Notes) -> Result<Vec<Area>, Fault> {
        let texts = |name| area.all(name).map(Element::text).filter(|text| !text.is_empty());
        let holes = area.all("geocode").flat_map(values::pairs).filter(|&(name, _)| name == HOLE);
        let mut holes: Vec<_> = holes.map(|(_, text)| text).collect();
        let mut shapes = Vec::new();
        for outline in texts("polygon") {
            let mut rings = Vec::from_iter(self.ring(outline, notes)?);
            if !rings.is_empty() {
                // An area with holes has one polygon.
                for hole in holes.drain(..) {
                    rings.extend(self.ring(hole, notes)?);
                }
                shapes.extend(Area::polygons(vec![rings]).ok());
            }
        }
        for text in texts("circle") {
            self.count(1)?;
            let circle = circle(text);
            notes.bad_shapes += u64::from(circle.is_none());
            shapes.extend(circle);
        }
        Ok(shapes)
    }

    /// A closed ring, unless it encloses nothing or leaves the Earth.
    fn ring(&mut self, text: &str, notes: &mut Notes) -> Result<Option<Vec<Point>>, Fault> {
        let (mut ring, mut is_on_earth) = (Vec::new(), true);
        for word in tight(text).split_whitespace() {
            self.count(1)?;
            match degrees(word).map(point) {
                Some(Some(corner)) => ring.push(corner),
                Some(None) => is_on_earth = false,
                None => notes.bad_corners += 1,
            }
        }
        ring.extend(ring.first().copied());
        ring.dedup();
        let is_sound = is_on_earth && ring.len() > 3;
        notes.bad_shapes += u64::from(!is_sound);
        Ok(is_sound.then_some(ring))
    }

    /// Each once. The American index lists many values in one element.
    fn geocodes(&mut self, area: &Element) -> Result<Vec<AlertCode>, Fault> {
        let (mut codes, mut seen) = (Vec::new(), BTreeSet::new());
        for (scheme, list) in area.all("geocode").flat_map(values::pairs).filter(|&(name, _)| name != HOLE) {
            // The codes share one copy of their scheme's name.
            let scheme = values::short(scheme);
            for value in list.split(|char: char| area.name != "area" && char.is_whitespace()) {
                self.count(1)?;
                let code = AlertCode { scheme: scheme.clone(), value: values::short(value) };
                if !value.is_empty() && seen.insert(code.clone()) {
                    codes.push(code);
                }
            }
        }
        Ok(codes)
    }

    fn borrow(&mut self, boundary: &Area) -> Result<Area, Fault> {
        self.count(1)?;
        self.borrowed_corners = self.borrowed_corners.saturating_add(boundary.vertices());
        Ok(if self.borrowed_corners > FINE_CORNERS { (*boundary.bounds()).into() } else { boundary.clone() })
    }

    fn count(&mut self, corners: usize) -> Result<(), Fault> {
        self.corners += corners;
        match self.corners {
            ..=MAX_CORNERS => Ok(()),
            _ => Err(Fault::Bad(format!("its areas have more than {MAX_CORNERS} vertices and geocodes"))),
        }
    }
}

/// `latitude,longitude kilometres`.
fn circle(text: &str) -> Option<Area> {
    let text = tight(text);
    let mut words = text.split_whitespace();
    let centre = point(degrees(words.next()?)?)?;
    Area::circle(centre, Metres(words.next().map_or(Some(0.0), number)? * 1e3)).ok()
}

/// Without spaces inside pairs, as in `50.9, 6.9 51.0, 7.0`. Those in `50.9,6.9, 51.0,7.0` stand between pairs.
fn tight(text: &str) -> String {
    let first = text.split_whitespace().next().unwrap_or_default();
    if degrees(first).is_some() { text.to_owned() } else { text.replace(", ", ",") }
}

/// A height after the pair is dropped.
fn degrees(word: &str) -> Option<(f64, f64)> {
    let mut numbers = word.split(',').map(number);
    numbers.next()?.zip(numbers.next()?)
}

/// GDACS leaves brackets of another notation among its numbers.
fn number(text: &str) -> Option<f64> {
    text.trim_matches(['(', ')']).parse().ok().filter(|number: &f64| number.is_finite())
}

/// In the Pacific, longitudes run on past the antimeridian.
fn point((lat, lon): (f64, f64)) -> Option<Point> {
    (lat.abs() <= 90.0 && lon.abs() <= 360.0).then(|| Point::wrapping(lat, lon))
}
