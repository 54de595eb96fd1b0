//! Searches in segments against the reference.

use bytemuck::Pod;
use half::f16;
use warpfold::{Comparator, Compiled, Index, KeyOrder, kind};
use warpfold_reference::{self as reference, replace_segments};
use warpfold_tests::orders::ByBytes;
use warpfold_tests::{Cut, Item, Less, Tested, Trial, checks, properties, same, with_segments};

properties! {
    finds_bounds, 10 cases: [checks!(numbers: u8, i16, i32, u64, f16, f32, f64), checks!(records: i64)].concat();
}

fn numbers<B: Tested, K: Item>(t: &mut Trial<B>) {
    let (keys, (order, model)) = (t.numbers::<K>(t.len_of::<u64>() + 1), t.order());
    bounds::<B, K, u32, _>(t, &keys, KeyOrder::from(order), &|a, b| model.less(a, b));
}

fn records<B: Tested, I: Index + Item>(t: &mut Trial<B>) {
    let (keys, order) = (t.bits::<[u32; 5]>(t.len_of::<[u32; 5]>() + 1), ByBytes(0x0f0f));
    bounds::<B, _, I, _>(t, &keys, order, &|a, b| order.less(a, b));
}

fn bounds<B: Tested, K: Pod + Send + Sync, I: Index + Item, C>(
    t: &mut Trial<B>,
    keys: &[K],
    order: C,
    less: Less<'_, K>,
) where
    C: Comparator<K> + Compiled<kind::SegmentedSearch, K>,
{
    let cut = Cut::<B, i32>::apart(t, keys.len() - 1, keys.len() - 1);
    let sorted = replace_segments(keys[..cut.capacity].to_vec(), &cut.ranges, |segment| {
        reference::sort(&keys[segment], less)
    });
    let of_needles = Cut::<B, u64>::as_many(t, cut.most, keys.len() / 2);
    let needles = Vec::from_iter((0..of_needles.capacity).map(|_| keys[t.rng.usize(..keys.len())]));
    let (inputs, queue, is_upper) =
        ([&sorted, &needles].map(|keys| t.input(keys)), &t.queue, t.case.variant % 2 == 1);
    let [haystack, sought] = &inputs.each_ref().map(|input| input.view());
    let got = with_segments!(cut, segments => with_segments!(of_needles, theirs => match is_upper {
        true => queue.segmented_upper_bound_by::<K, I, C>(haystack, segments, sought, theirs, order),
        false => queue.segmented_lower_bound_by::<K, I, C>(haystack, segments, sought, theirs, order),
    }));
    let mut expected = vec![usize::MAX; needles.len()];
    for (segment, own) in cut.ranges.iter().zip(&of_needles.ranges) {
        let before = |key, needle| if is_upper { !less(needle, key) } else { less(key, needle) };
        expected[own.clone()].copy_from_slice(&reference::bounds(
            &sorted[segment.clone()],
            &needles[own.clone()],
            before,
        ));
    }
    same(&queue.download(&got.unwrap()).unwrap(), &I::indices(&expected));
}
