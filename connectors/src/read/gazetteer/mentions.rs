//! The names of places in a text, and how sure each is to be meant as one.

use std::ops::Range;

use super::index::{Index, MAX_NAME_WORDS, NAME_BYTES, Namesakes, Place};
use super::words::{Vocabulary, Word};

/// A text with more names than this is a list, and is about none of them.
const MAX_MENTIONS: usize = 12;
/// A town of this many people is known far away, and is named with no cue.
pub(super) const WELL_KNOWN: u64 = 100_000;
/// Shorter pieces of a hashtag, and shorter names from far away, match by chance.
const MIN_LETTERS: usize = 4;
/// As in "in the central …".
const MAX_FILLERS: usize = 2;

pub(super) struct Mention {
    pub(super) key: String,
    /// The places that it may mean.
    pub(super) places: Vec<Place>,
    /// Whether the text says that something is there, and does not only name it.
    pub(super) is_cued: bool,
    /// One that is not sure counts only beside a name that bears it out, as in "Essen-Steele".
    pub(super) is_sure: bool,
    /// Mentions that follow each other with no word between them share a run.
    pub(super) run: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Cue {
    None,
    Weak,
    Strong,
}

/// The longest names, from left to right.
pub(super) fn find(text: &str, index: &Index, vocabulary: &Vocabulary) -> Vec<Mention> {
    let words: Vec<Word> = vocabulary.words(text).into_iter().flat_map(|word| part(word, index)).collect();
    let (mut mentions, mut start, mut last_end) = (Vec::<Mention>::new(), 0, 0);
    while start < words.len() {
        let Some((end, key, namesakes)) = longest(&words, start, index) else {
            start += 1;
            continue;
        };
        let first = &words[start];
        let cue = cue(&words, start..end, vocabulary);
        let is_written_as_name = first.is_capitalised || first.tag.is_some();
        let is_sure = if vocabulary.everyday.contains(&key) {
            cue == Cue::Strong && first.is_capitalised
        } else {
            namesakes
                .places
                .iter()
                .any(|place| place.is_here || is_meant(place, &key, cue, is_written_as_name))
        };
        if is_sure || is_written_as_name {
            let follows = start == last_end && matches!(first.stop, None | Some(','));
            let before = mentions.last().filter(|_| follows);
            let is_cued = cue != Cue::None || before.is_some_and(|before| before.is_cued);
            let run = before.map_or(start, |before| before.run);
            mentions.push(Mention { key, places: namesakes.places.clone(), is_cued, is_sure, run });
            last_end = end;
        }
        start = end;
    }
    let is_alone = |run| mentions.iter().filter(|other| other.run == run).nth(1).is_none();
    let wanted: Vec<bool> = mentions.iter().map(|it| it.is_sure || !is_alone(it.run)).collect();
    let mentions: Vec<_> =
        mentions.into_iter().zip(wanted).filter_map(|(it, wanted)| wanted.then_some(it)).collect();
    if mentions.len() > MAX_MENTIONS { Vec::new() } else { mentions }
}

/// Nearly every word is a place somewhere, so one outside the area needs more than its name.
fn is_meant(place: &Place, key: &str, cue: Cue, is_written_as_name: bool) -> bool {
    let is_known = place.population.is_none_or(|people| people >= WELL_KNOWN);
    let is_distinct = is_known && !place.is_alternate && key.len() >= MIN_LETTERS;
    match cue {
        Cue::Strong => is_known || is_written_as_name,
        Cue::Weak => is_distinct || (is_known && is_written_as_name),
        Cue::None => is_distinct && is_written_as_name,
    }
}

/// The end, the key and the places of the longest name that starts at a word.
fn longest<'a>(words: &[Word], start: usize, index: &'a Index) -> Option<(usize, String, &'a Namesakes)> {
    let (mut key, mut found) = (String::new(), None);
    for (before, word) in words[start..].iter().take(MAX_NAME_WORDS).enumerate() {
        // A name may hold a point, as "St. Pauli" does.
        if before > 0 && word.stop.is_some_and(|stop| stop != '.') {
            break;
        }
        key.push_str(&word.folded);
        // A name may be run together, but words that happen to spell one are not it.
        let is_one_tag = word.tag.is_some() && word.tag == words[start].tag;
        if let Some(namesakes) = index.get(&key).filter(|it| before < it.words || is_one_tag) {
            found = Some((start + before + 1, key.clone(), namesakes));
        }
    }
    found
}

/// A hashtag with no capitals to part it, such as `#koelndeutz`, as the two names that it is made of.
fn part(word: Word, index: &Index) -> Vec<Word> {
    let is_name = |key: &str| key.len() >= MIN_LETTERS && index.get(key).is_some();
    let may_part = word.tag.is_some() && NAME_BYTES.contains(&word.folded.len()) && !is_name(&word.folded);
    let cuts = if may_part { 0..word.folded.len() } else { 0..0 };
    match cuts.filter_map(|at| word.folded.split_at_checked(at)).find(|(a, b)| is_name(a) && is_name(b)) {
        Some((a, b)) => vec![
            Word { folded: a.to_owned(), ..word.clone() },
            Word { folded: b.to_owned(), stop: None, ..word.clone() },
        ],
        None => vec![word],
    }
}

fn cue(words: &[Word], name: Range<usize>, vocabulary: &Vocabulary) -> Cue {
    // "Hamburg: fire in the old town" is the way of the news.
    if name.start == 0 && words.get(name.end).is_some_and(|next| next.stop == Some(':')) {
        return Cue::Weak;
    }
    for (skipped, [word, next]) in
        words[..=name.start].array_windows().rev().take(MAX_FILLERS + 1).enumerate()
    {
        let is_strong = vocabulary.cues.contains(&word.lower);
        if next.stop.is_some() {
            break;
        } else if is_strong && skipped == 0 {
            return Cue::Strong;
        } else if is_strong || vocabulary.weak_cues.contains(&word.lower) {
            return Cue::Weak;
        } else if !vocabulary.fillers.contains(&word.lower) {
            break;
        }
    }
    Cue::None
}
