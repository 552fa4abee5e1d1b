//! Deployments, loaded from files as the commands load them.

// A helper that fails should fail its test, just as the test itself would.
#![allow(clippy::unwrap_used)]

mod alarms;
mod alerts;
mod documented;
mod faults;
mod feeds;
mod learnt;
mod meaning;
mod places;
mod reading;
mod rules;

use std::fs;

use roundtable_config::{Additions, Deployment, Faults};

/// Writes files, given as name and text, and loads the first as the deployment.
fn load(files: &[(&str, &str)]) -> Result<Deployment, Faults> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Deployment::load(Some(&folder.path().join(files[0].0)), Additions::default())
}
