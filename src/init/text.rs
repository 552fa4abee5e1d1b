//! A draft as a deployment file that explains itself.
//!
//! A line of prose starts with `# `, and a setting that is switched off with `#` alone.

use std::path::Path;

use roundtable_config::SourceKind;
use toml::{Table, Value};

use super::draft::{Draft, Role, Source};
use super::settings::Doubt;
use super::{paths, report};

/// Comments are wrapped at this width.
const WIDTH: usize = 110;

/// Each role's setting, what it is for, and a file to show it with where none was found.
const REFERENCES: [(Role, &str, &str, &str); 4] = [
    (
        Role::Sensors,
        "sensors",
        "Where towers, counters and gauges are: sensor,lat,lon, or GeoJSON.",
        "sensors.csv",
    ),
    (Role::Holidays, "holidays", "Days that do not follow the weekly rhythm: date,name.", "holidays.csv"),
    (
        Role::Gazetteer,
        "gazetteer",
        "The places that posts name: GeoNames, name,lat,lon, or GeoJSON.",
        "places.csv",
    ),
    (
        Role::Boundaries,
        "boundaries",
        "The areas that alerts' geocodes stand for: GeoJSON.",
        "districts.geojson",
    ),
];

/// The file's text. Its paths lead from `folder`, which is canonical.
pub(super) fn deployment(draft: &Draft, folder: &Path) -> String {
    let mut file = File { text: String::new(), folder, is_off: false };
    file.comment(
        "Written by `roundtable init`. Lines marked CHECK are guesses. Paths are relative to this file.",
    );
    file.comment("docs/deployment.md lists every setting, and docs/sources.md every feed.");
    file.blank();
    file.set("name", draft.name.as_str());

    file.blank();
    file.comment("Daily rhythms follow local time, and times with no offset are read in it.");
    match &draft.zone {
        Some(zone) => file.set("timezone", zone.as_str()),
        None if draft.lacks_zone => {
            file.check(Doubt::Zone.guess());
            file.set("timezone", "UTC");
        }
        None => {
            file.comment(&format!("MISSING: {}.", report::NO_ZONE));
            file.off(|file| file.set("timezone", "Europe/Berlin"));
        }
    }
    for (role, key, purpose, example) in REFERENCES {
        file.blank();
        file.comment(purpose);
        let paths = draft.references.iter().filter(|it| it.role == role).map(|it| it.path.as_path());
        match draft.has(role) {
            true => file.set_paths(key, paths),
            false => file.off(|file| file.set(key, vec![example])),
        }
    }
    let guessed: Vec<_> = draft.references.iter().flat_map(|it| it.guessed.clone()).collect();
    file.hints("read", &draft.reference_hints, &guessed);

    for source in &draft.sources {
        file.blank();
        source
            .files
            .iter()
            .for_each(|(_, recording)| file.comment(&format!("{}.", report::holds(recording))));
        draft.lacks(source).iter().for_each(|lack| file.comment(&format!("MISSING: {lack}.")));
        match draft.is_usable(source) {
            true => file.source(source),
            false => file.off(|file| file.source(source)),
        }
        file.blank();
        file.text.push_str(&feeds(source.kind).replace("{source}", &source.name));
    }
    file.text
}

/// Feeds to switch on. They belong to the source above them, for whose name `{source}` stands.
fn feeds(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Levels => {
            concat!(include_str!("feeds/series.toml"), "\n", include_str!("feeds/levels.toml"))
        }
        SourceKind::Transit => include_str!("feeds/transit.toml"),
        SourceKind::Posts => include_str!("feeds/posts.toml"),
        SourceKind::Alerts => include_str!("feeds/alerts.toml"),
        _ => include_str!("feeds/series.toml"),
    }
}

struct File<'a> {
    text: String,
    folder: &'a Path,
    /// Whether settings are being written as comments.
    is_off: bool,
}

impl File<'_> {
    fn source(&mut self, source: &Source) {
        self.line("[[source]]");
        self.set("name", source.name.as_str());
        source.guessed_kind().iter().for_each(|guess| self.check(guess));
        self.set("kind", source.kind.name());
        self.comment("`replay` runs through these, and `serve` learns from them what is normal.");
        self.set_paths("files", source.files.iter().map(|(path, _)| path.as_path()));
        self.hints("source.read", &source.settings.hints, &source.settings.guessed);
    }

    fn hints(&mut self, section: &str, hints: &Table, guessed: &[Doubt]) {
        if !hints.is_empty() {
            self.blank();
            self.line(&format!("[{section}]"));
        }
        for (key, value) in hints {
            guessed.iter().find(|doubt| doubt.key() == key).into_iter().for_each(|it| self.check(it.guess()));
            self.set(key, value.clone());
        }
    }

    fn set_paths<'p>(&mut self, key: &str, paths: impl Iterator<Item = &'p Path>) {
        let paths = paths.map(|path| paths::from_folder(path, self.folder).to_string_lossy().into_owned());
        self.set(key, paths.collect::<Vec<_>>());
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.line(&format!("{key} = {}", value.into()));
    }

    fn off(&mut self, write: impl FnOnce(&mut Self)) {
        self.is_off = true;
        write(self);
        self.is_off = false;
    }

    /// A name with a line break in it makes several.
    fn line(&mut self, text: &str) {
        let mark = if self.is_off { "#" } else { "" };
        text.lines().for_each(|line| self.text.extend([mark, line, "\n"]));
    }

    fn blank(&mut self) {
        self.text.push('\n');
    }

    fn check(&mut self, guess: &str) {
        self.comment(&format!("CHECK: {guess}."));
    }

    /// Sensors' names come into comments, and must not be able to end one.
    fn comment(&mut self, text: &str) {
        let mut line = "#".to_owned();
        for word in text.split(|char: char| char.is_whitespace() || char.is_control()) {
            if line.len() > 1 && line.len() + word.len() >= WIDTH {
                self.text.extend([&line, "\n"]);
                line.truncate(1);
            }
            line.extend([" ", word]);
        }
        self.text.extend([&line, "\n"]);
    }
}
