//! Areas, and the RCC-8 relations between them.

use roundtable_ontology::{self as ontology, AreaRelation as Rcc, Bounds, Metres, Point};

use super::Type::{Area, Bool, Distance, Real, Text};
use super::call::{Call, Definition, Form, define};
use super::{Value, chance_less};

const RELATION: &[Form] = &[(&[Area, Area], Bool)];

pub(super) static ALL: &[Definition] = &[
    define("disconnected_from", RELATION, |call| lies(call, Rcc::Disconnected)),
    define("touches", RELATION, |call| lies(call, Rcc::Touches)),
    define("overlaps", RELATION, |call| lies(call, Rcc::Overlaps)),
    define("equals", RELATION, |call| lies(call, Rcc::Equals)),
    define("tangential_part_of", RELATION, |call| lies(call, Rcc::TangentialPart)),
    define("interior_part_of", RELATION, |call| lies(call, Rcc::InteriorPart)),
    define("has_tangential_part", RELATION, |call| lies(call, Rcc::HasTangentialPart)),
    define("has_interior_part", RELATION, |call| lies(call, Rcc::HasInteriorPart)),
    define("inside", RELATION, |call| Some(relation(call)?.is_inside().into())),
    define("contains", RELATION, |call| Some(relation(call)?.converse().is_inside().into())),
    define("intersects", RELATION, |call| Some((relation(call)? != Rcc::Disconnected).into())),
    define("near", &[(&[Area, Area, Distance], Bool)], near),
    define("distance", &[(&[Area, Area], Distance)], |call| call.give(gap(call)?)),
    define("size", &[(&[Area], Real)], |call| call.give(call.area(0)?.area_km2())),
    define("point", &[(&[Real, Real], Area)], |call| Some(ontology::Area::point(position(call, 0)?).into())),
    define("circle", &[(&[Real, Real, Distance], Area)], circle),
    define("box", &[(&[Real, Real, Real, Real], Area)], |call| {
        Some(boxed(Bounds::new(position(call, 0)?, position(call, 2)?)))
    }),
    define("centre", &[(&[Area], Area)], |call| Some(ontology::Area::point(call.area(0)?.centre()).into())),
    define("buffer", &[(&[Area, Distance], Area)], buffer),
    define("project", &[(&[Area, Area, Real], Area)], project),
    define("zone", &[(&[Area], Text)], |call| Some(call.atlas.zone_of(call.value(0)?))),
    define("zone_area", &[(&[Text], Area)], zone_area),
];

fn relation(call: &Call) -> Option<Rcc> {
    Some(call.area(0)?.relation(call.area(1)?))
}

fn lies(call: &Call, so: Rcc) -> Option<Value> {
    Some((relation(call)? == so).into())
}

fn gap(call: &Call) -> Option<f64> {
    Some(call.area(0)?.distance(call.area(1)?).0)
}

fn near(call: &Call) -> Option<Value> {
    let limit = call.magnitude(2)?;
    // Most pairs are far apart, which their boxes show at a fraction of the cost.
    if limit.sd == 0.0
        && !call.area(0)?.bounds().padded(Metres(limit.value + 1.0)).intersects(call.area(1)?.bounds())
    {
        return Some(false.into());
    }
    Some(Value::Bool(1.0 - chance_less(limit, gap(call)?.into())))
}

/// A latitude and the longitude that follows it.
fn position(call: &Call, first: usize) -> Option<Point> {
    Point::from_lat_lon(call.mean(first)?, call.mean(first + 1)?).ok()
}

fn circle(call: &Call) -> Option<Value> {
    ontology::Area::circle(position(call, 0)?, Metres(call.mean(2)?)).ok().map(Value::Area)
}

/// A box with no extent is a point.
fn boxed(bounds: Bounds) -> Value {
    let centre = bounds.centre();
    Value::Area(if bounds == centre.into() { ontology::Area::point(centre) } else { bounds.into() })
}

fn buffer(call: &Call) -> Option<Value> {
    call.area(0)?.buffer(Metres(call.mean(1)?)).ok().map(Value::Area)
}

fn project(call: &Call) -> Option<Value> {
    Some(boxed(call.area(1)?.bounds().projected(call.area(0)?.bounds(), call.mean(2)?)))
}

fn zone_area(call: &Call) -> Option<Value> {
    let Value::Text(name) = call.value(0)? else { return None };
    call.atlas.zones.iter().find(|zone| zone.name == *name).map(|zone| zone.area.clone().into())
}
