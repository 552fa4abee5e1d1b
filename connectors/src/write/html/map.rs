//! The maps: one of everything, and a close-up of each incident and situation.

use maud::{Markup, html};
use roundtable_ontology::{Area, Bounds, Metres, Point, Situation};

use super::text::{distance, length, round_step};
use super::view::{Drawing, HEIGHT, View, WIDTH};
use super::{Entry, LAYOUTS, Page};

/// The size, in the frame's units, below which an area is a dot. A close-up is shown at half the size.
const OVERVIEW_DOT: f64 = 5.0;
const CLOSE_UP_DOT: f64 = 12.0;
/// The least width at which a close-up is shown.
const CLOSE_UP_PX: f64 = 300.0;
const MARKER_RADIUS_PX: f64 = 11.0;
/// A map gets one number for so many pixels of its width. More would hide the map.
const PX_PER_MARKER: f64 = 11.0;
/// With more boxes than this, they are drawn with a finer pen.
const CROWD: usize = 50;

pub(super) fn section(page: &Page<'_>) -> Markup {
    let sensors = page.sensors.iter().map(|sensor| *sensor.area.bounds());
    let boxes = page.entries.iter().map(|entry| entry.incident.bounds);
    let Some(all) = sensors.chain(boxes).chain(without_strays(page.cells)).reduce(|a, b| a.union(&b)) else {
        return html! {};
    };
    let view = View::of(&all, 0.88);
    // Large boxes go first, so that the small ones on top of them can be clicked.
    let mut entries = page.entries.clone();
    entries.sort_by(|a, b| b.incident.bounds.area_km2().total_cmp(&a.incident.bounds.area_km2()));
    let shapes = html! {
        (background(page, &view, OVERVIEW_DOT))
        @for story in page.standing_stories() {
            a href=(story.link()) tabindex="-1" {
                title { (story.name()) }
                (situation_areas(&view, story.situation, OVERVIEW_DOT))
            }
        }
        g.crowded[entries.len() > CROWD] { @for entry in entries {
            a href=(entry.link()) tabindex="-1" { title { (entry.name()) } (incident_box(&view, entry)) }
        } }
    };
    let layouts = LAYOUTS.map(|(layout, width_px)| (layout, markers(page.entries.clone(), &view, width_px)));
    let numbers =
        html! { @for (layout, markers) in &layouts { g class=(layout) { @for m in markers { (m) } } } };
    html! {
        section #map {
            h2 { "Where" }
            .overview {
                (frame(&view, "Map of the sensors and incidents", &shapes, &numbers))
                div {
                    (legend(page))
                    @for (layout, markers) in &layouts {
                        @if markers.len() < page.entries.len() {
                            p class={ "muted " (layout) } {
                                (markers.len()) " of the " (page.entries.len())
                                " boxes have room for their number. Each has its own map below."
                            }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn close_up(page: &Page<'_>, entry: Entry<'_>) -> Markup {
    let incident = entry.incident;
    let all = incident.footprint.iter().fold(incident.bounds, |all, area| all.union(area.bounds()));
    let view = View::of(&all, 0.5);
    let footprint = view.draw(&incident.footprint, CLOSE_UP_DOT);
    let shapes = html! {
        (background(page, &view, CLOSE_UP_DOT))
        (layer("footprint", &footprint))
        (incident_box(&view, entry))
    };
    html! {
        figure {
            (frame(&view, "Map of the incident's box and footprint", &shapes, &html! {}))
            ul.legend {
                li { (box_swatch(entry.class())) "Box" }
                @if !footprint.outlines.is_empty() {
                    li { svg.footprint { path.outlines d="M5 2h12v10h-12z" {} } "Affected area" }
                }
                @if !footprint.dots.is_empty() {
                    li { svg.footprint { path.dots d="M11 7h0" {} } "Affected spot" }
                }
            }
        }
    }
}

pub(super) fn situation_close_up(page: &Page<'_>, situation: &Situation) -> Markup {
    let members = || situation.incidents.iter().filter_map(|id| page.entry(id).copied());
    let boxes =
        members().map(|entry| &entry.incident.bounds).chain(situation.projected.iter().map(Area::bounds));
    let view = View::of(&boxes.fold(*situation.area.bounds(), |all, bounds| all.union(bounds)), 0.7);
    let shapes = html! {
        (layer("cells", &view.draw(page.cells, CLOSE_UP_DOT)))
        (situation_areas(&view, situation, CLOSE_UP_DOT))
        @for entry in members() { (incident_box(&view, entry)) }
    };
    let numbers = html! { @for marker in markers(members().collect(), &view, CLOSE_UP_PX) { (marker) } };
    html! {
        figure {
            (frame(&view, "Map of the situation and its incidents", &shapes, &numbers))
            ul.legend { li { (box_swatch("stands")) "Incident" } (situation_keys(&[situation])) }
        }
    }
}

fn situation_areas(view: &View, situation: &Situation, dot: f64) -> Markup {
    html! {
        (layer("situation", &view.draw([&situation.area], dot)))
        @if let Some(projected) = &situation.projected { (layer("projected", &view.draw([projected], dot))) }
    }
}

/// What a legend has to say about these situations.
fn situation_keys(situations: &[&Situation]) -> Markup {
    html! {
        @if !situations.is_empty() { li { svg.situation { path.outlines d="M2 2h18v10h-18z" {} } "Situation" } }
        @if situations.iter().any(|situation| situation.projected.is_some()) {
            li { svg.projected { path.outlines d="M2 2h18v10h-18z" {} } "Projected extent" }
        }
    }
}

/// The cells' boxes, but for those far from all the rest: one bad position must not shrink the city to a dot.
fn without_strays(cells: &[Area]) -> Vec<Bounds> {
    let quantile = |mut values: Vec<f64>, share: f64| {
        values.sort_by(f64::total_cmp);
        values.get((values.len() as f64 * share) as usize).copied().unwrap_or(0.0)
    };
    let places: Vec<[f64; 3]> = cells.iter().map(|cell| cell.centre().cartesian()).collect();
    let [x, y, z] = [0, 1, 2].map(|axis| quantile(places.iter().map(|place| place[axis]).collect(), 0.5));
    let distances: Vec<f64> = places.iter().map(|[a, b, c]| (a - x).hypot(b - y).hypot(c - z)).collect();
    let reach = 3.0 * quantile(distances.clone(), 0.95);
    let near = cells.iter().zip(distances).filter(|&(_, distance)| distance <= reach);
    near.map(|(cell, _)| *cell.bounds()).collect()
}

/// `shapes` are in the frame's units and scale with it; `overlay` keeps its size.
fn frame(view: &View, description: &str, shapes: &Markup, overlay: &Markup) -> Markup {
    let bar = Metres(round_step(view.width().0 / 10.0));
    html! {
        svg.map role="group" aria-label=(description) {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } { (shapes) }
            svg x="14" y="100%" {
                line.scale x2=(length(bar.0 / view.width().0)) y1="-12" y2="-12" {}
                text y="-19" { (distance(bar)) }
            }
            svg x="100%" {
                path.north d="M-19 26l5 15l-5-4l-5 4z" {}
                text x="-19" y="21" text-anchor="middle" { "N" }
            }
            (overlay)
        }
    }
}

fn background(page: &Page<'_>, view: &View, dot: f64) -> Markup {
    html! {
        (layer("cells", &view.draw(page.cells, dot)))
        (layer("sensors", &view.draw(page.sensors.iter().map(|sensor| &sensor.area), dot)))
    }
}

fn layer(class: &str, Drawing { outlines, dots }: &Drawing) -> Markup {
    html! {
        g class=(class) {
            @if !outlines.is_empty() { path.outlines d=(outlines) {} }
            @if !dots.is_empty() { path.dots d=(dots) {} }
        }
    }
}

fn incident_box(view: &View, entry: Entry<'_>) -> Markup {
    let extent = view.extent(&entry.incident.bounds);
    let outline = if (extent.right - extent.left).max(extent.bottom - extent.top) < 8.0 {
        // Too small to see at its true size.
        let [x, y] = extent.middle();
        format!("M{:.0} {:.0}h8v8h-8z", x - 4.0, y - 4.0)
    } else {
        view.outline(&entry.incident.bounds)
    };
    html! { path class={ "box " (entry.class()) } d=(outline) {} }
}

/// The incidents' numbers, each at a free spot on the edge of its box. Where room is short, those that stand
/// and are surest get it.
fn markers(mut entries: Vec<Entry<'_>>, view: &View, width_px: f64) -> Vec<Markup> {
    entries.sort_by(|a, b| {
        b.stands().cmp(&a.stands()).then(b.incident.confidence.total_cmp(&a.incident.confidence))
    });
    let radius = MARKER_RADIUS_PX * WIDTH / width_px;
    let mut taken: Vec<[f64; 2]> = Vec::new();
    let place = |entry: Entry<'_>| {
        let is_free = |mooring: &Mooring| {
            let [x, y] = mooring.centre(radius);
            let inside = (radius..WIDTH - radius).contains(&x) && (radius..HEIGHT - radius).contains(&y);
            inside && taken.iter().all(|[other_x, other_y]| (x - other_x).hypot(y - other_y) >= 2.0 * radius)
        };
        let mooring = Mooring::around(view, &entry.incident.bounds).find(is_free)?;
        taken.push(mooring.centre(radius));
        Some(marker(entry, &mooring))
    };
    entries.into_iter().filter_map(place).take((width_px / PX_PER_MARKER) as usize).collect()
}

/// A point on a box's edge to which a marker can be tied.
struct Mooring {
    at: [f64; 2],
    /// The way from there to the marker's centre, in marker radii.
    outward: [f64; 2],
}

impl Mooring {
    /// The corners, then the middles of the sides, then the points between: a stadium has many incidents.
    fn around(view: &View, bounds: &Bounds) -> impl Iterator<Item = Self> {
        // Each spot is so far east and north within the box, from 0 to 1.
        let corners = [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
        let sides = [0.5, 0.25, 0.75].map(|along| [[along, 1.0], [along, 0.0], [1.0, along], [0.0, along]]);
        corners.into_iter().chain(sides.into_iter().flatten()).map(|[east, north]: [f64; 2]| {
            let lat = bounds.south() + (bounds.north() - bounds.south()) * north;
            let lon = bounds.west() + (bounds.east() - bounds.west()) * east;
            let outward = [2.0 * east - 1.0, 1.0 - 2.0 * north].map(f64::trunc);
            Self { at: view.project(Point::wrapping(lat, lon)), outward }
        })
    }

    fn centre(&self, radius: f64) -> [f64; 2] {
        let Self { at: [x, y], outward: [dx, dy] } = self;
        [x + dx * radius, y + dy * radius]
    }
}

fn marker(entry: Entry<'_>, &Mooring { at: [x, y], outward }: &Mooring) -> Markup {
    let [dx, dy] = outward.map(|radii| (radii * MARKER_RADIUS_PX).round());
    html! {
        svg x=(length(x / WIDTH)) y=(length(y / HEIGHT)) {
            a class={ "marker " (entry.class()) } href=(entry.link()) tabindex="-1" {
                title { (entry.name()) }
                line x2=(dx) y2=(dy) {}
                circle cx=(dx) cy=(dy) r=(MARKER_RADIUS_PX) {}
                text.long[entry.number >= 100] x=(dx) y=(dy) { (entry.number) }
            }
        }
    }
}

fn legend(page: &Page<'_>) -> Markup {
    let is_point = |area: &Area| area.area_km2() == 0.0;
    let sensors = || page.sensors.iter().map(|sensor| &sensor.area);
    html! {
        ul.legend {
            @if page.entries.iter().any(|entry| entry.stands()) { li { (box_swatch("stands")) "Incident" } }
            @if page.entries.iter().any(|entry| !entry.stands()) {
                li { (box_swatch("lapsed")) "Merged or withdrawn" }
            }
            (situation_keys(&page.standing_stories().map(|story| story.situation).collect::<Vec<_>>()))
            @if sensors().any(is_point) { li { svg.sensors { path.dots d="M11 7h0" {} } "Sensor" } }
            @if !sensors().all(is_point) {
                li { svg.sensors { path.outlines d="M5 2h12v10h-12z" {} } "A sensor's area" }
            }
            @if !page.cells.is_empty() {
                li { svg.cells { path.outlines d="M5 2h12v10h-12z" {} } "Other places watched" }
            }
        }
    }
}

fn box_swatch(class: &str) -> Markup {
    html! { svg { path class={ "box " (class) } d="M1 1h20v12h-20z" {} } }
}
