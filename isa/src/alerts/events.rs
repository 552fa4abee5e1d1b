//! Which labels an authority's name or code for an event stands for.

use std::collections::BTreeMap;

use roundtable_ontology::{AlertCode, Hazard, LabelId, LabelTree};

use crate::{Language, Lexicon, LexiconError, WordList};

/// The code under which Roundtable's own alarms give their label, here or in a neighbour's deployment.
const LABEL_SCHEME: &str = "roundtable:label";

/// The names and codes of events. One that stands for `not_incident` is of no concern.
#[derive(Debug)]
pub struct Events {
    words: Lexicon,
    codes: BTreeMap<String, LabelId>,
    otherwise: LabelId,
}

impl Events {
    /// From words as in a [`WordList`], and codes written `SCHEME=VALUE`. Of two equal entries the later counts.
    /// An event that none fits is taken for `otherwise`.
    pub fn new(
        words: &[(String, LabelId)],
        codes: &[(String, LabelId)],
        otherwise: LabelId,
    ) -> Result<Self, LexiconError> {
        let latest = |entries: &[(String, LabelId)]| -> BTreeMap<_, _> {
            entries.iter().map(|(entry, label)| (entry.to_lowercase(), *label)).collect()
        };
        let list = |(word, label)| WordList::new(label, vec![word]);
        let language =
            Language { lists: latest(words).into_iter().map(list).collect(), ..Language::default() };
        Ok(Self { words: Lexicon::new(&[language])?, codes: latest(codes), otherwise })
    }

    /// What the hazard is: by its codes, else by its names, else by its headline. `None` if nothing says.
    pub(super) fn labels(&self, hazard: &Hazard, labels: &LabelTree) -> Option<Vec<LabelId>> {
        let by_code = hazard.event_codes.iter().filter_map(|code| self.code(code, labels)).collect();
        let by_name = hazard.events.iter().flat_map(|name| self.words.read(name, labels).topics).collect();
        let by_headline =
            hazard.headline.iter().flat_map(|text| self.words.read(text, labels).topics).collect();
        let mut found = [by_code, by_name, by_headline].into_iter().find(|it: &Vec<_>| !it.is_empty())?;
        found.sort_unstable();
        found.dedup();
        Some(found)
    }

    pub(super) fn otherwise(&self) -> LabelId {
        self.otherwise
    }

    fn code(&self, AlertCode { scheme, value }: &AlertCode, labels: &LabelTree) -> Option<LabelId> {
        // MeteoAlarm's members follow the number with a name of their choice, as in `1; Wind`.
        let value = value.split(';').next()?.trim();
        let listed = self.codes.get(&format!("{scheme}={value}").to_lowercase()).copied();
        listed.or_else(|| labels.ids().find(|&label| scheme == LABEL_SCHEME && labels.name(label) == value))
    }
}
