//! Every reduction of segments against the reference.

use bytemuck::Pod;
use half::{bf16, f16};
use warpfold::{
    Compiled, Counted, DeviceSegmentedReduce, Extreme, Index, Plus, Reducer, SumOf, Transform, kind,
};
use warpfold_reference::{self as reference, Value, each_segment};
use warpfold_tests::kernels::{Affine, HashStep, Then};
use warpfold_tests::{
    Cut, Item, Tested, Trial, are_sums, checks, properties, same, same_value, with_segments,
};

properties! {
    sums_in_the_item_type, 32 cases: checks!(own_sums: u8, i16, i32, u64, f32, f64);
    sums_in_the_wide_type, 20 cases: checks!(wide_sums: u8, i8, u16, i16, u32, i32, f16, bf16, f32);
    finds_extremes, 48 cases: checks!(extremes: i8, bf16, f32, u64);
    finds_where_they_are, 24 cases: checks!(arg_extremes: u8, f16, f32, i64; by (i32, u64));
    counts_what_passes, 20 cases: checks!(count_if: i8, u16, f32, f64);
    keeps_the_order_of_an_operator, 40 cases: [checks!(in_order: [Affine; 1], [Affine; 16]), checks!(hashes: i64)].concat();
}

/// Runs a plan on exactly its temp storage, over a counted input, and checks the sums.
fn sums<B: Tested, T: Item, S: SumOf<T> + Value, I: Index + Item>(t: &mut Trial<B>) {
    let wanted = t.len_of::<T>();
    let (limit, len) = t.limit(wanted);
    let cut = Cut::<B, I>::new(t, wanted, len);
    let (items, limits) =
        (t.numbers::<T>(cut.capacity), [cut.capacity, cut.most].map(|len| t.max_items(len)));
    let plan = DeviceSegmentedReduce::sum::<T, S>(&t.queue, limits[0], limits[1]).unwrap();
    let (input, mut output) = (t.input(&items), t.output(cut.most));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => plan.run(temp, &Counted::new(&input.view(), &limit), segments, &mut output.view_mut()))
    });
    are_sums(
        &output.first(cut.ranges.len()),
        &each_segment(&items, &cut.ranges, |items| reference::sum(items, T::zeroed())),
    );
}

/// Segments of a whole input of numbers.
fn whole<B: Tested, T: Item, I: Index + Item>(t: &mut Trial<B>) -> (Cut<B, I>, Vec<T>) {
    let cut = Cut::new(t, t.len_of::<T>(), t.len_of::<T>());
    let items = t.numbers(cut.capacity);
    (cut, items)
}

fn own_sums<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    if t.case.variant != 0 {
        return sums::<B, T, T, i32>(t);
    }
    let ((cut, items), initial) = (whole::<B, T, u32>(t), t.numbers::<T>(1)[0]);
    let input = t.input(&items);
    let got = with_segments!(cut, segments => t.queue.segmented_reduce(&input.view(), segments, Plus, initial));
    let expected = each_segment(&items, &cut.ranges, |items| {
        reference::sum(&[&[initial], items].concat(), T::zeroed())
    });
    are_sums(&t.queue.download(&got.unwrap()).unwrap(), &expected);
}

fn wide_sums<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    sums::<B, T, T::Wide, u64>(t);
}

#[track_caller]
fn same_values<T: Item>(got: &[T], expected: Vec<T>) {
    assert_eq!(got.len(), expected.len());
    got.iter().zip(expected).for_each(|(&got, expected)| same_value(Some(got), Some(expected)));
}

