//! One source, spread over several agents by region.
//!
//! Each agent is given the records of its region and of a margin around it, so that its sites have their neighbours.
//! It speaks only of its own sites. Whatever it takes from the whole network, such as the level of all towers just
//! now, it works out from its own sites' share of that and the shares of the others.

use std::fmt::Debug;

use roundtable_ontology::{Area, Point, Timestamp};

/// A point in an agent's work. The agents of one source come to them in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The deadline that is being worked out.
    pub time: Timestamp,
    /// Tells apart what is pooled for one deadline.
    pub step: i64,
}

/// An agent's region, and its way to the agents of the other regions.
pub trait Territory: Debug + Send {
    /// Whether the site with this name and area is the agent's own.
    fn owns(&self, site: &str, area: &Area) -> bool;

    /// Whether a place is in the agent's region.
    fn holds(&self, place: Point) -> bool;

    /// Gives the others the agent's share in a figure, and returns theirs. It waits until each has given one, or has
    /// gone past that moment.
    fn pool(&mut self, moment: Moment, share: Vec<u8>) -> Vec<Vec<u8>>;

    /// Tells the others not to wait for any more of its shares up to this time.
    fn pass(&mut self, time: Timestamp);
}
