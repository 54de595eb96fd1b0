//! Runs of one key that are carried through many tiles, under an operator that does not commute.

use warpfold::{Compiled, DeviceReduce, Reducer, kind};
use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{Tested, Trial, on_every_backend, same, tile_items};

on_every_backend!(a_run_may_span_a_thousand_tiles, a_wide_prefix_is_never_read_half_replaced);

/// A tile looks back over at most 32 groups of 32 before it waits for another to have done so.
fn a_run_may_span_a_thousand_tiles<B: Tested>() {
    for (seed, tiles) in [(1, &[3, 70, 32, 1][..]), (2, &[33, 100]), (3, &[1, 1100, 2])] {
        check::<B, 1>(seed, tiles);
    }
}

fn a_wide_prefix_is_never_read_half_replaced<B: Tested>() {
    (0..4).for_each(|seed| check::<B, 16>(seed, &[170, 130]));
}

/// Reduces runs that are a little longer than these numbers of tiles.
fn check<B: Tested, const N: usize>(seed: u64, runs: &[usize])
where
    Then: Compiled<kind::ReduceByKey, u16, [Affine; N]>,
{
    let (mut t, then) = (Trial::<B>::seeded(seed), Then(u32::MAX));
    let plan = |len| DeviceReduce::reduce_by_key::<u16, [Affine; N], Then>(&t.queue, len).unwrap();
    let tile = tile_items(&|len| plan(len).temp_storage_bytes());
    let keys: Vec<_> =
        (0_u16..).zip(runs).flat_map(|(key, tiles)| vec![key; tiles * tile + 5]).collect();
    let maps = t.maps::<N>(keys.len(), then);
    let expected = warpfold_reference::reduce_by_key(&keys, &maps, |a, b| then.combine(a, b)).1;

    let (keys, maps) = (t.queue.upload(&keys).unwrap(), t.queue.upload(&maps).unwrap());
    let (_, totals) = t.queue.reduce_by_key(&keys, &maps, then).unwrap();
    same(&t.queue.download(&totals).unwrap(), &expected);
}