fn extremes<B: Tested, T: Item>(t: &mut Trial<B>) {
    let ((cut, items), initial) = (whole::<B, T, i64>(t), T::special(&mut t.rng));
    let (guarded, queue) = (t.input(&items), t.queue.clone());
    let (input, read) = (&guarded.view(), |buffer| queue.download(&buffer).unwrap());
    let [min, max] = [(reference::min as fn(&[T]) -> _, T::ENDS[1]), (reference::max, T::ENDS[0])]
        .map(|(of, empty)| {
            each_segment(&items, &cut.ranges, |items| match t.case.variant {
                // With no finite item, it is a NaN.
                2 => of(&reference::select_if(items, T::is_finite))
                    .or(items.first().map(|_| T::ENDS[0].step(1)))
                    .unwrap_or(empty),
                3 => of(&[items, &[initial]].concat()).unwrap(),
                _ => of(items).unwrap_or(empty),
            })
        });
    let got = with_segments!(cut, segments => match t.case.variant {
        0 => [queue.segmented_min(input, segments), queue.segmented_max(input, segments)].map(Result::unwrap).map(read),
        1 => <[_; 2]>::from(queue.segmented_min_max(input, segments).unwrap()).map(read),
        2 => {
            let plan = DeviceSegmentedReduce::min_max(&queue, items.len(), cut.most).unwrap();
            let (mut min, mut max) = (t.output(cut.most), t.output(cut.most));
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| plan.run_finite(temp, input, segments, &mut min.view_mut(), &mut max.view_mut()));
            [min, max].map(|output| output.first(cut.ranges.len()))
        }
        _ => [Extreme::min(), Extreme::max()].map(|op| read(queue.segmented_reduce(input, segments, op, initial).unwrap())),
    });
    same_values(&got[0], min);
    same_values(&got[1], max);
}

fn arg_extremes<B: Tested, T: Item, I: Index + Item>(t: &mut Trial<B>) {
    let ((cut, items), is_max) = (whole::<B, T, I>(t), t.case.variant % 2 == 1);
    let (guarded, queue) = (t.input(&items), &t.queue);
    let (indices, values) = with_segments!(cut, segments => match is_max {
        true => queue.segmented_arg_max::<T, I>(&guarded.view(), segments),
        false => queue.segmented_arg_min::<T, I>(&guarded.view(), segments),
    })
    .unwrap();
    let expected = each_segment(&items, &cut.ranges, |items| {
        let found = if is_max { reference::arg_max(items) } else { reference::arg_min(items) };
        found.unwrap_or((
            usize::MAX,
            items.first().copied().unwrap_or(T::ENDS[usize::from(!is_max)]),
        ))
    });
    let (places, expected): (Vec<_>, _) = expected.into_iter().unzip();
    same(&queue.download(&indices).unwrap(), &I::indices(&places));
    same_values(&queue.download(&values).unwrap(), expected);
}

fn count_if<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (cut, items) = whole::<B, T, u32>(t);
    let ((predicate, keep), input) = (t.predicate(&items), t.input(&items));
    let counts = with_segments!(cut, segments => t.queue.segmented_count_if::<T, u32, _>(&input.view(), segments, predicate));
    let expected =
        each_segment(&items, &cut.ranges, |items| reference::count_if(items, &*keep) as u32);
    same(&t.queue.download(&counts.unwrap()).unwrap(), &expected);
}

fn in_order<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Then: Reducer<T> + Compiled<kind::SegmentedReduce, T>,
{
    let (cut, then) = (Cut::<B, u32>::new(t, t.len_of::<T>(), t.len_of::<T>()), Then(u32::MAX));
    let maps = t.maps::<1>((cut.capacity + 1) * size_of::<T>() / size_of::<Affine>(), then);
    let (&initial, maps) = bytemuck::cast_slice::<_, T>(&maps).split_first().unwrap();
    let input = t.input(maps);
    let got = with_segments!(cut, segments => t.queue.segmented_reduce(&input.view(), segments, then, initial));
    let expected = each_segment(maps, &cut.ranges, |maps| {
        reference::reduce(maps, |map| map, |left, right| then.combine(left, right), initial)
    });
    same(&t.queue.download(&got.unwrap()).unwrap(), &expected);
}

fn hashes<B: Tested, I: Index + Item>(t: &mut Trial<B>) {
    let ((cut, bytes), then, step) = (whole::<B, u8, I>(t), Then(u32::MAX), HashStep(31));
    let (input, [initial]) = (t.input(&bytes), t.maps::<1>(1, then)[0]);
    let got = with_segments!(cut, segments => t.queue.segmented_transform_reduce(&input.view(), segments, step, then, initial));
    let expected = each_segment(&bytes, &cut.ranges, |bytes| {
        reference::reduce(
            bytes,
            |byte| step.apply(byte),
            |left, right| then.combine(left, right),
            initial,
        )
    });
    same(&t.queue.download(&got.unwrap()).unwrap(), &expected);
}
