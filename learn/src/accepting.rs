//! Applying a proposal to its deployment, and taking that back.
//!
//! All learnt values are in one file beside the deployment's. The operator's own files are never rewritten, but for
//! the line that names that file, which is added the first time.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use roundtable::digest;
use roundtable_config::Deployment;
use serde::{Deserialize, Serialize};

use crate::error::{LearnError, refuse};
use crate::proposal::{Manifest, SETTINGS};
use crate::score::Trend;
use crate::settings;

/// In an accepted proposal's folder: the learnt settings from before.
const REPLACED: &str = "replaced.toml";
/// In a proposal's folder: the deployment that is made for sources that had none.
const NEW_DEPLOYMENT: &str = "deployment.toml";

/// Where a proposal is to go, and what it was made for. All paths are absolute.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    deployment: PathBuf,
    learnt: PathBuf,
    /// Whether the deployment names that file already.
    is_named: bool,
    /// Each file of settings with its fingerprint, or with none if there is no such file.
    basis: Vec<(PathBuf, Option<String>)>,
}

/// The files that accepting or reverting has been about.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applied {
    /// The deployment's own.
    pub deployment: PathBuf,
    /// That of its learnt settings.
    pub learnt: PathBuf,
}

impl Target {
    /// For a proposal that is about to be written into `out`, from a deployment that was just read from `file`.
    pub(crate) fn of(file: Option<&Path>, loaded: &Deployment, out: &Path) -> Result<Self, LearnError> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(LearnError::file("find", path));
        let proposed = out.join(SETTINGS);
        if out.join(REPLACED).exists() {
            return refuse(format!(
                "{} holds an accepted proposal and its way back; name another folder",
                out.display()
            ));
        } else if loaded.learnt().basis().iter().any(|path| is_same_file(path, &proposed)) {
            return refuse(format!("the deployment uses {}; name another folder", proposed.display()));
        } else if out.exists() && !out.is_dir() {
            return refuse(format!("{} is a file; name a folder", out.display()));
        }
        let deployment = absolute(&file.map_or_else(|| out.join(NEW_DEPLOYMENT), Path::to_owned))?;
        if file.is_none() && deployment.exists() {
            return refuse(format!(
                "{} exists; name it as the deployment, or name another folder",
                deployment.display()
            ));
        }
        let learnt = loaded.learnt().file().map_or_else(|| Ok(free_name(&deployment)), absolute)?;
        let mut files = vec![deployment.clone(), learnt.clone()];
        for path in loaded.learnt().basis() {
            files.push(absolute(path)?);
        }
        let basis = files.into_iter().map(|path| (path.clone(), fingerprint_of(&path))).collect();
        Ok(Self { deployment, learnt, is_named: loaded.learnt().file().is_some(), basis })
    }

    /// What is added to the deployment, with the line ends that its `text` has.
    fn lines(&self, text: &str) -> String {
        let name = settings::string(&self.learnt.file_name().unwrap_or_default().to_string_lossy());
        let lines = format!(
            "# What `roundtable learn` has fitted. Take this out to do without.\nlearnt = {name}\n\n"
        );
        if text.contains("\r\n") { lines.replace('\n', "\r\n") } else { lines }
    }

    fn deployment_text(&self) -> Result<String, LearnError> {
        match fs::read(&self.deployment).map(String::from_utf8) {
            Ok(Ok(text)) if !text.contains('\0') => Ok(text),
            Ok(_) => refuse(format!(
                "{} cannot be edited; save it as UTF-8, and learn again",
                self.deployment.display()
            )),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(LearnError::file("read", &self.deployment)(error)),
        }
    }

    fn write(&self, path: &Path, content: &[u8]) -> Result<(), LearnError> {
        replace(path, content, &self.deployment).map_err(LearnError::file("write", path))
    }

    fn applied(self) -> Applied {
        Applied { deployment: self.deployment, learnt: self.learnt }
    }
}

/// Applies the proposal in `folder`, if it and its deployment are as they were. Without `force`, it must also have held
/// up on the held-out time. If `deployment` is given, the proposal must be for that one.
pub fn accept(folder: &Path, deployment: Option<&Path>, force: bool) -> Result<Applied, LearnError> {
    let Manifest { version, target, settings, changes, trend } = read(folder, deployment)?;
    let path = folder.join(SETTINGS);
    let proposed = fs::read(&path).map_err(LearnError::file("read", &path))?;
    if changes == 0 {
        return refuse("the proposal changes nothing, so there is nothing to accept");
    } else if fingerprint(&proposed) != settings {
        return refuse(format!(
            "{} has been edited, so its score no longer holds; learn again",
            path.display()
        ));
    } else if folder.join(REPLACED).exists() && fingerprint_of(&target.learnt) == Some(settings) {
        return refuse("the proposal has been accepted already");
    } else if version != env!("CARGO_PKG_VERSION") {
        return refuse(format!("the proposal builds on the defaults of version {version}; learn again"));
    } else if let Some((path, _)) = target.basis.iter().find(|(path, then)| fingerprint_of(path) != *then) {
        return refuse(format!("{} has changed since the proposal was made; learn again", path.display()));
    }
    match trend {
        Trend::Worse if !force => {
            refuse("the proposal did worse on the held-out time; --force accepts it all the same")
        }
        Trend::Untested if !force => {
            refuse("the held-out time could not test the proposal; --force accepts it all the same")
        }
        _ => apply(folder, &target, &proposed),
    }?;
    Ok(target.applied())
}

