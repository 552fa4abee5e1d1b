//! Paths as a deployment file, a shell and a source's name need them.

use std::path::{Component, Path, PathBuf};

/// The way to `path` from `folder`, which is canonical. It is absolute if the two share no more than the root, since
/// they are then unlikely to be moved together.
pub(super) fn from_folder(path: &Path, folder: &Path) -> PathBuf {
    // A link such as `latest.csv` keeps its own name.
    let parent = path.parent().map(|parent| Path::new(".").join(parent).canonicalize());
    let path = match (parent, path.file_name()) {
        (Some(Ok(parent)), Some(name)) => parent.join(name),
        _ => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
    };
    let shared: Vec<_> = path.components().zip(folder.components()).take_while(|(a, b)| a == b).collect();
    if !shared.iter().any(|(part, _)| matches!(part, Component::Normal(_))) {
        return path;
    }
    let up = folder.components().skip(shared.len()).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared.len())).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// The path as one word of a command that can be pasted into a shell.
pub(super) fn for_shell(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into_owned() };
    let is_plain = text.chars().all(|char| char.is_alphanumeric() || "/._-".contains(char));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// The file's name without dates and endings. It becomes part of addresses, so it is kept to plain letters.
pub(super) fn source_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy();
    let plain: Vec<_> = words(name.split('.').next()?).filter(|word| word.is_ascii()).take(3).collect();
    Some(plain.join("-")).filter(|name| name.len() > 1)
}

/// Runs of letters, in lower case.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|char: char| !char.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}
