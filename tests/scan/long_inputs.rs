//! What shows only over many groups of tiles.

use crate::sums::expected;
use warpfold::{DeviceScan, Plus, Reducer};
use warpfold_reference::Scan;
use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{Tested, Trial, are_sums, keep_busy, on_every_backend, same, tile_items};

on_every_backend!(
    a_prefix_crosses_any_number_of_groups,
    float_scans_repeat_bit_for_bit,
    small_floats_are_not_lost_after_a_large_one
);

/// A tile sees 32 groups of 32 at once. The runs end in the tile's own group, in one nearby and in one out of sight.
fn a_prefix_crosses_any_number_of_groups<B: Tested>() {
    for (seed, tiles) in
        [(1, &[3, 70, 32, 1][..]), (2, &[33, 100, 31]), (3, &[1, 1100, 2]), (4, &[300])]
    {
        let (mut t, then) = (Trial::<B>::seeded(seed), Then(u32::MAX));
        let plan = |len| {
            DeviceScan::inclusive_scan_by_key::<u16, [Affine; 1], Then>(&t.queue, len).unwrap()
        };
        let tile = tile_items(&|len| plan(len).temp_storage_bytes());
        let keys: Vec<_> =
            (0_u16..).zip(tiles).flat_map(|(key, tiles)| vec![key; tiles * tile + 5]).collect();
        let maps = t.maps::<1>(keys.len(), then);

        let (item, begins_run) =
            (&|index| maps[index], &|index: usize| keys[index] != keys[index - 1]);
        let scan = Scan {
            len: keys.len(),
            item,
            begins_run,
            combine: &|a, b| then.combine(a, b),
            initial: None,
        };
        let (keys, maps) = (t.queue.upload(&keys).unwrap(), t.queue.upload(&maps).unwrap());
        same(
            &t.queue.download(&t.queue.inclusive_scan_by_key(&keys, &maps, then).unwrap()).unwrap(),
            &scan.inclusive(),
        );
    }
}

fn float_scans_repeat_bit_for_bit<B: Tested>() {
    let (mut t, runs) = (Trial::<B>::seeded(3), if B::ON_GPU { 100 } else { 4 });
    let tenths = t.queue.upload(&vec![0.1_f32; 1_000_000]).unwrap();
    // Doubles of every magnitude show any change in the order, as they have no wider type to be added in.
    let wild: Vec<_> = (0..400_000).map(|_| (t.rng.f64() - 0.5) * t.rng.f64().powi(-3)).collect();
    let (queue, keys) = (&t.queue, Vec::from_iter((0..400_000_u32).map(|index| index / 150_001)));
    let (wild, keys) = (queue.upload(&wild).unwrap(), queue.upload(&keys).unwrap());

    let scans = || {
        let doubles =
            [queue.inclusive_scan(&wild, Plus), queue.inclusive_scan_by_key(&keys, &wild, Plus)];
        let tenths = queue.download(&queue.inclusive_sum::<f32, f32>(&tenths).unwrap()).unwrap();
        (tenths, doubles.map(|sums| queue.download(&sums.unwrap()).unwrap()).concat())
    };
    let first = scans();
    assert!((f64::from(first.0[999_999]) - 100_000.001_5).abs() < 0.2, "{}", first.0[999_999]);
    keep_busy::<B>(|| {
        for again in (0..runs).map(|_| scans()) {
            same(&again.0, &first.0);
            same(&again.1, &first.1);
        }
    });
}

/// Each group of tiles adds just under half a unit in the last place, which a chain of `f32` would drop every time.
fn small_floats_are_not_lost_after_a_large_one<B: Tested>() {
    let queue = B::queue(4);
    let group = 32
        * tile_items(&|len| {
            DeviceScan::inclusive_sum::<f32, f32>(&queue, len).unwrap().temp_storage_bytes()
        });
    let mut items = vec![0.99 / group as f32; group * if B::ON_GPU { 200 } else { 44 }];
    items[0] = 16_777_216.0;
    let sums = queue.inclusive_sum::<f32, f32>(&queue.upload(&items).unwrap()).unwrap();
    are_sums(&queue.download(&sums).unwrap(), &expected(&items, &[], false));
}
