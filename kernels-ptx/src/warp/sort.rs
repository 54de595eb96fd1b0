//! A bitonic sort in registers, by teams of lanes. It is not stable.

use super::{ballot, broadcast, lane};
use crate::arch::thread;
use bytemuck::Pod;

/// Sorts the items of each team, so that its first lane has the first of them. A `team` is so many lanes: a power of two, from a
/// multiple of that on. Those of one warp may differ. Only lanes of 16 items form teams.
#[inline(always)]
pub(crate) fn sort<T: Pod, const N: usize>(
    items: &mut [T; N],
    team: u32,
    less: impl Fn(T, T) -> bool + Copy,
) {
    // Within a lane, Batcher's odd-even merges take a fifth fewer comparisons.
    for level in 0..N.ilog2() {
        for step in (0..level + 1).rev() {
            let (run, distance) = (1 << level, 1 << step);
            let is_first = |i: usize| {
                (i & distance == 0) == (distance == run) && (i ^ (i + distance)) < 2 * run
            };
            within_lane(items, distance, is_first, less);
        }
    }
    // Each merge of lanes first compares its halves in mirror order, so that all steps put the lesser item first.
    let mut lanes = 2;
    while N == 16 && ballot(lanes <= team) != 0 {
        thread::keep_rolled();
        across_lanes::<T, N, true>(items, lanes - 1, lanes <= team, less);
        let mut distance = lanes / 4;
        while distance != 0 {
            thread::keep_rolled();
            across_lanes::<T, N, false>(items, distance, lanes <= team, less);
            distance /= 2;
        }
        for step in (0..N.ilog2()).rev() {
            within_lane(items, 1 << step, |i| i >> step & 1 == 0, less);
        }
        lanes *= 2;
    }
}

/// Orders each item that `is_first` of a pair with the one a `distance` after it.
#[inline(always)]
fn within_lane<T: Pod, const N: usize>(
    items: &mut [T; N],
    distance: usize,
    is_first: impl Fn(usize) -> bool,
    less: impl Fn(T, T) -> bool,
) {
    for i in 0..N {
        if is_first(i) {
            let (first, second) = (items[i], items[i + distance]);
            (items[i], items[i + distance]) =
                if less(second, first) { (second, first) } else { (first, second) };
        }
    }
}

/// The same of lanes, if this one `takes_part`.
#[inline(always)]
fn across_lanes<T: Pod, const N: usize, const MIRRORED: bool>(
    items: &mut [T; N],
    mask: u32,
    takes_part: bool,
    less: impl Fn(T, T) -> bool,
) {
    // A lane that compares each item with itself keeps it, and needs no further test.
    let (partner, may_swap) = (lane() ^ if takes_part { mask } else { 0 }, takes_part | !MIRRORED);
    let kept = |own: T, theirs: T| {
        if may_swap & (less(theirs, own) == (lane() < partner)) { theirs } else { own }
    };
    for low in 0..N / 2 {
        let high = N - 1 - low;
        let theirs = [broadcast(items[low], partner), broadcast(items[high], partner)];
        items[low] = kept(items[low], theirs[usize::from(MIRRORED)]);
        items[high] = kept(items[high], theirs[usize::from(!MIRRORED)]);
    }
}
