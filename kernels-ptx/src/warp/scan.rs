//! Reductions and scans across the lanes.

use super::batch::MOST_ROWS;
use super::{LANES, Mask, Shape, ballot, broadcast, from_above, from_below, lane};
use bytemuck::Pod;

const DISTANCES: [u32; 5] = [1, 2, 4, 8, 16];

/// Combines two parts, either of which may be missing. That spares operators an identity.
pub(crate) fn join<T>(left: Option<T>, right: Option<T>, combine: impl Fn(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, right) => left.or(right),
    }
}

/// Combines the lanes' parts in lane order. Only the first `lanes` have any. Lane 0 gets the result, the
/// others nothing.
///
/// A `neutral` value stands in for missing parts, which saves tracking them.
pub(crate) fn reduce<T: Pod>(
    part: Option<T>,
    lanes: u32,
    neutral: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let present = if neutral.is_some() { 0 } else { ballot(part.is_some()) >> lane() };
    let mut part = part.or(neutral);
    for distance in DISTANCES {
        // A test at every step would cost what it saves.
        if matches!(distance, 4 | 16) && lanes <= distance {
            break;
        }
        let above = from_above(part.unwrap_or(T::zeroed()), distance);
        let covered = ((1 << distance) - 1) << distance;
        if neutral.is_some() || lane().is_multiple_of(2 * distance) && present & covered != 0 {
            part = join(part, Some(above), &combine);
        }
    }
    part.filter(|_| lane() == 0)
}

/// The sum of this lane's value and those below it.
pub(crate) fn inclusive_sum<N: Pod + core::ops::AddAssign>(mut value: N) -> N {
    for distance in DISTANCES {
        let below = from_below(value, distance);
        if lane() >= distance {
            value += below;
        }
    }
    value
}

/// Combines, in order, the values from the nearest lane in `starts` (or lane 0) up to this one.
pub(crate) fn segmented_scan<T: Pod>(mut value: T, starts: u32, combine: impl Fn(T, T) -> T) -> T {
    let reach = ((starts | 1) << (LANES - 1 - lane())).leading_zeros();
    for distance in DISTANCES {
        let below = from_below(value, distance);
        if distance <= reach {
            value = combine(below, value);
        }
    }
    value
}

/// The places that the kept items of a batch take when they close ranks.
pub struct Ranks {
    pub(crate) keep: Mask,
    /// How many kept items come before this lane's run of each row.
    pub(crate) before: [u32; MOST_ROWS],
    /// How many come before the next batch.
    pub(crate) end: u32,
}

impl Ranks {
    /// Ranks a batch that follows `start` kept items.
    pub(crate) fn new<S: Shape>(keep: Mask, start: u32) -> Self {
        // Several rows' counts share a word, so that one scan serves them all.
        let bits = if S::RUN * LANES < 256 { 8 } else { 16 };
        let rows_per_word = u32::BITS / bits;
        let field =
            |word: u32, row: u32| (word >> (row % rows_per_word * bits)) & ((1 << bits) - 1);

        let mut ranks = Self { keep, before: [0; MOST_ROWS], end: start };
        for word in 0..S::ROWS.div_ceil(rows_per_word) {
            let rows = word * rows_per_word..S::ROWS.min((word + 1) * rows_per_word);
            let count = |row: u32| keep[row as usize].count_ones() << (row % rows_per_word * bits);
            let counts: u32 = rows.clone().map(count).sum();
            let through = inclusive_sum(counts);
            let totals = broadcast(through, LANES - 1);
            for row in rows {
                ranks.before[row as usize] = ranks.end + field(through - counts, row);
                ranks.end += field(totals, row);
            }
        }
        ranks
    }

    pub(crate) fn keeps(&self, row: u32, item: u32) -> bool {
        self.keep[row as usize] & (1 << item) != 0
    }
}
