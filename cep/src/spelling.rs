//! Finding a name among a few, which is done for the type and for each attribute of every event.

use roundtable_ontology::Name;

/// How many of a name's bytes fit beside its length.
const PACKED: usize = 7;

/// A name's length and its first bytes as one number. For a literal it is worked out at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spelling(u64);

impl Spelling {
    #[inline(always)]
    pub(crate) fn of(name: &str) -> Self {
        let length = (name.len().min(u8::MAX.into()) as u64) << (8 * PACKED);
        Self(length | name.bytes().take(PACKED).fold(0, |packed, byte| packed << 8 | u64::from(byte)))
    }
}

/// The position of the first item that has this name. Only long names that begin alike are compared as text.
#[inline(always)]
pub(crate) fn position<'a, T>(
    items: &'a [T],
    name: &str,
    named: impl Fn(&'a T) -> (Spelling, &'a Name),
) -> Option<usize> {
    let spelling = Spelling::of(name);
    items.iter().map(named).position(|known| known.0 == spelling && (name.len() <= PACKED || known.1 == name))
}
