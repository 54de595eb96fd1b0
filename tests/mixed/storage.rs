//! Owned temp storage is never filled, so each run has to cope with what any other left in it.

use warpfold::{
    Comparator, DeviceHistogram, DeviceMergeSort, DeviceRadixSort, DeviceReduce, DeviceScan,
    DeviceSegmentedScan, DeviceSelect, DeviceTopK, Direction, Is, Reducer,
};
use warpfold_reference::{self as reference, EvenBins, Exact, Scan};
use warpfold_tests::kernels::{Affine, Then, Xor};
use warpfold_tests::orders::ByBytes;
use warpfold_tests::{Cut, Tested, Trial, on_every_backend, with_segments};

on_every_backend!(
    runs_of_any_kind_and_length_take_turns,
    a_histogram_is_zeroed_before_it_is_counted
);

/// Among them are states of one sector and of several. On the emulator the longest states do not fit in the private
/// part and go to scratch, as the partials of the large reduce do anywhere.
fn runs_of_any_kind_and_length_take_turns<B: Tested>() {
    let checks: [fn(&mut Trial<B>); 9] = [
        selects,
        counts,
        scans,
        sorts,
        merge_sorts,
        reduces_by_key,
        reduces_large_items,
        scans_segments,
        finds_the_median,
    ];
    for seed in 0..4 {
        let mut t = Trial::seeded(seed).owning_temp();
        for _ in 0..50 {
            let longest = if B::ON_GPU { 400_000 } else { 30_000 };
            t.case.len = t.rng.usize(..longest) >> (2 * t.rng.u32(..2));
            checks[t.rng.usize(..checks.len())](&mut t);
        }
    }
}

/// With so little to count, a block is often done before the one that zeroes.
fn a_histogram_is_zeroed_before_it_is_counted<B: Tested>() {
    let mut t = Trial::<B>::plain().owning_temp();
    t.case.len = 300;
    (0..300).for_each(|_| counts(&mut t));
}

fn selects<B: Tested>(t: &mut Trial<B>) {
    let (items, threshold) = (t.bits::<i64>(t.case.len), t.rng.i64(..));
    let plan = DeviceSelect::r#if(&t.queue, items.len()).unwrap();
    let (input, mut output, mut count) = (t.input(&items), t.output(items.len()), t.output(1));
    t.with_temp(0, &mut |temp| {
        plan.run(
            temp,
            &input.view(),
            &mut output.view_mut(),
            &mut count.view_mut(),
            Is::less_than(threshold),
        )
    });
    output.expect(&reference::select_if(&items, |item| item < threshold));
}

fn scans<B: Tested>(t: &mut Trial<B>) {
    let items = t.bits::<u64>(t.case.len);
    let (plan, mut memory) =
        (DeviceScan::inclusive_sum(&t.queue, items.len()).unwrap(), t.input(&items));
    t.with_temp(0, &mut |temp| plan.run_in_place(temp, &mut memory.view_mut()));
    let (item, combine) = (&|index| items[index], &u64::wrapping_add);
    memory.expect(
        &Scan { len: items.len(), item, begins_run: &|_| false, combine, initial: None }
            .inclusive(),
    );
}

fn scans_segments<B: Tested>(t: &mut Trial<B>) {
    let cut = Cut::<B, u32>::apart(t, t.case.len, t.case.len);
    let mut items = t.bits::<u32>(cut.capacity);
    let (plan, mut memory) = (
        DeviceSegmentedScan::inclusive_sum(&t.queue, items.len(), cut.most).unwrap(),
        t.input(&items),
    );
    t.with_temp(0, &mut |temp| with_segments!(cut, segments => plan.run_in_place(temp, &mut memory.view_mut(), segments)));
    for at in cut.ranges.iter().flat_map(|range| range.clone().skip(1)) {
        items[at] = items[at].wrapping_add(items[at - 1]);
    }
    memory.expect(&items);
}

