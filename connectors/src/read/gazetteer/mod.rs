//! Places a post by the names in its text.
//!
//! | Step | Does |
//! |---|---|
//! | [`entries`] | Reads GeoNames, tables and GeoJSON, and gives each place a [`size`] |
//! | [`index`] | Keeps all places in the monitored area, and the best known of the others |
//! | [`mentions`] | Finds names among a text's [`words`], and notes how sure each is to be one |
//! | [`verdict`] | Weighs them: here, elsewhere, or no telling |
//!
//! A post that is wrongly left unplaced costs one witness, while a story that is wrongly placed makes a false alarm.
//! So every doubt ends in a wider circle, or in none.

mod circle;
mod cluster;
mod entries;
mod features;
mod index;
mod mentions;
mod size;
mod verdict;
mod words;

use std::fmt;
use std::path::PathBuf;

use roundtable_ontology::{Bounds, Hearsay, Post};

use self::circle::Circle;
use self::index::Index;
use self::verdict::Verdict;
pub use self::words::PlaceWords;
use self::words::Vocabulary;
use super::{FileSummary, ReadError, Reader, paths};

/// A post's own place gives way to one in its text that is this many times smaller across.
const FAR_VAGUER: f64 = 3.0;

/// The names of places, in the monitored area and beyond it.
pub struct Gazetteer {
    index: Index,
    vocabulary: Vocabulary,
    area: Bounds,
    files: Vec<FileSummary>,
}

impl Gazetteer {
    /// Reads GeoNames dumps, tables and GeoJSON at or below `paths`. With no `area`, the monitored area is where
    /// most of the places are.
    pub fn load(paths: &[PathBuf], area: Option<Bounds>, words: &[PlaceWords]) -> Result<Self, ReadError> {
        let (paths, vocabulary) = (paths::files(paths)?, Vocabulary::new(words));
        let area = area.map_or_else(|| cluster::main_area(&paths), Ok)?;
        let (index, files) = Index::build(&paths, &area, &vocabulary)?;
        Ok(Self { index, vocabulary, area, files })
    }

    /// The monitored area.
    pub fn area(&self) -> Bounds {
        self.area
    }

    /// How many of its places are in that area.
    pub fn places_here(&self) -> usize {
        self.index.places_here()
    }

    /// How each file was read.
    pub fn files(&self) -> &[FileSummary] {
        &self.files
    }

    /// Gives the post the place that its text names, unless it has one that is about as good. A post about a place
    /// outside the monitored area becomes hearsay.
    pub fn place(&self, post: &mut Post) {
        let own = Circle::of(post);
        let mentions = mentions::find(&post.text, &self.index, &self.vocabulary);
        let Some(Verdict { circle, is_here, is_cued }) = verdict::weigh(mentions, own) else { return };
        let agrees = own.is_none_or(|own| own.meets(circle));
        let moves = agrees && own.is_none_or(|own| own.radius > circle.radius * FAR_VAGUER);
        if moves {
            (post.point, post.radius) = (Some(circle.centre), circle.radius);
        }
        if !is_here && (moves || (is_cued && !agrees)) {
            post.hearsay.get_or_insert(Hearsay::Elsewhere);
        }
    }
}

impl fmt::Debug for Gazetteer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gazetteer").field("area", &self.area).finish_non_exhaustive()
    }
}

/// The post with its place as the reader's gazetteer and area make it.
pub(super) fn locate(mut post: Post, reader: &Reader) -> Post {
    if let Some(gazetteer) = &reader.gazetteer {
        gazetteer.place(&mut post);
    }
    if Circle::of(&post).zip(reader.area).is_some_and(|(own, area)| !own.bounds().intersects(&area)) {
        post.hearsay.get_or_insert(Hearsay::Elsewhere);
    }
    post
}
