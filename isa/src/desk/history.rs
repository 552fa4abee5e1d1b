//! One site's latest findings, packed: a nation has twenty million of them.
//!
//! Leaves that show alike in a source have equal ratios, which are kept once, and a plain finding keeps none.

use std::collections::VecDeque;
use std::fmt;

use roundtable_ontology::Timestamp;

use super::finding::{Ending, Finding, Formula, Ratios};

/// How one agent's findings are packed.
pub(crate) struct Packing {
    /// For each leaf its column, and for each column its first leaf.
    column_of: Vec<usize>,
    first_leaf: Vec<usize>,
    formula: Formula,
}

impl Packing {
    /// For findings in which leaves of one column have one ratio. Columns count up in the order of their first leaves.
    pub(crate) fn in_columns(column_of: Vec<usize>) -> Self {
        let first_leaf = (0..).map_while(|column| column_of.iter().position(|&it| it == column)).collect();
        Self { column_of, first_leaf, formula: Box::new(|_| Ratios::new()) }
    }

    /// For findings of which most are plain.
    pub(crate) fn by_formula(formula: Formula) -> Self {
        Self { formula, ..Self::in_columns(Vec::new()) }
    }

    /// A finding that was made under other signatures may not fit the columns.
    fn form(&self, Finding { ratios, is_plain, .. }: &Finding) -> Form {
        let is_in_column = |(ratio, &column): (&f32, &usize)| *ratio == ratios[self.first_leaf[column]];
        if *is_plain {
            Form::Plain
        } else if ratios.len() == self.column_of.len() && ratios.iter().zip(&self.column_of).all(is_in_column)
        {
            Form::Columns
        } else {
            Form::Leaves
        }
    }

    /// Gives a plain finding its ratios.
    pub(super) fn complete(&self, finding: Finding) -> Finding {
        if finding.is_plain { Finding { ratios: (self.formula)(&finding), ..finding } } else { finding }
    }
}

impl fmt::Debug for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packing").field("column_of", &self.column_of).finish_non_exhaustive()
    }
}

/// Which of a finding's ratios are kept.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    Columns,
    Leaves,
}

/// A finding without its ratios.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Head {
    start: Timestamp,
    end: Timestamp,
    observed: f64,
    expected: f64,
    witnesses: u32,
    /// Rounded down, since it is only compared with whole numbers. Counting nobody compares as the greatest.
    count: u32,
    /// How many ratios are its own.
    width: u16,
    form: Form,
    has_witnesses: bool,
}

/// Findings in the order of their filing.
#[derive(Debug, Default)]
pub(super) struct History {
    heads: VecDeque<Head>,
    ratios: VecDeque<f32>,
    /// The start of the last. To look at that itself would be a cache miss for every new finding.
    last_start: Option<Timestamp>,
    /// The last one's width, and at least how many in a row have it. That spares a look at the first, too.
    run: (u16, usize),
}

impl History {
    pub(super) fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// Adds a finding, in place of the last if that has the same start, and keeps `most`.
    pub(super) fn push(&mut self, finding: &Finding, most: usize, packing: &Packing) {
        if self.last_start.replace(finding.start) == Some(finding.start)
            && let Some(last) = self.heads.pop_back()
        {
            self.ratios.truncate(self.ratios.len() - usize::from(last.width));
            self.run.1 = self.run.1.saturating_sub(1);
        }
        while self.heads.len() >= most.max(1) {
            let width = if self.run.1 >= self.heads.len() { self.run.0 } else { self.heads[0].width };
            self.heads.pop_front();
            self.ratios.drain(..usize::from(width));
        }
        let (form, before) = (packing.form(finding), self.ratios.len());
        match form {
            Form::Plain => {}
            Form::Columns => self.append(packing.first_leaf.iter().map(|&leaf| finding.ratios[leaf])),
            Form::Leaves => self.append(finding.ratios.iter().copied()),
        }
        let width = (self.ratios.len() - before) as u16;
        self.run = (width, if width == self.run.0 { self.run.1 + 1 } else { 1 });
        self.heads.push_back(Head {
            start: finding.start,
            end: finding.end,
            observed: finding.observed,
            expected: finding.expected,
            witnesses: finding.witnesses.unwrap_or(0),
            count: finding.count.map_or(u32::MAX, |count| count as u32),
            width,
            form,
            has_witnesses: finding.witnesses.is_some(),
        });
    }

