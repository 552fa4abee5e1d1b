//! The timelines, and their names in the streaming API and in the REST API.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum Timeline {
    /// All public posts that reach the instance.
    Public,
    /// Those of its own users.
    Local,
    Hashtag(String),
}

impl TryFrom<String> for Timeline {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_foreign = |char: char| {
            char.is_whitespace() || char.is_control() || (char.is_ascii_punctuation() && char != '_')
        };
        match (text.as_str(), text.strip_prefix('#')) {
            ("public", _) => Ok(Self::Public),
            ("local", _) => Ok(Self::Local),
            (_, Some(tag)) if !tag.is_empty() && !tag.contains(is_foreign) => Ok(Self::Hashtag(tag.into())),
            _ => Err(r##"a timeline is "public", "local" or a hashtag such as "#flood""##),
        }
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Public => f.write_str("public"),
            Self::Local => f.write_str("local"),
            Self::Hashtag(tag) => write!(f, "#{tag}"),
        }
    }
}

impl Timeline {
    /// The parameters that subscribe to it.
    pub(super) fn stream(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let (stream, tag) = match self {
            Self::Public => ("public", None),
            Self::Local => ("public:local", None),
            Self::Hashtag(tag) => ("hashtag", Some(("tag", tag.as_str()))),
        };
        [("stream", stream)].into_iter().chain(tag)
    }

    /// The path and the parameter of its pages.
    pub(super) fn pages(&self) -> (Vec<&str>, Option<(&'static str, &'static str)>) {
        match self {
            Self::Hashtag(tag) => (vec!["api", "v1", "timelines", "tag", tag], None),
            _ => (
                vec!["api", "v1", "timelines", "public"],
                (*self == Self::Local).then_some(("local", "true")),
            ),
        }
    }
}
