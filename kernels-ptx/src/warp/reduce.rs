//! One value from the parts of a warp's lanes.

use super::shuffle::from_above;
use super::{LANES, ballot, broadcast, distances, lane};
use bytemuck::Pod;

/// Combines two parts, either of which may be missing. That spares operators an identity.
pub(crate) fn join<T>(left: Option<T>, right: Option<T>, combine: impl Fn(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, right) => left.or(right),
    }
}

/// Gives every lane what all have joined, in any order. `neutral` changes nothing that it is joined to.
#[inline(always)]
pub(crate) fn all_reduce<T: Pod>(own: T, neutral: T, join: impl Fn(T, T) -> T) -> T {
    broadcast(reduce(Some(own), LANES, Some(neutral), join).unwrap_or(neutral), 0)
}

/// Combines the lanes' parts in lane order. Only the first `lanes` have any. Lane 0 gets the result, the
/// others nothing.
///
/// A `neutral` value stands in for missing parts, which saves tracking them.
#[inline(always)]
pub(crate) fn reduce<T: Pod>(
    part: Option<T>,
    lanes: u32,
    neutral: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let present = if neutral.is_some() { 0 } else { ballot(part.is_some()) >> lane() };
    let mut part = part.or(neutral);
    for distance in distances::<T>() {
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
