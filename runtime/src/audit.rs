//! The audit of the search, as a replay's summary gives it.

use std::collections::BTreeMap;

use roundtable::search::{Audit, Losses, Sample};
use roundtable_connectors::write::{SearchSummary, Shortfall};

pub(crate) fn summarise(audit: &Audit) -> BTreeMap<String, SearchSummary> {
    [("all", &audit.all), ("announced", &audit.announced), ("at_announcement", &audit.at_announcement)]
        .map(|(name, sample @ &Sample { tables, too_large, .. })| {
            let [greedy, shipped] = [&sample.greedy, &sample.shipped].map(|losses| shortfall(losses, sample));
            (name.to_owned(), SearchSummary { tables, too_large, greedy, shipped })
        })
        .into()
}

fn shortfall(losses: &Losses, sample: &Sample) -> Shortfall {
    let solved = (sample.tables - sample.too_large).max(1) as f64;
    Shortfall {
        within_1_percent: losses.near as f64 / sample.tables.max(1) as f64,
        mean_loss: losses.total / solved,
        worst_loss: losses.worst,
        mean_points: losses.total_points / solved,
        worst_points: losses.worst_points,
    }
}
