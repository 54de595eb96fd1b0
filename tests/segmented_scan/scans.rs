//! Every scan of segments against the reference.

use bytemuck::Pod;
use half::{bf16, f16};
use warpfold::{Compiled, Counted, DeviceSegmentedScan, Reducer, SumOf, kind};
use warpfold_reference::{self as reference, Scan, Sum, Value};
use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{
    Combine, Cut, Item, Tested, Trial, are_sums, checks, properties, same, with_segments,
};

properties! {
    sums_in_the_item_type, 24 cases: checks!(own_sums: u8, i16, i32, u64, f32, f64);
    sums_in_the_wide_type, 10 cases: checks!(wide_sums: u8, i8, u16, i16, u32, i32, f16, bf16, f32);
    keeps_running_extremes, 24 cases: checks!(extremes: i8, bf16, f32, u64);
    keeps_the_order_of_an_operator, 40 cases: checks!(in_order: [Affine; 1], [Affine; 16]);
}

/// The scan of one segment.
fn scanned<A: Copy + Send + Sync>(
    items: &[A],
    combine: Combine<'_, A>,
    initial: Option<A>,
) -> Vec<A> {
    let scan = Scan {
        len: items.len(),
        item: &|index| items[index],
        begins_run: &|_| false,
        combine,
        initial,
    };
    if initial.is_some() { scan.exclusive() } else { scan.inclusive() }
}

/// Checks the sums in each segment of a counted input, and that the rest is as it should be.
fn sums<B: Tested, T: Item, S: SumOf<T> + Value>(t: &mut Trial<B>) {
    let ((limit, len), is_exclusive) = (t.limit(t.len_of::<S>()), t.rng.bool());
    let cut = Cut::<B, i64>::apart(t, t.len_of::<S>(), len);
    let (items, limits) =
        (t.numbers::<T>(cut.capacity), [cut.capacity, cut.most].map(|len| t.max_items(len)));
    let (guarded, mut output, queue) =
        (t.input(&items), t.output::<S>(items.len()), t.queue.clone());
    let (view, mut others) = (guarded.view(), output.read());
    let input = &Counted::new(&view, &limit);
    let got = with_segments!(cut, segments => match (t.case.variant == 3, is_exclusive) {
        (true, _) => {
            others = vec![S::zeroed(); len.min(items.len())];
            let sums = if is_exclusive { queue.segmented_exclusive_sum(input, segments) } else { queue.segmented_inclusive_sum(input, segments) };
            queue.download(&sums.unwrap()).unwrap()
        }
        (_, true) => {
            let plan = DeviceSegmentedScan::exclusive_sum(&queue, limits[0], limits[1]).unwrap();
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| plan.run(temp, input, segments, &mut output.view_mut()));
            output.read()
        }
        _ => {
            let plan = DeviceSegmentedScan::inclusive_sum(&queue, limits[0], limits[1]).unwrap();
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| plan.run(temp, input, segments, &mut output.view_mut()));
            output.read()
        }
    });
    let (terms, initial) = (
        Vec::from_iter(items.into_iter().map(Sum::of)),
        is_exclusive.then(|| Sum::of(T::zeroed())),
    );
    let expected = reference::each_segment(&terms, &cut.ranges, |terms| {
        scanned(terms, &|a, b| a + b, initial)
    });
    are_sums(&reference::pack(&got, &cut.ranges).0, &expected.concat());
    same(&got, &reference::replace_segments(others, &cut.ranges, |segment| got[segment].to_vec()));
}

fn own_sums<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    sums::<B, T, T>(t);
}

fn wide_sums<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    sums::<B, T, T::Wide>(t);
}

fn extremes<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (items, (op, combine)) = (t.with_one_nan::<T>(t.len_of::<T>() + 1), t.extreme());
    any_operator(t, &items, op, &*combine);
}

fn in_order<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Then: Reducer<T> + Compiled<kind::SegmentedScan, T>,
{
    let then = Then(u32::MAX);
    let maps = t.maps::<1>((t.len_of::<T>() + 1) * size_of::<T>() / size_of::<Affine>(), then);
    any_operator(t, bytemuck::cast_slice(&maps), then, &|left, right| then.combine(left, right));
}

/// The first of the `items` is the initial value, if there is one.
fn any_operator<B: Tested, T: Pod + Send + Sync, R>(
    t: &mut Trial<B>,
    items: &[T],
    op: R,
    combine: Combine<'_, T>,
) where
    R: Reducer<T> + Compiled<kind::SegmentedScan, T>,
{
    let (cut, initial) = (
        Cut::<B, u32>::apart(t, items.len() - 1, items.len() - 1),
        t.rng.bool().then_some(items[0]),
    );
    let (items, queue) = (&items[1..=cut.capacity], t.queue.clone());
    let (mut input, mut output, variant) = (t.input(items), t.output(items.len()), t.case.variant);
    let (through, before) = (
        DeviceSegmentedScan::inclusive_scan(&queue, items.len(), cut.most).unwrap(),
        DeviceSegmentedScan::exclusive_scan(&queue, items.len(), cut.most).unwrap(),
    );
    t.with_temp(through.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => match (variant < 2, initial) {
            (true, None) => through.run_in_place(temp, &mut input.view_mut(), segments, op),
            (true, Some(initial)) => before.run_in_place(temp, &mut input.view_mut(), segments, op, initial),
            (false, None) => through.run(temp, &input.view(), segments, &mut output.view_mut(), op),
            (false, Some(initial)) => before.run(temp, &input.view(), segments, &mut output.view_mut(), op, initial),
        })
    });
    let expected = |segment| scanned(&items[segment], combine, initial);
    if variant < 2 {
        input.expect(&reference::replace_segments(items.to_vec(), &cut.ranges, expected))
    } else {
        output.expect_in(&cut.ranges, expected)
    }
}
