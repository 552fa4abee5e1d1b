//! From the names in a text to the one place that it is about.

use roundtable_ontology::Metres;

use super::circle::Circle;
use super::index::Place;
use super::mentions::{Mention, WELL_KNOWN};
use super::size::Class;

/// A place lies in another only if that is this many times wider. Otherwise they are neighbours.
const WIDER: f64 = 2.0;
/// A well-known town takes its name from places with this many times fewer people.
const OUTSHINES: u64 = 10;
/// Within the monitored area it does so only beyond this distance. Nearer, people know of both.
const NEARBY: Metres = Metres(100_000.0);

pub(super) struct Verdict {
    pub(super) circle: Circle,
    pub(super) is_here: bool,
    pub(super) is_cued: bool,
}

/// There is none for a text that speaks as much of here as of elsewhere. `own` is the post's own position.
pub(super) fn weigh(mut mentions: Vec<Mention>, own: Option<Circle>) -> Option<Verdict> {
    refine(&mut mentions);
    mentions.retain(|mention| mention.is_sure);
    let is_cued = mentions.iter().any(|mention| mention.is_cued);
    mentions.retain(|mention| mention.is_cued == is_cued);
    mentions.iter_mut().for_each(|mention| narrow(&mut mention.places, own));

    let places = mentions.iter().flat_map(|mention| &mention.places);
    let is_here = places.clone().next()?.is_here;
    let circle = Circle::around(places.clone().map(|place| place.circle))?;
    places.clone().all(|place| place.is_here == is_here).then_some(Verdict { circle, is_here, is_cued })
}

/// Where one name lies in another, as a district does in its city, the wider only says which is meant.
fn refine(mentions: &mut [Mention]) {
    let mut is_wider = vec![false; mentions.len()];
    for inner in 0..mentions.len() {
        for outer in 0..mentions.len() {
            let Ok([small, large]) = mentions.get_disjoint_mut([inner, outer]) else { continue };
            let are_meant = (small.is_sure && large.is_sure) || small.run == large.run;
            let lies_in = |place: &Place| {
                let holds = |it: &Place| {
                    it.circle.radius >= place.circle.radius * WIDER && it.circle.meets(place.circle)
                };
                large.places.iter().any(holds)
            };
            if are_meant && !is_wider[inner] && small.key != large.key && prefer(&mut small.places, lies_in) {
                (small.is_sure, is_wider[outer]) = (true, true);
                small.is_cued |= large.is_cued;
            }
        }
    }
    mentions.iter_mut().zip(is_wider).for_each(|(mention, is_wider)| mention.is_sure &= !is_wider);
}

/// Leaves those of one name's places that it may well mean. They are then all here, or all elsewhere.
fn narrow(places: &mut Vec<Place>, own: Option<Circle>) {
    prefer(places, |place| own.is_some_and(|own| own.meets(place.circle)));

    let towns: Vec<Place> =
        places.iter().copied().filter(|it| matches!(it.class, Class::Settlement(_))).collect();
    let is_seat = |region: &Place| towns.iter().any(|town| town.circle.meets(region.circle));
    prefer(places, |place| !matches!(place.class, Class::Region(_)) || !is_seat(place));

    let people = |place: &Place| place.population.unwrap_or(0);
    if let Some(largest) = places.iter().copied().max_by_key(people).filter(|it| people(it) >= WELL_KNOWN) {
        let is_near = |place: &Place| {
            largest.is_here && place.is_here && largest.circle.centre.distance(place.circle.centre) <= NEARBY
        };
        prefer(places, |place| people(place) > people(&largest) / OUTSHINES || is_near(place));
    }
    prefer(places, |place| place.is_here);
}

/// Keeps only the places that are wanted, if any is, and says whether any is.
fn prefer(places: &mut Vec<Place>, is_wanted: impl Fn(&Place) -> bool) -> bool {
    let wanted: Vec<Place> = places.iter().copied().filter(is_wanted).collect();
    let found = !wanted.is_empty();
    if found {
        *places = wanted;
    }
    found
}
