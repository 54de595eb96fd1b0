//! Runs of one key that are carried through many tiles, under an operator that does not commute.

use crate::kernels::{Affine, Then};
use crate::support::{Tested, Trial};
use warpfold::Reducer;

on_every_backend!(a_run_of_keys_may_span_a_thousand_tiles);

/// A tile looks back over at most 32 groups of 32 before it waits for another to have done so.
fn a_run_of_keys_may_span_a_thousand_tiles<B: Tested>() {
    const TILE: usize = 4096;
    let then = Then(u32::MAX);
    for (seed, tiles) in [(1, &[3, 70, 32, 1][..]), (2, &[33, 100]), (3, &[1, 1100, 2])] {
        let mut t = Trial::<B>::seeded(seed);
        let runs = (0_u16..).zip(tiles).map(|(key, tiles)| vec![key; tiles * TILE + 5]);
        let keys = runs.collect::<Vec<_>>().concat();
        let maps: Vec<_> =
            t.bits::<Affine>(keys.len()).into_iter().map(|map| [then.admit(map)]).collect();
        let expected = warpfold_reference::reduce_by_key(&keys, &maps, |a, b| then.combine(a, b)).1;

        let (keys, maps) = (t.queue.upload(&keys).unwrap(), t.queue.upload(&maps).unwrap());
        let (_, totals) = t.queue.reduce_by_key(&keys, &maps, then).unwrap();
        assert_eq!(t.queue.download(&totals).unwrap(), expected);
    }
}
