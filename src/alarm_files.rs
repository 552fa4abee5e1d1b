//! The folder of CAP messages that `replay` writes.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use roundtable_connectors::write::cap::{self, Audience, Sender};
use roundtable_ontology::AlarmEvent;

use crate::replay::save;

/// Writes each message as its identifier and `.xml`, and removes those that an earlier run has left.
pub(crate) fn write(folder: &Path, alarms: &[Vec<AlarmEvent>], sender: &Sender) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    let mut written = BTreeSet::new();
    for message in alarms.iter().flat_map(|revisions| cap::messages(revisions, sender, Audience::Restricted))
    {
        let name = format!("{}.xml", message.identifier);
        save(folder, &name, |file| file.write_all(message.xml.as_bytes()))?;
        written.insert(name);
    }
    remove_others(folder, &written)
        .with_context(|| format!("cannot remove old messages from {}", folder.display()))
}

/// Files that are not named like messages are the user's.
fn remove_others(folder: &Path, written: &BTreeSet<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with("alarm-") && name.ends_with(".xml") && !written.contains(&name) {
            fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}
