//! Where the tiles of a merge begin in its runs.
//!
//! The *split* of a tile says how many earlier results come from each run. A *team* of lanes searches for it. With a bad
//! comparator the search still ends, and takes no more from any run than it has.

use crate::memory::Span;
use crate::ops::Comparator;
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// Has each `team` of lanes, a power of two and at least `WAYS`, search for the split after so many `results` of a merge of
/// two or four runs. Some lane of the team calls `found` with each run's index and count.
#[inline(always)]
pub(super) fn search<K: Pod, const WAYS: usize>(
    run: impl Fn(u32) -> Span<K>,
    results: u64,
    team: u32,
    order: &impl Comparator<K>,
    found: impl Fn(u32, u64),
) {
    let member = warp::lane() & (team - 1);
    // Samples take more trips to memory, but neighbouring tiles share more of them. The least team is for when that counts.
    if WAYS == 2 && team != 2 {
        let from_left = along_path([run(0), run(1)], results, team, order);
        if member == 0 {
            found(0, from_left);
            found(1, results - from_left);
        }
    } else {
        let samples = team / WAYS as u32;
        let count = by_samples::<K, WAYS>(run, results, samples, order);
        if member & (samples - 1) == 0 {
            found(member >> samples.trailing_zeros(), count);
        }
    }
}

/// How many of the first `results` come from the left run. That is a search along the merge path.
#[inline(always)]
fn along_path<K: Pod>(
    [left, right]: [Span<K>; 2],
    results: u64,
    team: u32,
    order: &impl Comparator<K>,
) -> u64 {
    let (least, most) = (results.saturating_sub(right.len()), results.min(left.len()));
    let goes_first =
        |index: u64| !order.less(right.nearest(results - index - 1), left.nearest(index));
    least + warp::partition_point(most - least, team, |ahead| goes_first(least + ahead))
}

/// How many of the first `results` come from the lane's own run. Each run has so many lanes. The first or the last is not empty.
///
/// In each round, what is left of the runs is cut into stretches of one length, and the lanes load the last key of the first
/// few as *samples*. If a sample is the nth among all of them, at most n stretches and part of one of each other run go before it.
/// The stretches that are thus sure to be among the results are taken, and the next round has shorter ones. Their lengths are
/// powers of two, so that the teams of neighbouring tiles load the same samples for as long as can be.
#[inline(always)]
fn by_samples<K: Pod, const WAYS: usize>(
    run: impl Fn(u32) -> Span<K>,
    results: u64,
    samples: u32,
    order: &impl Comparator<K>,
) -> u64 {
    let (ways, lane) = (WAYS as u32, warp::lane());
    let (team, spare) = (ways * samples, ways - 1);
    let (leader, way, sample) =
        (lane & !(team - 1), (lane >> samples.trailing_zeros()) % ways, lane & (samples - 1));
    let lanes = |votes: u32, first: u32, len: u32| (votes >> first) & (u32::MAX >> (LANES - len));
    // A comparator sees only keys of the input.
    let (own, any) = (run(way), run(0).or(run(0).len() != 0, run(ways - 1)));
    let key_at = |run: Span<K>, index: u64| run.or(index < run.len(), any).nearest(index);

    let (mut taken, mut left) = (0, results);
    while warp::ballot(left != 0) != 0 {
        let shift = ((left + u64::from(spare)) >> samples.max(ways).trailing_zeros() | 1).ilog2();
        let index = taken + (u64::from(sample + 1) << shift) - 1;
        let (key, exists) = (key_at(own, index), index < own.len());
        let existing = warp::ballot(exists);

        let goes_before = |other: u32, sample: u32| {
            let source = leader + other * samples + sample;
            // Of a wide key, a comparator may read little.
            let theirs = match size_of::<K>() {
                ..=16 => warp::broadcast(key, source),
                _ => key_at(run(other), warp::broadcast(index, source)),
            };
            // Ties go to the earlier run.
            let (first, second) = if other < way { (key, theirs) } else { (theirs, key) };
            (existing >> source & 1 != 0) & (order.less(first, second) != (other < way))
        };
        // The binary searches among the samples of each other run go side by side.
        let (mut before, mut range) = ([0; WAYS], samples);
        while range != 0 {
            let step = range.div_ceil(2);
            for ahead in 1..ways {
                let before = &mut before[ahead as usize];
                *before += step * u32::from(goes_before((way + ahead) % ways, *before + step - 1));
            }
            range /= 2;
        }

        // After all samples of a run, any more of that run might go before this one.
        let is_known = before.iter().fold(true, |is_known, &before| is_known & (before < samples));
        let nth = 1 + sample + before.iter().sum::<u32>();
        let sure = warp::ballot(
            exists & is_known & (u64::from(nth + spare) << shift <= left + u64::from(spare)),
        );
        let [own, all] = [lanes(sure, lane - sample, samples), lanes(sure, leader, team)]
            .map(|votes| u64::from(votes.count_ones()) << shift);
        // Only a bad comparator takes none, or too many.
        (taken, left) =
            if all != 0 && all <= left { (taken + own, left - all) } else { (taken, 0) };
    }
    taken
}
