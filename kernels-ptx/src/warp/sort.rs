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
    // Each merge first compares its halves in mirror order, so that all steps put the lesser item first.
    for level in 0..N.ilog2() {
        within_lane(items, (2 << level) - 1, less);
        for step in (0..level).rev() {
            within_lane(items, 1 << step, less);
        }
    }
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
            within_lane(items, 1 << step, less);
        }
        lanes *= 2;
    }
}

/// Orders each pair of items whose indices differ in the bits of `mask`.
#[inline(always)]
fn within_lane<T: Pod, const N: usize>(
    items: &mut [T; N],
    mask: usize,
    less: impl Fn(T, T) -> bool,
) {
    for i in 0..N {
        if i < i ^ mask {
            let (first, second) = (items[i], items[i ^ mask]);
            (items[i], items[i ^ mask]) =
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
    let partner = lane() ^ mask;
    let kept = |own: T, theirs: T| {
        if takes_part & (less(theirs, own) == (lane() < partner)) { theirs } else { own }
    };
    for low in 0..N / 2 {
        let high = N - 1 - low;
        let theirs = [broadcast(items[low], partner), broadcast(items[high], partner)];
        items[low] = kept(items[low], theirs[usize::from(MIRRORED)]);
        items[high] = kept(items[high], theirs[usize::from(!MIRRORED)]);
    }
}
