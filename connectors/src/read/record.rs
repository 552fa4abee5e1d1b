//! What a file holds, including what no agent can use.

use roundtable_ontology::Observation;

/// One record of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// One for the source's agent.
    Usable(Observation),
}
