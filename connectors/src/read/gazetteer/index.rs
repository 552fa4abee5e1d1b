//! Places by their names. All of the monitored area's are kept, and a bounded number of the others.

use std::collections::HashMap;
use std::path::PathBuf;

use roundtable_ontology::{Bounds, Name};

use super::circle::Circle;
use super::entries::{self, Entry};
use super::size::Class;
use super::words::Vocabulary;
use crate::read::error::Fault;
use crate::read::{FileSummary, ReadError};

/// Names of places in the area: several times those of a large country, and some 300 MB.
const MAX_NAMES_HERE: usize = 1_500_000;
/// Places outside it: about as many as the world has towns of 5,000 people. The larger and nearer are preferred.
const MAX_ELSEWHERE: usize = 50_000;
/// A smaller place outside the area makes no news, while its name may be any word.
const MIN_PEOPLE_ELSEWHERE: u64 = 1000;
/// Of such a place's other names, this much is kept. It is more than any capital has in Latin letters.
const MAX_ALTERNATES_BYTES: usize = 2000;
/// Places of one name beyond this many are joined into one, as the pieces of a long street may be.
const MAX_NAMESAKES: usize = 64;
/// A longer name is a description, and a shorter one is mostly some other word.
pub(super) const MAX_NAME_WORDS: usize = 8;
pub(super) const NAME_BYTES: std::ops::RangeInclusive<usize> = 3..=100;

#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) circle: Circle,
    pub(super) class: Class,
    pub(super) population: Option<u64>,
    /// Whether it is in the monitored area, or that is in it.
    pub(super) is_here: bool,
    /// Whether it was found under one of its other names.
    pub(super) is_alternate: bool,
}

/// The places of one name.
#[derive(Default)]
pub(super) struct Namesakes {
    pub(super) places: Vec<Place>,
    /// The most words in which any of them spells it.
    pub(super) words: usize,
}

#[derive(Default)]
pub(super) struct Index {
    names: HashMap<Name, Namesakes>,
    names_added: usize,
    places_here: usize,
}

/// A place outside the area that may yet be kept.
struct Distant {
    rank: f64,
    place: Place,
    name: String,
    alternates: String,
}

impl Index {
    pub(super) fn build(
        paths: &[PathBuf],
        area: &Bounds,
        vocabulary: &Vocabulary,
    ) -> Result<(Self, Vec<FileSummary>), ReadError> {
        let (mut index, mut distant) = (Self::default(), Vec::new());
        let mut take = |Entry { name, alternates, circle, class, population }: Entry| {
            let distance = circle.centre.distance(area.centre());
            let is_here = area.contains(&circle.centre.into()) || distance <= circle.radius;
            let place = Place { circle, class, population, is_here, is_alternate: false };
            if is_here {
                return index.add_here(place, name, alternates, vocabulary);
            }
            let makes_news = population.is_none_or(|people| people >= MIN_PEOPLE_ELSEWHERE);
            if (makes_news || matches!(class, Class::Region(_))) && name.len() <= *NAME_BYTES.end() {
                let rank = population.map_or(f64::INFINITY, |people| people as f64 / distance.0.sqrt());
                distant.push(Distant {
                    rank,
                    place,
                    name: name.to_owned(),
                    alternates: in_latin(alternates),
                });
            }
            if distant.len() >= 2 * MAX_ELSEWHERE {
                keep_best(&mut distant);
            }
            Ok(())
        };
        let files = paths.iter().map(|path| entries::read(path, &mut take)).collect::<Result<_, _>>()?;

        keep_best(&mut distant);
        let full = index.names_added + MAX_NAMES_HERE;
        for Distant { place, name, alternates, .. } in distant {
            let alternates = if index.names_added < full { &alternates } else { "" };
            index.add(place, &name, alternates, vocabulary);
        }
        Ok((index, files))
    }

    pub(super) fn get(&self, key: &str) -> Option<&Namesakes> {
        self.names.get(key)
    }

    pub(super) fn places_here(&self) -> usize {
        self.places_here
    }

    fn add_here(
        &mut self,
        place: Place,
        name: &str,
        others: &str,
        vocabulary: &Vocabulary,
    ) -> Result<(), Fault> {
        self.add(place, name, others, vocabulary);
        self.places_here += 1;
        if self.names_added > MAX_NAMES_HERE {
            let remedy = "say which part of the gazetteer is monitored, with `area` or --area";
            return Err(Fault::Fatal(format!(
                "the monitored area has over {MAX_NAMES_HERE} names; {remedy}"
            )));
        }
        Ok(())
    }

    fn add(&mut self, place: Place, name: &str, alternates: &str, vocabulary: &Vocabulary) {
        // GeoNames lists airports' codes among the names of their towns.
        let is_code = |name: &str| name.len() <= 4 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        let alternates = split(alternates).filter(|name| !is_code(name)).map(|name| (name, true));
        for (name, is_alternate) in [(name, false)].into_iter().chain(alternates) {
            let (key, words) = vocabulary.key(name);
            if !NAME_BYTES.contains(&key.len())
                || words > MAX_NAME_WORDS
                || !key.contains(char::is_alphabetic)
            {
                continue;
            }
            let namesakes = self.names.entry(key.into()).or_default();
            namesakes.words = namesakes.words.max(words);
            if namesakes.places.last().is_none_or(|last| last.circle != place.circle) {
                namesakes.add(Place { is_alternate, ..place });
                self.names_added += 1;
            }
        }
    }
}

impl Namesakes {
    /// Places here come first, and the others in order of their rank.
    fn add(&mut self, place: Place) {
        if place.is_here && self.places.len() >= MAX_NAMESAKES {
            let circle = Circle::around(self.places.iter().map(|it| it.circle)).unwrap_or(place.circle);
            self.places = vec![Place { circle, ..place }];
        }
        if self.places.len() < 2 * MAX_NAMESAKES {
            self.places.reserve_exact(1);
            self.places.push(place);
        }
    }
}

fn keep_best(distant: &mut Vec<Distant>) {
    distant.sort_by(|a, b| b.rank.total_cmp(&a.rank));
    distant.truncate(MAX_ELSEWHERE);
}

fn split(alternates: &str) -> impl Iterator<Item = &str> {
    alternates.split([',', ';', '|']).map(str::trim)
}

/// The cues are of languages that are written in Latin letters, and without one no other name counts.
fn in_latin(alternates: &str) -> String {
    let mut kept = String::new();
    for name in split(alternates).filter(|name| name.chars().all(|letter| letter < '\u{250}')) {
        if kept.len() + name.len() < MAX_ALTERNATES_BYTES {
            kept.extend([name, "|"]);
        }
    }
    kept
}
