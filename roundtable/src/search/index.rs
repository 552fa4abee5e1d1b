//! What the search works out once for a field, so that no move has to sort, or to read what it cannot reach.

use super::Cuboid;
use super::set::Set;

/// A ruler keeps about so many sets for a side, which is one word for each extent.
const SETS: usize = 64;

/// Some extents in the order in which one side of a box takes them in as it moves out.
#[derive(Debug)]
pub(super) struct Ruler {
    /// The positions at which it does, ascending and measured as by [`Cuboid::needs`].
    pub(super) marks: Vec<f64>,
    /// Each extent's mark.
    pub(super) ranks: Vec<u32>,
    order: Vec<u32>,
    /// For each number of marks, how many extents of `order` they take in, and the first of `sets` that has them all.
    taken: Vec<[usize; 2]>,
    /// The first so many of `order`. Any other beginning of it is one of these less a few extents.
    sets: Vec<(usize, Set)>,
}

impl Ruler {
    /// For the high (0) or the low (1) `side` on an axis.
    pub(super) fn new(extents: &[Cuboid], axis: usize, side: usize) -> Self {
        let mut sorted: Vec<(f64, u32)> =
            extents.iter().map(|extent| extent.needs(axis)[side]).zip(0..).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let order: Vec<u32> = sorted.iter().map(|&(_, extent)| extent).collect();

        let (mut marks, mut ranks) = (Vec::new(), vec![0; extents.len()]);
        let (mut taken, mut sets) = (vec![[0, 0]], vec![(0, Set::of([], extents.len()))]);
        let mut count = 0;
        for equals in sorted.chunk_by(|a, b| a.0 == b.0) {
            equals.iter().for_each(|&(_, extent)| ranks[extent as usize] = marks.len() as u32);
            marks.push(equals[0].0);
            count += equals.len();
            taken.push([count, sets.len()]);
            let (covered, last) = &sets[sets.len() - 1];
            if count - covered > extents.len() / SETS || count == extents.len() {
                let mut set = last.clone();
                set.insert(order[*covered..count].iter().copied());
                sets.push((count, set));
            }
        }
        Self { marks, ranks, order, taken, sets }
    }

    /// How many marks the side has reached if it lies so far out.
    pub(super) fn reached(&self, position: f64) -> usize {
        self.marks.partition_point(|&mark| mark <= position)
    }

    /// Leaves of `extents` those that it has taken in by then.
    pub(super) fn narrow(&self, extents: &mut Set, position: f64) {
        let [count, set] = self.taken[self.reached(position)];
        let (covered, set) = &self.sets[set];
        extents.keep(set);
        self.order[count..*covered].iter().for_each(|&extent| extents.remove(extent));
    }
}

/// The reports of each place.
#[derive(Debug)]
pub(super) struct ByPlace {
    /// Where each place's entries begin, and last of all where they end.
    starts: Vec<u32>,
    entries: Vec<[u32; 2]>,
}

impl ByPlace {
    /// From each report's place and period, by counting.
    pub(super) fn new(cells: &[[u32; 2]], places: usize) -> Self {
        let mut starts = vec![0; places + 1];
        cells.iter().for_each(|&[place, _]| starts[place as usize] += 1);
        for place in 0..places {
            starts[place + 1] += starts[place];
        }
        let mut entries = vec![[0; 2]; cells.len()];
        for (report, &[place, period]) in cells.iter().enumerate().rev() {
            starts[place as usize] -= 1;
            entries[starts[place as usize] as usize] = [report as u32, period];
        }
        Self { starts, entries }
    }

    /// The number and the period of each of its reports, in the order of their numbers.
    pub(super) fn at(&self, place: u32) -> &[[u32; 2]] {
        &self.entries[self.starts[place as usize] as usize..self.starts[place as usize + 1] as usize]
    }
}
