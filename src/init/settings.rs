//! The settings without which a file cannot be read, found by trying them.

use jiff::tz::TimeZone;
use roundtable_connectors::read::{Hints, Mapped, ReadError};
use toml::{Table, Value};

/// What the user has said about the files.
#[derive(clap::Args)]
pub(super) struct Given {
    /// An IANA name such as Europe/Berlin, for daily rhythms and for times with no offset
    #[arg(long, value_name = "ZONE", overrides_with = "timezone", value_parser = zone)]
    pub(super) timezone: Option<TimeZone>,
    /// What 01/02/2024 means in files that do not show it
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first"])]
    date_order: Option<String>,
    /// What starts the decimals of 1,234 and 1.234 in files that do not show it
    #[arg(long, value_name = "MARK", value_parser = ["comma", "point"])]
    decimal_mark: Option<String>,
    /// Latitudes and longitudes have changed places in all files; =false if they only seem to
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    swap_lat_lon: Option<bool>,
    /// A column or member with an unusual name, as in value=flow; it holds for the files that have it
    #[arg(long = "field", value_name = "FIELD=COLUMN", value_parser = field)]
    fields: Vec<(String, String)>,
}

fn zone(name: &str) -> Result<TimeZone, String> {
    roundtable_config::time_zone(name).map_err(|faults| faults.to_string())
}

fn field(text: &str) -> Result<(String, String), String> {
    text.parse::<Mapped>()?;
    let (field, column) = text.split_once('=').unwrap_or_default();
    Ok((field.to_owned(), column.to_owned()))
}

/// What a file may leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    Zone,
    DateOrder,
    DecimalMark,
    Swapped,
}

impl Doubt {
    const ALL: [Self; 4] = [Self::Zone, Self::DateOrder, Self::DecimalMark, Self::Swapped];

    /// The setting that settles it.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Zone => "timezone",
            Self::DateOrder => "date_order",
            Self::DecimalMark => "decimal_mark",
            Self::Swapped => "swap_lat_lon",
        }
    }

    /// What was guessed, and how to say otherwise.
    pub(super) fn guess(self) -> &'static str {
        match self {
            Self::Zone => "times have no offset, and are taken as UTC; if they are local, set `timezone`",
            Self::DateOrder => {
                "dates such as 01/02/2024 are ambiguous, and are taken as day first; if they are not, set \
                 `date_order = \"month-first\"`"
            }
            Self::DecimalMark => {
                "numbers such as 1,234 and 1.234 are ambiguous, and the comma is taken to start the decimals; if \
                 it does not, set `decimal_mark = \"point\"`"
            }
            Self::Swapped => "latitudes and longitudes are taken to have changed places, by `swap_lat_lon`",
        }
    }
}

/// How one file is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Settings {
    pub(super) zone: Option<TimeZone>,
    /// As under `[source.read]`.
    pub(super) hints: Table,
    pub(super) guessed: Vec<Doubt>,
}

impl Settings {
    pub(super) fn hints(&self) -> Hints {
        // Each key is one of this file's, and each value was checked as a flag.
        self.hints.clone().try_into().unwrap_or_default()
    }

    fn settling(&self, doubt: Doubt, given: &Given) -> Option<Self> {
        let mut next = self.clone();
        let (said, guess): (_, Value) = match doubt {
            Doubt::Zone if self.zone.is_some() => return None,
            Doubt::Zone => {
                next.guessed.push(doubt);
                return Some(Self { zone: Some(TimeZone::UTC), ..next });
            }
            Doubt::DateOrder => (given.date_order.as_deref(), "day-first".into()),
            Doubt::DecimalMark => (given.decimal_mark.as_deref(), "comma".into()),
            Doubt::Swapped => (None, true.into()),
        };
        next.guessed.extend(said.is_none().then_some(doubt));
        next.hints.insert(doubt.key().to_owned(), said.map_or(guess, Value::from)).is_none().then_some(next)
    }
}

impl Given {
    /// What `read` gives with the fewest settings that let it succeed.
    pub(super) fn settle<T>(
        &self,
        read: impl Fn(&Settings) -> Result<T, ReadError>,
    ) -> Result<(T, Settings), ReadError> {
        // A swap need not make a file unreadable, so it cannot be left to trial.
        let swap = self.swap_lat_lon.map(|swap| (Doubt::Swapped.key().to_owned(), Value::from(swap)));
        let plain =
            Settings { zone: self.timezone.clone(), hints: Table::from_iter(swap), guessed: Vec::new() };
        if !self.fields.is_empty() {
            let fields = self.fields.iter().map(|(field, column)| (field.clone(), column.as_str().into()));
            let mut hints = plain.hints.clone();
            hints.insert("fields".to_owned(), Value::Table(fields.collect()));
            if let Ok(found) = self.settle_from(Settings { hints, ..plain.clone() }, &read) {
                return Ok(found);
            }
        }
        self.settle_from(plain, &read)
    }

    /// A setting is kept if it changes the outcome, so one that the file has no need of never overrules it.
    fn settle_from<T>(
        &self,
        mut settings: Settings,
        read: &impl Fn(&Settings) -> Result<T, ReadError>,
    ) -> Result<(T, Settings), ReadError> {
        let mut outcome = read(&settings);
        while let Err(error) = &outcome {
            let (before, candidates) = (error.to_string(), Doubt::ALL.map(|it| settings.settling(it, self)));
            let mut tried = candidates.into_iter().flatten().map(|next| (read(&next), next));
            let changed =
                tried.find(|(after, _)| after.as_ref().err().is_none_or(|it| it.to_string() != before));
            let Some(changed) = changed else { break };
            (outcome, settings) = changed;
        }
        outcome.map(|found| (found, settings))
    }
}
