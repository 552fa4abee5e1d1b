//! The pages in which lists come.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use crate::table::{Call, GEOJSON, JSON};

const DEFAULT_LIMIT: usize = 100;
/// All that is active in a large city on a bad day fits on one page.
const MAX_LIMIT: u64 = 5_000;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(crate) struct Limit(NonZeroU64);

impl Limit {
    /// A limit that is too high is lowered and not refused, as OGC API Features asks.
    pub(crate) fn or_default(limit: Option<Self>) -> usize {
        limit.map_or(DEFAULT_LIMIT, |Self(limit)| limit.get().min(MAX_LIMIT) as usize)
    }
}

/// A link to this page, or to the next.
#[derive(Serialize, JsonSchema)]
struct Link {
    /// `self` or `next`.
    rel: &'static str,
    href: String,
    r#type: &'static str,
}

/// `next` is the value of `after` on the next page.
fn links(call: &Call, next: Option<u64>, media_type: &'static str) -> Vec<Link> {
    let (page, query) = (format!("{}{}", call.base_url(), call.request.path()), call.request.query_string());
    let link = |rel, query: &str| {
        let href = if query.is_empty() { page.clone() } else { format!("{page}?{query}") };
        Link { rel, href, r#type: media_type }
    };
    let next = next.map(|after| {
        let others = form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name != "after");
        let mut query = form_urlencoded::Serializer::new(String::new());
        link("next", &query.extend_pairs(others).append_pair("after", &after.to_string()).finish())
    });
    std::iter::once(link("self", query)).chain(next).collect()
}

/// The `type` of a GeoJSON feature collection.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(crate) enum CollectionTag {
    FeatureCollection,
}

/// A page of GeoJSON features.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{F}Page")]
pub(crate) struct Features<F> {
    r#type: CollectionTag,
    /// Whether the deployment is in an exercise, or its data is simulated.
    exercise: bool,
    /// The number of the newest event when the list was made. `/stream?after=` goes on from there.
    stream: u64,
    #[serde(rename = "numberReturned")]
    number_returned: usize,
    links: Vec<Link>,
    features: Vec<F>,
}

impl<F> Features<F> {
    pub(crate) fn new(call: &Call, features: Vec<F>, next: Option<u64>, stream: u64) -> Self {
        Self {
            r#type: CollectionTag::FeatureCollection,
            exercise: call.deployment.is_exercise(),
            stream,
            number_returned: features.len(),
            links: links(call, next, GEOJSON),
            features,
        }
    }
}

/// A page of a list.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub(crate) struct Items<T> {
    /// Whether the deployment is in an exercise, or its data is simulated.
    exercise: bool,
    /// The number of the newest event when the list was made. `/stream?after=` goes on from there.
    stream: u64,
    links: Vec<Link>,
    items: Vec<T>,
}

impl<T> Items<T> {
    pub(crate) fn new(call: &Call, items: Vec<T>, next: Option<u64>, stream: u64) -> Self {
        Self { exercise: call.deployment.is_exercise(), stream, links: links(call, next, JSON), items }
    }
}

/// A list that is short enough to come whole.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub(crate) struct All<T> {
    pub(crate) items: Vec<T>,
}