fn finds_the_median<B: Tested>(t: &mut Trial<B>) {
    let (mut keys, rank) = (t.bits::<i32>(t.case.len + 1), t.case.len / 2);
    let plan = DeviceTopK::nth(&t.queue, keys.len()).unwrap();
    let (input, ranks, mut median) = (t.input(&keys), t.input(&[rank as u32]), t.output(1));
    t.with_temp(0, &mut |temp| {
        plan.run(temp, &input.view(), &ranks.view(), &mut median.view_mut(), Direction::Ascending)
    });
    median.expect(&[*keys.select_nth_unstable(rank).1]);
}

fn sorts<B: Tested>(t: &mut Trial<B>) {
    let (keys, (order, expected)) = (t.bits::<i32>(t.case.len), t.order());
    let (plan, mut memory) =
        (DeviceRadixSort::sort_keys(&t.queue, keys.len()).unwrap(), t.input(&keys));
    t.with_temp(0, &mut |temp| plan.run_in_place(temp, &mut memory.view_mut(), order));
    memory.expect(&reference::sort(&keys, |a, b| expected.less(a, b)));
}

fn merge_sorts<B: Tested>(t: &mut Trial<B>) {
    let (keys, by_bytes) = (t.bits::<u32>(t.case.len), ByBytes(t.rng.u16(..)));
    let (plan, mut memory) =
        (DeviceMergeSort::sort_keys(&t.queue, keys.len()).unwrap(), t.input(&keys));
    t.with_temp(0, &mut |temp| plan.run_in_place(temp, &mut memory.view_mut(), by_bytes));
    memory.expect(&reference::sort(&keys, |a, b| by_bytes.less(a, b)));
}

fn reduces_by_key<B: Tested>(t: &mut Trial<B>) {
    let (then, keys) = (Then(u32::MAX), t.numbers::<u16>(t.len_of::<[Affine; 16]>()));
    let (maps, plan) = (
        t.maps::<16>(keys.len(), then),
        DeviceReduce::reduce_by_key(&t.queue, keys.len()).unwrap(),
    );
    let (key_memory, values, mut totals) = (t.input(&keys), t.input(&maps), t.output(keys.len()));
    let (mut no_keys, mut count) = (t.queue.alloc(0).unwrap(), t.queue.alloc(1).unwrap());
    t.with_temp(0, &mut |temp| {
        plan.run(
            temp,
            &key_memory.view(),
            &values.view(),
            &mut no_keys,
            &mut totals.view_mut(),
            &mut count,
            then,
        )
    });
    totals.expect(&reference::reduce_by_key(&keys, &maps, |a, b| then.combine(a, b)).1);
}

fn reduces_large_items<B: Tested>(t: &mut Trial<B>) {
    let items = t.bits::<[u32; 20]>(t.len_of::<[u32; 20]>());
    let (plan, input, mut total) =
        (DeviceReduce::reduce(&t.queue, items.len()).unwrap(), t.input(&items), t.output(1));
    t.with_temp(0, &mut |temp| plan.run(temp, &input.view(), &mut total.view_mut(), Xor, [0; 20]));
    total.expect(&[reference::reduce(&items, |item| item, |a, b| Xor.combine(a, b), [0; 20])]);
}

fn counts<B: Tested>(t: &mut Trial<B>) {
    let (samples, bins) = (t.bits::<u16>(t.case.len), 1 << t.rng.u32(..16));
    let plan = DeviceHistogram::histogram_even::<u16, u32>(&t.queue, samples.len(), bins).unwrap();
    let (input, mut output) = (t.input(&samples), t.output(bins));
    t.with_temp(0, &mut |temp| plan.run(temp, &input.view(), &mut output.view_mut(), 0..1 << 16));

    let range = EvenBins { lo: Exact::Int(0), hi: Exact::Int(1 << 16), closed: false, bins };
    output.expect(&Vec::from_iter(
        reference::histogram_even(&samples, range).into_iter().map(|count| count as u32),
    ));
}
