//! What the tests of the social networks look at.

use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::Observation;

use super::Rig;

pub(crate) fn posts() -> Reader {
    Reader::new(Kind::Posts)
}

impl Rig {
    /// Those of the posts, in the order of their coming.
    pub(crate) fn texts(&self) -> Vec<String> {
        let text = |record| if let Observation::Post(post) = record { Some(post.text) } else { None };
        self.records().into_iter().filter_map(text).collect()
    }

    /// The ids of the posts and authors that have been deleted.
    pub(crate) fn deleted(&self) -> Vec<String> {
        let id = |record| if let Observation::Deletion(it) = record { Some(it.id.to_string()) } else { None };
        self.records().into_iter().filter_map(id).collect()
    }
}

/// The texts of the posts with these numbers.
pub(crate) fn numbered(numbers: impl IntoIterator<Item = u64>) -> Vec<String> {
    numbers.into_iter().map(|number| format!("post {number}")).collect()
}
