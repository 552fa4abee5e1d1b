//! The text of a file of learnt settings.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::estimate::{Estimate, Topic};

const HEAD: &str = "\
# Fitted by `roundtable learn`. These values override the deployment's signatures and its rules' `confidence`.
# A `[reliability]` in the deployment itself outranks the one here. Take a value out to have the one from before.
";

/// For each section and key, the value with the comment above it.
type Sections = BTreeMap<String, BTreeMap<String, (String, String)>>;

/// The settings that were learnt `earlier`, with the changes among `estimates`.
pub(crate) fn text(earlier: &Table, estimates: &[Estimate]) -> String {
    let mut sections = Sections::new();
    for (name, section) in earlier {
        match section.as_table() {
            Some(labels) if name == "signatures" => {
                labels
                    .iter()
                    .for_each(|(label, section)| keep(&mut sections, format!("{name}.{label}"), section));
            }
            _ => keep(&mut sections, name.clone(), section),
        }
    }
    for estimate @ Estimate { topic, subject, key, before, .. } in estimates {
        let Some(value) = estimate.change() else { continue };
        let section = match topic {
            Topic::Signatures | Topic::Priors => format!("signatures.{subject}"),
            Topic::Reliability => "reliability".to_owned(),
            Topic::RuleConfidence => "rule_confidence".to_owned(),
        };
        let comment = format!("# From {}. It was {before}\n", estimate.basis());
        let key = key.map_or_else(|| subject.to_string(), str::to_owned);
        sections.entry(section).or_default().insert(key, (value.to_owned(), comment));
    }

    let mut text = HEAD.to_owned();
    for (section, entries) in sections {
        text += &format!("\n[{section}]\n");
        text.extend(
            entries.iter().map(|(key, (value, comment))| format!("{comment}{} = {value}\n", quoted(key))),
        );
    }
    text
}

fn keep(sections: &mut Sections, name: String, section: &Value) {
    let entries = section.as_table().into_iter().flatten();
    let entries =
        entries.map(|(key, value)| (key.clone(), (value.to_string(), "# Learnt earlier.\n".to_owned())));
    sections.entry(name).or_default().extend(entries);
}

/// A source may be called anything.
fn quoted(key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare { key.to_owned() } else { string(key) }
}

/// A string on one line. TOML has JSON's escapes, and one more character that needs one.
pub(crate) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_learnt_earlier_stays_unless_it_changes_again() {
        let earlier = "[signatures.fire]\ntransit = [{ times = [0, 0.5], share = 0.4 }]\nfrequency = 3\n[reliability]\nbus = 0.5";
        let change = |topic, subject: &str, key| {
            Estimate::of(topic, &subject.into(), key, "1".into())
                .fit(9, String::new(), || Some("0.25".into()))
        };
        let changes =
            [change(Topic::Priors, "fire", Some("frequency")), change(Topic::Reliability, "St. \"Ö\"", None)];
        let expected = format!("{}\n'St. \"Ö\"' = 0.25", earlier.replace("= 3", "= 0.25"));
        let (text, expected) =
            (text(&earlier.parse().unwrap(), &changes), expected.parse::<Table>().unwrap());
        assert_eq!(text.parse::<Table>().unwrap(), expected, "{text}");
    }
}
