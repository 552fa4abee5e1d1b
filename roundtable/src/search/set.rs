//! Sets of places or reports.

use std::num::NonZeroU64;

/// Numbers below some limit, one bit each. However they go in, they come out in order.
#[derive(Clone, Debug)]
pub(super) struct Set(Vec<u64>);

impl Set {
    pub(super) fn of(numbers: impl IntoIterator<Item = u32>, limit: usize) -> Self {
        let mut set = Self(vec![0; limit.div_ceil(64)]);
        set.insert(numbers);
        set
    }

    pub(super) fn all_below(limit: usize) -> Self {
        Self(
            (0..limit.div_ceil(64)).map(|word| u64::MAX >> (64 * (word + 1)).saturating_sub(limit)).collect(),
        )
    }

    pub(super) fn insert(&mut self, numbers: impl IntoIterator<Item = u32>) {
        let words = self.0.as_mut_slice();
        numbers.into_iter().for_each(|number| words[number as usize / 64] |= 1 << (number % 64));
    }

    pub(super) fn remove(&mut self, number: u32) {
        self.0[number as usize / 64] &= !(1 << (number % 64));
    }

    /// Leaves what is in `other` too.
    pub(super) fn keep(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }

    pub(super) fn contains(&self, number: u32) -> bool {
        self.0[number as usize / 64] >> (number % 64) & 1 == 1
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        numbers(self.0.iter().copied())
    }

    /// What is in `other` too.
    pub(super) fn shared_with(&self, other: &Self) -> impl Iterator<Item = u32> {
        numbers(self.0.iter().zip(&other.0).map(|(own, other)| own & other))
    }
}

/// Its `fold` is two plain loops, so it is best gone through with `for_each` or `sum`.
fn numbers(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.zip(0..).flat_map(|(mut bits, word): (u64, u32)| {
        std::iter::from_fn(move || {
            let place = NonZeroU64::new(bits)?.trailing_zeros();
            bits &= bits - 1;
            Some(word * 64 + place)
        })
    })
}
