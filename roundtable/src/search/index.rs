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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{Field, TIME};

    /// Sizes differ, and many sides tie.
    fn extent(number: usize) -> Cuboid {
        let low = [number * 37 % 211, number * 11 % 17, number % 5].map(|side| side as f64);
        Cuboid { low, high: low.map(|side| side + (number % 4) as f64) }
    }

    #[test]
    fn the_index_finds_what_a_scan_does_while_reports_come_and_are_replaced() {
        let mut field = Field::new(1);
        // So many places that most marks have no set of their own.
        for number in 0..5 * SETS {
            field.push(extent(number), &[1.0]);
            for replaced in [None, Some(number / 2)] {
                replaced.into_iter().for_each(|report| field.replace(report, extent(number / 3), &[1.0]));
                let mut cuboid = extent(7 * number);
                cuboid.high[0] += (number % 90) as f64;
                (cuboid.low[TIME], cuboid.high[TIME]) = (f64::NEG_INFINITY, f64::INFINITY);
                let over: Vec<usize> = field.over(&cuboid).iter().map(|report| report as usize).collect();
                assert_eq!(over, field.within(&cuboid));
            }
        }
    }
}