    /// Room is made for eight findings at a time. Doubling would leave a third of it unused for good.
    fn append(&mut self, ratios: impl ExactSizeIterator<Item = f32>) {
        if self.ratios.len() + ratios.len() > self.ratios.capacity() {
            self.ratios.reserve_exact(8 * ratios.len());
        }
        self.ratios.extend(ratios);
    }

    /// Replaces the finding with the same start, if there is one.
    pub(super) fn replace(&mut self, finding: &Finding, packing: &Packing) {
        let old = std::mem::take(self);
        for filed in old.ending(&(Timestamp::MIN..=Timestamp::MAX), packing) {
            self.push(if filed.start == finding.start { finding } else { &filed }, usize::MAX, packing);
        }
    }

    /// Whether the last finding has this start.
    pub(super) fn ends_with(&self, start: Timestamp) -> bool {
        self.last_start == Some(start)
    }

    pub(super) fn has(&self, start: Timestamp) -> bool {
        self.heads.binary_search_by_key(&start, |head| head.start).is_ok()
    }

    /// What each finding counts.
    pub(super) fn counts(&self) -> impl Iterator<Item = f64> {
        self.heads.iter().map(|head| f64::from(head.count))
    }

    /// The findings that end in this time. The plain ones are yet to be [completed](Packing::complete).
    pub(super) fn ending(&self, ending: &Ending, packing: &Packing) -> impl Iterator<Item = Finding> {
        let mut offset = 0;
        self.heads.iter().filter_map(move |&head| {
            let own = offset..offset + usize::from(head.width);
            offset = own.end;
            ending.contains(&{ head.end }).then(|| Finding {
                start: head.start,
                end: head.end,
                ratios: match head.form {
                    Form::Columns => packing.column_of.iter().map(|at| self.ratios[own.start + at]).collect(),
                    Form::Plain | Form::Leaves => self.ratios.range(own).copied().collect(),
                },
                observed: head.observed,
                expected: head.expected,
                witnesses: head.has_witnesses.then_some(head.witnesses),
                count: Some(f64::from(head.count)),
                may_raise: false,
                is_plain: head.form == Form::Plain,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(start: i64, ratios: &[f32]) -> Finding {
        Finding {
            start: Timestamp::from_millis(start),
            end: Timestamp::from_millis(start + 1),
            ratios: ratios.into(),
            observed: 0.1,
            expected: 0.7,
            witnesses: (start % 2 == 0).then_some(3),
            count: Some(4.0),
            may_raise: false,
            is_plain: ratios.is_empty(),
        }
    }

    #[test]
    fn the_oldest_goes_with_its_own_ratios_whatever_came_since() {
        let (mut history, packing) = (History::default(), Packing::in_columns(Vec::new()));
        let mut expected: Vec<Finding> = Vec::new();
        for step in 0..300 {
            let new = finding(step * 3 / 4, &vec![step as f32; (step * step / 50 % 3) as usize]);
            history.push(&new, 3, &packing);
            expected.retain(|old| (new.start.millis() - 2..new.start.millis()).contains(&old.start.millis()));
            expected.push(new);
            assert!(
                history.ending(&(Timestamp::MIN..=Timestamp::MAX), &packing).eq(expected.clone()),
                "{step}"
            );
        }
    }

    #[test]
    fn the_latest_findings_come_back_as_they_were_in_every_form() {
        let (mut history, packing) = (History::default(), Packing::in_columns(vec![0, 1, 0]));
        let filed: [(_, &[f32]); 6] = [
            (0, &[9.0, 9.0, 9.0]),
            (1, &[1.0, 2.0, 1.0]),
            (2, &[]),
            (3, &[1.0, 2.0, 3.0]),
            (4, &[7.0, 8.0, 9.0]),
            (4, &[4.0, 5.0, 4.0]),
        ];
        filed.iter().for_each(|&(start, ratios)| history.push(&finding(start, ratios), 4, &packing));
        assert_eq!(history.ratios.len(), 2 + 3 + 2);

        history.replace(&finding(2, &[6.0, 6.0, 5.0]), &packing);
        let kept: Vec<_> = history.ending(&(Timestamp::MIN..=Timestamp::MAX), &packing).collect();
        let expected = [filed[1], (2, &[6.0, 6.0, 5.0]), filed[3], filed[5]];
        assert_eq!(kept, expected.map(|(start, ratios)| finding(start, ratios)));
    }
}
