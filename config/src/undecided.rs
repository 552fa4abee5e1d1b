//! The `[[undecided]]` entries of a deployment.

use roundtable_engine::{ExitPolicy, ExitRule};
use roundtable_ontology::{LabelId, LabelTree};
use toml::Spanned;

use crate::document::Document;
use crate::fault::Fault;
use crate::plan::Given;

/// Checks all but their labels, and returns each with the place of that.
pub(crate) fn read(
    entries: Vec<Spanned<ExitRule>>,
    document: &Document,
    faults: &mut Vec<Fault>,
) -> Vec<Given<ExitRule>> {
    let check = |entry: Spanned<ExitRule>| {
        let place = |key| document.place_in("undecided", entry.span(), key);
        let fault = |(key, must_be)| Fault::at(Some(&place(key)), format!("`{key}` must be {must_be}"));
        faults.extend(entry.get_ref().faults().into_iter().map(fault));
        (entry.get_ref().clone(), Some(place("label")))
    };
    entries.into_iter().map(check).collect()
}

pub(crate) fn policy(entries: &[Given<ExitRule>], labels: &LabelTree, faults: &mut Vec<Fault>) -> ExitPolicy {
    let mut rules: Vec<ExitRule> = Vec::new();
    for (rule, place) in entries {
        let label = &rule.label;
        let fault = match labels.id(label) {
            Err(unknown) => Some(unknown.to_string()),
            Ok(LabelId::NOT_INCIDENT) => Some("no table has this label; write `incident` for all".to_owned()),
            Ok(_) if rules.iter().any(|earlier| earlier.label == *label) => Some(format!(
                "there is already an entry for `{label}`; join the two, or give another `label`"
            )),
            Ok(_) => None,
        };
        faults.extend(fault.map(|message| Fault::at(place.as_ref(), message)));
        rules.push(rule.clone());
    }
    ExitPolicy::new(rules)
}
