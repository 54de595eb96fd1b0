//! Inputs of many tiles, and runs of one key that are carried through them under an operator that does not commute.

use warpfold::{Compiled, Counted, DeviceReduce, DeviceScan, DeviceSelect, Is, Reducer, kind};
use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{Tested, Trial, on_every_backend, same, tile_items};

on_every_backend!(
    a_run_may_span_a_thousand_tiles,
    a_wide_prefix_is_never_read_half_replaced,
    a_counted_input_may_have_more_tiles_than_blocks
);

/// A tile looks back over at most 32 groups of 32 before it waits for another to have done so.
fn a_run_may_span_a_thousand_tiles<B: Tested>() {
    for (seed, tiles) in [(1, &[3, 70, 32, 1][..]), (2, &[33, 100]), (3, &[1, 1100, 2])] {
        check::<B, 1>(seed, tiles);
    }
}

fn a_wide_prefix_is_never_read_half_replaced<B: Tested>() {
    (0..4).for_each(|seed| check::<B, 16>(seed, &[170, 130]));
}

/// The blocks then draw their tiles from a counter, which each run must leave at zero for the next.
fn a_counted_input_may_have_more_tiles_than_blocks<B: Tested>() {
    let mut t = Trial::<B>::plain().owning_temp();
    let items = t.bits::<u64>(if B::ON_GPU { 10_000_000 } else { 200_000 });
    let (select, scan) = (
        DeviceSelect::r#if(&t.queue, items.len()).unwrap(),
        DeviceScan::inclusive_sum(&t.queue, items.len()).unwrap(),
    );
    let input = t.queue.upload(&items).unwrap();
    for len in [items.len(), 1000, items.len() / 5 * 3 + 1, 0, items.len() - 1] {
        let (limit, mut count) = (t.queue.upload(&[len as u64]).unwrap(), t.output(1));
        let (input, mut kept, mut sums) =
            (Counted::new(&input, &limit), t.output(items.len()), t.output(items.len()));
        t.with_temp(0, &mut |temp| {
            select.run(
                temp,
                &input,
                &mut kept.view_mut(),
                &mut count.view_mut(),
                Is::less_than(1 << 63),
            )?;
            scan.run(temp, &input, &mut sums.view_mut())
        });
        kept.expect(&warpfold_reference::select_if(&items[..len], |item| item < 1 << 63));
        sums.expect(&Vec::from_iter(items[..len].iter().scan(0_u64, |sum, &item| {
            *sum = sum.wrapping_add(item);
            Some(*sum)
        })));
    }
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