/// The way back is written first, and what makes the settings count last.
fn apply(folder: &Path, target: &Target, proposed: &[u8]) -> Result<(), LearnError> {
    let (earlier, text) = match target.is_named {
        true => (fs::read(&target.learnt).map_err(LearnError::file("read", &target.learnt))?, None),
        false => (Vec::new(), Some(target.deployment_text()?)),
    };
    target.write(&folder.join(REPLACED), &earlier)?;
    let applied = target.write(&target.learnt, proposed).and_then(|()| {
        let Some(mut text) = text else { return Ok(()) };
        text.insert_str(end_of_heading(&text), &target.lines(&text));
        target
            .write(&target.deployment, text.as_bytes())
            .inspect_err(|_| drop(fs::remove_file(&target.learnt)))
    });
    applied.inspect_err(|_| drop(fs::remove_file(folder.join(REPLACED))))
}

/// Takes back the proposal in `folder`, which must be the last that was accepted.
pub fn revert(folder: &Path, deployment: Option<&Path>) -> Result<Applied, LearnError> {
    let Manifest { target, settings, .. } = read(folder, deployment)?;
    let way_back = folder.join(REPLACED);
    if !way_back.exists() {
        return refuse("the proposal has not been accepted, so there is nothing to revert");
    } else if fingerprint_of(&target.learnt) != Some(settings) {
        return refuse(format!(
            "{} has changed since the proposal was accepted; revert the later one first, or copy {} over it",
            target.learnt.display(),
            way_back.display()
        ));
    }
    let text = if target.is_named { String::new() } else { target.deployment_text()? };
    if text.contains(&target.lines(&text)) {
        target.write(&target.deployment, text.replacen(&target.lines(&text), "", 1).as_bytes())?;
        fs::remove_file(&target.learnt).map_err(LearnError::file("remove", &target.learnt))?;
    } else {
        target.write(&target.learnt, &fs::read(&way_back).map_err(LearnError::file("read", &way_back))?)?;
    }
    fs::remove_file(&way_back).map_err(LearnError::file("remove", &way_back))?;
    Ok(target.applied())
}

fn read(folder: &Path, deployment: Option<&Path>) -> Result<Manifest, LearnError> {
    let manifest = Manifest::read(folder)?;
    match deployment.filter(|given| !is_same_file(given, &manifest.target.deployment)) {
        Some(given) => refuse(format!(
            "the proposal is for {}, not for {}",
            manifest.target.deployment.display(),
            given.display()
        )),
        None => Ok(manifest),
    }
}

pub(crate) fn fingerprint(content: &[u8]) -> String {
    format!("{:016x}", digest([content]))
}

fn fingerprint_of(path: &Path) -> Option<String> {
    fs::read(path).ok().as_deref().map(fingerprint)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// For `town.toml` that is `town.learnt.toml`, unless there is such a file already.
fn free_name(deployment: &Path) -> PathBuf {
    let (mut name, mut number) = (deployment.with_extension("learnt.toml"), 1);
    while name.exists() {
        number += 1;
        name = deployment.with_extension(format!("learnt-{number}.toml"));
    }
    name
}

/// Where a key of the top level can go: after the comments with which a file opens, if a blank line sets them apart.
fn end_of_heading(text: &str) -> usize {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut end = start;
    for line in text[start..].split_inclusive('\n') {
        end += line.len();
        if !line.starts_with('#') {
            return if line.trim().is_empty() && line.ends_with('\n') { end } else { start };
        }
    }
    start
}

/// Writes beside the file and then renames, so that a service never reads half of it. A link is followed. The file
/// keeps its owner and mode, and a new one gets those of `like`, so that the service can read it.
fn replace(path: &Path, content: &[u8], like: &Path) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let Ok(metadata) = fs::metadata(&path).or_else(|_| fs::metadata(like)) else {
        return fs::write(path, content);
    };
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(content)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Only root may give a file away, but anyone may give it to a group that they are in.
        let _ = chown(&file, Some(metadata.uid()), None);
        let _ = chown(&file, None, Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_goes_below_a_heading_but_not_between_a_comment_and_its_key() {
        let texts =
            ["# Town\r\n\r\n[http]", "# The zone\ntimezone = 'UTC'", "\u{feff}[http]", "# no line end", ""];
        assert_eq!(texts.map(end_of_heading), [10, 0, 3, 0, 0]);
    }
}
