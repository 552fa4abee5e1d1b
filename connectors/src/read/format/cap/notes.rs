//! What there is to say about a file of alerts, beyond its records.

use std::collections::BTreeSet;

use roundtable_ontology::AlertCode;

use crate::read::error::quote;

/// Enough to see which list of districts is missing.
const NAMED_CODES: usize = 20;

#[derive(Default)]
pub(super) struct Notes {
    pub(super) entries: u64,
    /// Entries that neither hold nor sum up an alert.
    pub(super) bare_entries: u64,
    pub(super) foreign_members: u64,
    pub(super) bad_shapes: u64,
    pub(super) bad_corners: u64,
    pub(super) bad_times: u64,
    unresolved: u64,
    named: BTreeSet<AlertCode>,
}

impl Notes {
    pub(super) fn count_unresolved(&mut self, code: &AlertCode) {
        self.unresolved += 1;
        if self.named.len() < NAMED_CODES {
            self.named.insert(code.clone());
        }
    }

    pub(super) fn sentences(&self) -> Vec<String> {
        let named: Vec<_> = self.named.iter().map(|code| quote(&code.to_string())).collect();
        let remedy = format!(
            ", such as {}; give their polygons with --boundaries, or with `boundaries` in the deployment file",
            named.join(", ")
        );
        let counts = [
            ("entries in the index", self.entries, ""),
            ("entries that only link to their alert", self.bare_entries, "; a `poll` feed fetches those"),
            ("files in the archive that are not CAP", self.foreign_members, ""),
            (
                "polygons and circles left out",
                self.bad_shapes,
                "; CAP writes `latitude,longitude` in degrees",
            ),
            ("corners of polygons left out for being no numbers", self.bad_corners, ""),
            ("times left out for being unreadable", self.bad_times, ""),
            ("geocodes with no boundary", self.unresolved, &remedy),
        ];
        let told = counts.into_iter().filter(|&(_, count, _)| count > 0);
        told.map(|(what, count, more)| format!("{what}: {count}{more}")).collect()
    }
}
