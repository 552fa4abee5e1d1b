//! What was read, for a person.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use roundtable_connectors::read::{FileSummary, Record};
use roundtable_ontology::Timestamp;

use super::What;

/// Of a folder's thousands of files, the first few show what all are like.
const MAX_LINES_OF_A_KIND: usize = 10;

/// The records of one kind, counted.
pub(crate) struct Account {
    pub(crate) what: What,
    pub(crate) records: u64,
    pub(crate) unplaced: u64,
    pub(crate) stale: u64,
    future: u64,
    /// The earliest time and the latest.
    pub(crate) period: Option<(Timestamp, Timestamp)>,
    /// Records of other kinds, by what they are called.
    pub(crate) others: BTreeMap<&'static str, u64>,
}

impl Account {
    pub(crate) fn new(what: What) -> Self {
        Self { what, records: 0, unplaced: 0, stale: 0, future: 0, period: None, others: BTreeMap::new() }
    }

    /// Counts a record, and says whether it is of the kind.
    pub(crate) fn count(&mut self, record: &Record) -> bool {
        let what = What::of(record);
        if what != Some(self.what) {
            *self.others.entry(what.map_or("deletion", What::noun)).or_default() += 1;
            return false;
        }
        let (time, stamp) = (record.time(), record.stamp());
        let (first, last) = self.period.unwrap_or((time, time));
        self.period = Some((first.min(time), last.max(time)));
        self.records += 1;
        self.unplaced += u64::from(record.is_unplaced());
        self.stale += u64::from(stamp.is_some_and(|stamp| stamp.is_stale()));
        self.future += u64::from(stamp.is_some_and(|stamp| stamp.is_future()));
        true
    }

    /// How many there are, and how many of them are marked.
    pub(crate) fn headline(&self) -> String {
        let marks = [(self.stale, "stale"), (self.future, "from the future"), (self.unplaced, "unplaced")];
        let marks =
            marks.iter().filter(|(count, _)| *count > 0).map(|(count, mark)| format!(", {count} {mark}"));
        counted(self.records, self.what.noun()) + &marks.collect::<String>()
    }

    pub(super) fn print(&self, out: &mut impl Write, files: &[FileSummary]) -> io::Result<()> {
        let mut lines = Lines { out, files };
        match files {
            [only] => lines.put("File", only.path.display().to_string())?,
            _ => lines.put("Files", files.len().to_string())?,
        }
        lines.distinct("Format", |file| Some(file.format.to_owned()).filter(|format| !format.is_empty()))?;
        lines.distinct("Encoding", |file| file.encoding.map(str::to_owned))?;
        lines.distinct("Columns", |file| Some(file.columns.join(", ")).filter(|it| !it.is_empty()))?;
        lines.distinct("Note", |file| file.notes.clone())?;
        match self.records {
            0 => lines.put("Records", format!("0: it is sound, but holds no {}s", self.what.noun()))?,
            _ => lines.put("Records", self.headline())?,
        }
        if let Some((first, last)) = self.period {
            lines.put("Time", format!("{first} to {last}"))?;
        }
        for (noun, &count) in &self.others {
            lines.put("Not shown", counted(count, noun))?;
        }
        lines.left_out()
    }
}

/// Such as "1 post" and "2 posts".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

struct Lines<'a, W> {
    out: &'a mut W,
    files: &'a [FileSummary],
}

impl<W: Write> Lines<'_, W> {
    /// A file's name may hold what a terminal would act on.
    fn put(&mut self, label: &str, text: String) -> io::Result<()> {
        writeln!(self.out, "{label:<10} {}", text.replace(char::is_control, " "))
    }

    /// A line for each different thing that the files say.
    fn distinct<I>(&mut self, label: &str, said: impl Fn(&FileSummary) -> I) -> io::Result<()>
    where
        I: IntoIterator<Item = String>,
    {
        let mut seen = BTreeSet::new();
        let texts = self.files.iter().flat_map(said).filter(|text| seen.insert(text.clone()));
        texts.take(MAX_LINES_OF_A_KIND).try_for_each(|text| self.put(label, text))
    }

    /// What the agent does not get.
    fn left_out(&mut self) -> io::Result<()> {
        let files = self.files;
        let mut set_aside = BTreeMap::<_, u64>::new();
        for (reason, count) in files.iter().flat_map(|file| &file.set_aside) {
            *set_aside.entry(reason).or_default() += count;
        }
        for (reason, count) in set_aside {
            self.put("Set aside", format!("{count} {reason}"))?;
        }
        let missing: u64 = files.iter().map(|file| file.missing).sum();
        if missing > 0 {
            self.put("Missing", format!("{missing} with no value, position or delay"))?;
        }
        let unrelated: u64 = files.iter().map(|file| file.unrelated).sum();
        if unrelated > 0 {
            self.put("Unrelated", counted(unrelated, "message"))?;
        }
        self.put("Skipped", counted(files.iter().map(|file| file.skipped).sum(), "row"))?;
        let examples = files.iter().flat_map(|file| file.examples.iter().map(move |row| (file, row)));
        examples.take(MAX_LINES_OF_A_KIND).try_for_each(|(file, row)| match files {
            [_] => self.put("", row.to_string()),
            _ => self.put("", format!("{}: {row}", file.path.display())),
        })
    }
}
