//! The label tree: what kinds of incident there are.

use serde::{Deserialize, Serialize};

use crate::Name;

/// Deep or wide trees cost every report time, and no control room tells this many kinds apart.
const MAX_LABELS: usize = 1000;

/// A label of one [`LabelTree`]. It is serialised as its position, which means nothing in another tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LabelId(pub(crate) u16);

impl LabelId {
    /// Nothing is happening. In every tree, beside the root.
    pub const NOT_INCIDENT: Self = Self(0);
    /// The root of every tree.
    pub const INCIDENT: Self = Self(1);

    /// The label's position in [`LabelTree::ids`].
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A faulty tree, or a name that is not in it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LabelError {
    /// The tree has no such label.
    #[error("there is no label `{name}`{}", .closest.as_ref().map(|c| format!("; did you mean `{c}`?")).unwrap_or_default())]
    Unknown {
        /// The name asked for.
        name: Name,
        /// A label that is spelled almost the same.
        closest: Option<Name>,
    },
    /// The name is taken.
    #[error("the label `{0}` is in the tree twice")]
    Twice(Name),
    /// The name could not be written in a rule or an address.
    #[error("`{0}` cannot be a label: use lower-case letters, digits and `_`, starting with a letter")]
    Spelling(Name),
    /// `not_incident` was given kinds.
    #[error("`not_incident` has no kinds: put `{0}` under `incident`")]
    UnderNotIncident(Name),
    /// The tree is too large.
    #[error("a tree holds at most {MAX_LABELS} labels")]
    TooMany,
}

#[derive(Clone, Debug)]
struct Node {
    name: Name,
    parent: Option<LabelId>,
    children: Vec<LabelId>,
}

/// `not_incident`, and a tree of kinds under `incident`.
///
/// ```
/// # use roundtable_ontology::{LabelId, LabelTree};
/// let mut labels = LabelTree::default();
/// let disaster = labels.add("disaster", LabelId::INCIDENT)?;
/// let flood = labels.add("flood", disaster)?;
/// assert!(labels.is(flood, disaster));
/// assert_eq!(labels.leaves(), [flood]);
/// # Ok::<(), roundtable_ontology::LabelError>(())
/// ```
#[derive(Clone, Debug)]
pub struct LabelTree {
    nodes: Vec<Node>,
    leaves: Vec<LabelId>,
}

/// The smallest tree: `not_incident` and `incident`.
impl Default for LabelTree {
    fn default() -> Self {
        let root = |name| Node { name: Name::new_static(name), parent: None, children: Vec::new() };
        Self { nodes: vec![root("not_incident"), root("incident")], leaves: vec![LabelId::INCIDENT] }
    }
}

impl LabelTree {
    /// Adds a kind of `parent`.
    pub fn add(&mut self, name: &str, parent: LabelId) -> Result<LabelId, LabelError> {
        let well_spelled = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        if !well_spelled {
            return Err(LabelError::Spelling(name.into()));
        } else if self.nodes.iter().any(|node| node.name == name) {
            return Err(LabelError::Twice(name.into()));
        } else if parent == LabelId::NOT_INCIDENT {
            return Err(LabelError::UnderNotIncident(name.into()));
        } else if self.nodes.len() == MAX_LABELS {
            return Err(LabelError::TooMany);
        }
        let id = LabelId(self.nodes.len() as u16);
        self.nodes.push(Node { name: name.into(), parent: Some(parent), children: Vec::new() });
        self.nodes[parent.index()].children.push(id);
        self.leaves.retain(|&leaf| leaf != parent);
        self.leaves.push(id);
        Ok(id)
    }

    /// The label of that name.
    pub fn id(&self, name: &str) -> Result<LabelId, LabelError> {
        self.ids().find(|&id| self.name(id) == name).ok_or_else(|| {
            let distances =
                self.nodes.iter().map(|node| (strsim::osa_distance(name, &node.name), &node.name));
            let closest = distances.min().filter(|&(distance, _)| distance <= 2);
            LabelError::Unknown { name: name.into(), closest: closest.map(|(_, name)| name.clone()) }
        })
    }

    /// The label's name.
    pub fn name(&self, label: LabelId) -> &Name {
        &self.nodes[label.index()].name
    }

    /// Every label, parents before their children.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LabelId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u16).map(LabelId)
    }

    /// The label that this one is a kind of.
    pub fn parent(&self, label: LabelId) -> Option<LabelId> {
        self.nodes[label.index()].parent
    }

    /// The kinds of this label.
    pub fn children(&self, label: LabelId) -> &[LabelId] {
        &self.nodes[label.index()].children
    }

    /// The kinds of incident that have no kinds of their own, in order of their ids.
    pub fn leaves(&self) -> &[LabelId] {
        &self.leaves
    }

    /// The label itself, then its ancestors up to the root.
    pub fn lineage(&self, label: LabelId) -> impl Iterator<Item = LabelId> {
        std::iter::successors(Some(label), |&label| self.parent(label))
    }

    /// Whether `label` is `general` or one of its descendants.
    pub fn is(&self, label: LabelId, general: LabelId) -> bool {
        self.lineage(label).any(|ancestor| ancestor == general)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faulty_labels_are_refused_by_name() {
        let mut labels = LabelTree::default();
        labels.add("flood", LabelId::INCIDENT).unwrap();
        assert_eq!(labels.add("flood", LabelId::INCIDENT), Err(LabelError::Twice("flood".into())));
        assert_eq!(labels.add("Big Fire", LabelId::INCIDENT), Err(LabelError::Spelling("Big Fire".into())));
        assert_eq!(
            labels.add("calm", LabelId::NOT_INCIDENT),
            Err(LabelError::UnderNotIncident("calm".into()))
        );
        assert_eq!(
            labels.id("flod").unwrap_err().to_string(),
            "there is no label `flod`; did you mean `flood`?"
        );
        assert_eq!(labels.id("volcano").unwrap_err().to_string(), "there is no label `volcano`");
    }

    #[test]
    fn a_label_stops_being_a_leaf_when_it_gets_kinds() {
        let mut labels = LabelTree::default();
        let game = labels.add("game", LabelId::INCIDENT).unwrap();
        let fire = labels.add("fire", LabelId::INCIDENT).unwrap();
        let football = labels.add("football", game).unwrap();
        assert_eq!(labels.leaves(), [fire, football]);
        assert!(
            labels.is(football, LabelId::INCIDENT) && !labels.is(game, football) && !labels.is(fire, game)
        );
    }
}
