//! Every sort of segments against the reference.

use bytemuck::Pod;
use half::{bf16, f16};
use std::ops::Range;
use warpfold::{Counted, DeviceSegmentedSort, Index};
use warpfold_reference::{self as reference, replace_segments};
use warpfold_tests::{Cut, Item, Tested, Trial, checks, properties, same, with_segments};

properties! {
    sorts_keys, 20 cases: checks!(keys: i8, u16, i32, u64, bf16, f32, f64);
    sorts_pairs, 12 cases: [checks!(pairs: u8, f32, i64; by (u8, [u16; 3])), checks!(pairs: i16, f16, u32, f64; by (u64))].concat();
    lists_the_order, 16 cases: checks!(argsort: f32, i8; by (u32, i64));
}

fn keys<B: Tested, K: Item>(t: &mut Trial<B>) {
    let (wanted, variant) = (t.len_of::<K>(), t.case.variant);
    let ((limit, len), (order, model)) = (t.limit(wanted), t.order());
    let cut = Cut::<B, u32>::apart(t, wanted, if variant == 1 { wanted } else { len });
    let (keys, limits) =
        (t.numbers::<K>(cut.capacity), [cut.capacity, cut.most].map(|len| t.max_items(len)));
    let (mut input, mut output) = (t.input(&keys), t.output(keys.len()));
    let sorted = |segment: Range<usize>| reference::sort(&keys[segment], |a, b| model.less(a, b));
    if variant == 3 {
        let got = with_segments!(cut, segments => t.queue.segmented_sort_keys(&Counted::new(&input.view(), &limit), segments, order));
        return same(
            &t.queue.download(&got.unwrap()).unwrap(),
            &replace_segments(keys[..len.min(keys.len())].to_vec(), &cut.ranges, sorted),
        );
    }
    let plan = DeviceSegmentedSort::sort_keys(&t.queue, limits[0], limits[1]).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => match variant {
            1 => plan.run_in_place(temp, &mut input.view_mut(), segments, order),
            _ => plan.run(temp, &Counted::new(&input.view(), &limit), segments, &mut output.view_mut(), order),
        })
    });
    if variant == 1 {
        input.expect(&replace_segments(keys.clone(), &cut.ranges, sorted))
    } else {
        output.expect_in(&cut.ranges, sorted)
    }
}

fn pairs<B: Tested, K: Item, V: Pod + Send + Sync>(t: &mut Trial<B>) {
    let (wanted, variant, (order, model)) = (t.len_of::<(K, V)>(), t.case.variant, t.order());
    let cut = Cut::<B, u32>::apart(t, wanted, wanted);
    let (keys, values) = (t.numbers::<K>(cut.capacity), t.bits::<V>(cut.capacity));
    let (mut inputs, mut outputs) =
        ((t.input(&keys), t.input(&values)), (t.output(keys.len()), t.output(keys.len())));
    let sources = replace_segments(Vec::from_iter(0..keys.len()), &cut.ranges, |segment| {
        reference::argsort(&keys[segment.clone()], |a, b| model.less(a, b))
            .into_iter()
            .map(|place| segment.start + place)
            .collect()
    });
    let expected = (reference::gather(&keys, &sources), reference::gather(&values, &sources));
    if variant == 3 {
        let got = with_segments!(cut, segments => t.queue.segmented_sort_pairs(&inputs.0.view(), &inputs.1.view(), segments, order)).unwrap();
        same(&t.queue.download(&got.0).unwrap(), &expected.0);
        return same(&t.queue.download(&got.1).unwrap(), &expected.1);
    }
    let plan = DeviceSegmentedSort::sort_pairs(&t.queue, keys.len(), cut.most).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => match variant {
            1 => plan.run_in_place(temp, &mut inputs.0.view_mut(), &mut inputs.1.view_mut(), segments, order),
            _ => plan.run(temp, &inputs.0.view(), &inputs.1.view(), segments, &mut outputs.0.view_mut(), &mut outputs.1.view_mut(), order),
        })
    });
    if variant == 1 {
        inputs.0.expect(&expected.0);
        inputs.1.expect(&expected.1);
    } else {
        outputs.0.expect_in(&cut.ranges, |segment| expected.0[segment].to_vec());
        outputs.1.expect_in(&cut.ranges, |segment| expected.1[segment].to_vec());
    }
}

fn argsort<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let (cut, (order, model)) =
        (Cut::<B, I>::apart(t, t.len_of::<(K, I)>(), t.len_of::<(K, I)>()), t.order());
    let keys = t.numbers::<K>(cut.capacity);
    let (input, mut output) = (t.input(&keys), t.output(keys.len()));
    let places = |segment: Range<usize>| {
        I::indices(&reference::argsort(&keys[segment], |a, b| model.less(a, b)))
    };
    if t.case.variant == 3 {
        let got = with_segments!(cut, segments => t.queue.segmented_argsort::<K, I>(&input.view(), segments, order));
        return same(
            &t.queue.download(&got.unwrap()).unwrap(),
            &replace_segments(I::indices(&vec![usize::MAX; keys.len()]), &cut.ranges, places),
        );
    }
    let plan = DeviceSegmentedSort::argsort(&t.queue, keys.len(), cut.most).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| with_segments!(cut, segments => plan.run(temp, &input.view(), segments, &mut output.view_mut(), order)));
    output.expect_in(&cut.ranges, places);
}
