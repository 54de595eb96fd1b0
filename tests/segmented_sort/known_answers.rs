//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::Direction::{Ascending, Descending};
use warpfold::{DeviceFind, DeviceSegmentedSort, Segments};
use warpfold_tests::{Tested, Trial, on_every_backend, same, with_bad_bounds};

on_every_backend!(
    items_outside_are_left_alone,
    rows_of_any_width_are_sorted,
    a_last_tile_may_have_one_key,
    zeros_and_nans_keep_their_order_and_their_bits,
    ranges_that_overlap_stay_in_bounds,
    segments_with_no_needles_may_hold_anything,
    bad_bounds_do_no_harm
);

fn items_outside_are_left_alone<B: Tested>() {
    let queue = B::queue(0);
    let [keys, begins, ends, mut output] =
        [&[9, 8, 7, 6, 5, 4, 3, 2][..], &[1, 5], &[3, 8], &[-1; 8]]
            .map(|items| queue.upload(items).unwrap());
    let (plan, ranges) =
        (DeviceSegmentedSort::sort_keys(&queue, 8, 2).unwrap(), Segments::ranges(&begins, &ends));
    plan.run(
        &mut queue.temp_storage(plan.temp_storage_bytes()).unwrap(),
        &keys,
        ranges,
        &mut output,
        Ascending,
    )
    .unwrap();
    assert_eq!(queue.download(&output).unwrap(), [-1, 7, 8, -1, -1, 2, 3, 4]);
    assert_eq!(
        queue.download(&queue.segmented_sort_keys(&keys, ranges, Ascending).unwrap()).unwrap(),
        [9, 7, 8, 6, 5, 2, 3, 4]
    );
}

fn rows_of_any_width_are_sorted<B: Tested>() {
    let queue = B::queue(3);
    for (width, first) in
        [(1025, [0, 704, 383]), (8193, [0, 2123, 4246]), (131_101, [0, 53_639, 107_278])]
    {
        for rows in [1, if B::ON_GPU { 256 } else { 1 + 20_000 / width }] {
            let row = Vec::from_iter((0..width).map(|i| (7919 * i % width) as f32));
            let order = queue.segmented_argsort::<_, u32>(
                &queue.upload(&row.repeat(rows)).unwrap(),
                Segments::rows(width),
                Ascending,
            );
            for order in queue.download(&order.unwrap()).unwrap().chunks(width) {
                assert!(
                    order[..3] == first
                        && (0..width).all(|rank| row[order[rank] as usize] == rank as f32)
                );
            }
        }
    }
}

/// A tile is a multiple of 32 keys, and a segment is merged if it has more than two. So one of these lengths is two tiles and a key.
fn a_last_tile_may_have_one_key<B: Tested>() {
    let (queue, lens) = (B::queue(0), (64..=160).map(|multiple| 64 * multiple + 1_u32));
    let offsets = lens.clone().fold(vec![0], |mut offsets, len| {
        offsets.push(offsets[offsets.len() - 1] + len);
        offsets
    });
    let keys = Vec::from_iter(lens.clone().flat_map(|len| (0..len).rev()));
    let [keys, offsets] = [keys, offsets].map(|items| queue.upload(&items).unwrap());
    let sorted = queue.segmented_sort_keys(&keys, Segments::offsets(&offsets), Ascending).unwrap();
    same(&queue.download(&sorted).unwrap(), &Vec::from_iter(lens.flat_map(|len| 0..len)));
}

fn zeros_and_nans_keep_their_order_and_their_bits<B: Tested>() {
    let queue = B::queue(1);
    let twins = [0.0, -f32::NAN, -0.0, f32::NAN, 0.0];
    for padding in [0, 28, 124, 9000] {
        let row = [&twins[..], &vec![-1.0; padding]].concat();
        let sorted = queue.segmented_sort_keys(
            &queue.upload(&row.repeat(3)).unwrap(),
            Segments::rows(row.len()),
            Descending,
        );
        same(
            &queue.download(&sorted.unwrap()).unwrap(),
            &[&[0.0, -0.0, 0.0][..], &vec![-1.0; padding], &[-f32::NAN, f32::NAN]]
                .concat()
                .repeat(3),
        );
    }
}

fn ranges_that_overlap_stay_in_bounds<B: Tested>() {
    let (mut t, len) = (Trial::<B>::plain(), 9000);
    let (keys, ends) = (
        t.bits::<u32>(len),
        Vec::from_iter((0..40).map(|range| if range % 2 == 0 { 9000 - range } else { range })),
    );
    let (mut keys, mut values, begins, ends) =
        (t.input(&keys), t.output::<u16>(len), t.input(&[0; 40]), t.input(&ends));
    let plan = DeviceSegmentedSort::sort_pairs(&t.queue, len, 40).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run_in_place(
            temp,
            &mut keys.view_mut(),
            &mut values.view_mut(),
            Segments::ranges(&begins.view(), &ends.view()),
            Ascending,
        )
    });
    assert_eq!([keys.read().len(), values.read().len()], [len; 2]);
}

fn bad_bounds_do_no_harm<B: Tested>() {
    with_bad_bounds::<B>(|t, keys, bad| {
        let (len, mut output) = (keys.len(), t.output(keys.len()));
        let (sort, search) = (
            DeviceSegmentedSort::argsort::<u32, u32>(&t.queue, len, len).unwrap(),
            DeviceFind::segmented_lower_bound(&t.queue, len, len).unwrap(),
        );
        t.reports("at position", sort.temp_storage_bytes(), &mut |temp| {
            sort.run(temp, keys, bad, &mut output.view_mut(), Ascending)
        });
        t.reports("at position", search.temp_storage_bytes(), &mut |temp| {
            search.run(temp, keys, bad, keys, Segments::rows(1), &mut output.view_mut(), Ascending)
        });
        t.reports("`needle_segments` has", search.temp_storage_bytes(), &mut |temp| {
            search.run(temp, keys, Segments::rows(1), keys, bad, &mut output.view_mut(), Ascending)
        });
        t.with_temp(sort.temp_storage_bytes(), &mut |temp| {
            sort.run(temp, keys, Segments::rows(1), &mut output.view_mut(), Ascending)
        });
        output.expect(&vec![0; len]);
    });
}

fn segments_with_no_needles_may_hold_anything<B: Tested>() {
    let queue = B::queue(0);
    let [keys, offsets] = [[5, 6, 7, 8], [0, 2, 0, -9]].map(|items| queue.upload(&items).unwrap());
    let (one, segments) = (queue.upload(&[1]).unwrap(), Segments::offsets(&offsets));
    let found = queue.segmented_lower_bound::<_, i32>(
        &keys,
        segments,
        &keys,
        segments.counted(&one),
        Ascending,
    );
    assert_eq!(queue.download(&found.unwrap()).unwrap(), [0, 1, -1, -1]);
}
