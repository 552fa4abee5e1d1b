//! A proposal in words.

use std::fmt::{self, Display, Formatter};

use crate::estimate::{Estimate, Fate, MIN_EXAMPLES, Topic};
use crate::proposal::{Method, Proposal, REPORT, SETTINGS};
use crate::score::{Score, Trend};

/// A row of the score: its name, its figure, and the decimals to show.
type Row = (&'static str, fn(&Score) -> Option<f64>, usize);

const ROWS: [Row; 10] = [
    ("Real incidents announced", |it| Some(it.found as f64), 0),
    ("False and duplicate reports", |it| Some(it.other as f64), 0),
    ("Reports of which nothing is known", |it| it.unjudged.map(|count| count as f64), 0),
    ("F1", |it| it.f1, 3),
    ("Share of labels exactly right", |it| it.label_exact, 3),
    ("Median delay in minutes", |it| it.median_delay_min, 0),
    ("Error of incidents' confidence (Brier)", |it| it.incident_error, 3),
    ("Error of situations' confidence (Brier)", |it| it.situation_error, 3),
    ("Log-likelihood ratio of their readings", |it| it.signature_fit, 2),
    ("Log-likelihood of their labels", |it| it.prior_fit, 2),
];

/// The alternate form also lists each value that stays.
impl Display for Proposal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [start, cut, end] = self.period;
        writeln!(f, "{}\n", tame(&self.title))?;
        writeln!(f, "  Fitted to  {start} to {cut}; real incidents: {}", self.known)?;
        writeln!(f, "  Held out   {cut} to {end}; real incidents: {}\n", self.before.known)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", tame(note)))?;
        writeln!(f, "{}", method(self.method))?;
        Topic::ALL.into_iter().try_for_each(|topic| self.topic(f, topic))?;

        writeln!(f, "\n{:<44}{:>8}{:>8}", "ON THE HELD-OUT TIME", "before", "after")?;
        for (name, figure, decimals) in ROWS {
            let figures = [figure(&self.before), figure(&self.after)];
            if figures != [None, None] {
                let [before, after] =
                    figures.map(|it| it.map_or("-".to_owned(), |it| format!("{it:.decimals$}")));
                writeln!(f, "  {name:<42}{before:>8}{after:>8}")?;
            }
        }
        self.conclusion(f)
    }
}

impl Proposal {
    fn topic(&self, f: &mut Formatter<'_>, topic: Topic) -> fmt::Result {
        let with = |fate| self.estimates.iter().filter(move |it| it.topic == topic && it.fate == fate);
        writeln!(f, "\n{}", topic.name().to_uppercase())?;
        with(Fate::Changed).try_for_each(|estimate| entry(f, estimate))?;
        let reasons = [
            (Fate::ByHand, "Kept, since the deployment sets them by hand".to_owned()),
            (Fate::Unhelpful, "Kept, since the fitted ones did no better where they were fitted".to_owned()),
            (Fate::Agrees, "Kept, since the examples do not clearly differ".to_owned()),
            (Fate::TooFew, format!("Kept for too few examples, under {MIN_EXAMPLES}")),
        ];
        for (fate, reason) in reasons.into_iter().filter(|&(fate, _)| with(fate).next().is_some()) {
            writeln!(f, "  {reason}: {}", with(fate).count())?;
            if f.alternate() || fate == Fate::ByHand {
                with(fate).try_for_each(|estimate| entry(f, estimate))?;
            }
        }
        if self.estimates.iter().all(|estimate| estimate.topic != topic) {
            writeln!(f, "  Kept for too few examples: there are none")?;
        }
        Ok(())
    }

    fn conclusion(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (folder, changes) = (self.folder.display(), self.changes());
        if changes == 0 {
            let reason = match self.estimates.iter().all(|estimate| estimate.fate == Fate::TooFew) {
                true => "There are too few examples",
                false => "The examples show nothing that would help",
            };
            return writeln!(f, "\n{reason}, so every value stays. The details are in {folder}/{REPORT}.");
        }
        let (finding, flag) = match self.trend {
            Trend::Better => ("The proposal does better on the held-out time.", ""),
            Trend::Same => ("The proposal does as well on the held-out time.", ""),
            Trend::Worse => {
                ("The proposal does WORSE on the held-out time, and is best left alone.", " --force")
            }
            Trend::Untested => {
                ("The held-out time holds nothing by which to judge the proposal.", " --force")
            }
        };
        writeln!(f, "\n{finding} Nothing has changed yet.")?;
        writeln!(
            f,
            "New values: {changes}. They are in {folder}/{SETTINGS}, and the details in {folder}/{REPORT}. To apply them:"
        )?;
        writeln!(f, "\n  roundtable learn --accept {folder}{flag}")
    }
}

fn entry(f: &mut Formatter<'_>, estimate: &Estimate) -> fmt::Result {
    let Estimate { subject, key, before, fitted, .. } = estimate;
    let basis = estimate.basis();
    let name = tame(&key.map_or_else(|| subject.to_string(), |key| format!("{subject}.{key}")));
    let indent = if estimate.fate == Fate::Changed { "  " } else { "    " };
    match fitted {
        Some(fitted) if before.contains('{') || fitted.contains('{') => {
            writeln!(f, "{indent}{name}, from {basis}\n{indent}    {before}\n{indent}  → {fitted}")
        }
        Some(fitted) => writeln!(f, "{indent}{name}: {before} → {fitted}, from {basis}"),
        None => writeln!(f, "{indent}{name}: {basis}"),
    }
}

fn method(method: Method) -> &'static str {
    match method {
        Method::Truth => "Scored by replaying the recordings against the truth.",
        Method::PartialTruth => {
            "Scored by replaying the recordings. A report that matches no known incident is not judged."
        }
        Method::Verdicts => {
            "Scored by replaying the recordings against experts' verdicts. What they left alone is not judged."
        }
        Method::Records => {
            "Scored by weighing again the evidence on record for what experts have judged. That cannot show what new\n\
             signatures or priors would newly announce; with recordings of that time, a replay would."
        }
    }
}

/// Names may hold what a terminal would act on.
fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}
