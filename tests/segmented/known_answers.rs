//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::{Counted, DeviceSegmentedReduce, Segments};
use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{REPEATS, Tested, keep_busy, on_every_backend, refused, same};

on_every_backend!(
    empty_segments_give_what_an_empty_input_does,
    ranges_may_overlap_many_times,
    nothing_has_no_segments_or_empty_ones,
    bounds_that_do_not_count_may_hold_anything,
    a_few_long_rows_share_the_device,
    a_segment_may_begin_anywhere_in_a_window,
    float_sums_are_accurate_and_repeat,
    bad_arguments_are_refused
);

fn empty_segments_give_what_an_empty_input_does<B: Tested>() {
    let queue = B::queue(1);
    for repeats in [1, REPEATS] {
        let items = queue.upload(&[3, 4, 5].repeat(repeats)).unwrap();
        let ends =
            (0..repeats as i64).flat_map(|repeat| [0, 2, 2, 3, 3].map(|end| 3 * repeat + end));
        let offsets = queue.upload(&Vec::from_iter([0].into_iter().chain(ends))).unwrap();
        let sums = queue.segmented_sum::<i32, i32>(&items, Segments::offsets(&offsets)).unwrap();
        assert!(queue.download(&sums).unwrap() == [0, 7, 0, 5, 0].repeat(repeats));
        let (indices, _) =
            queue.segmented_arg_max::<_, u32>(&items, Segments::offsets(&offsets)).unwrap();
        assert!(
            queue.download(&indices).unwrap()
                == [u32::MAX, 1, u32::MAX, 0, u32::MAX].repeat(repeats)
        );
    }
}

fn ranges_may_overlap_many_times<B: Tested>() {
    let queue = B::queue(2);
    let sums = |items: &[u32], begins: &[u32], ends: &[u32]| {
        let [items, begins, ends] = [items, begins, ends].map(|items| queue.upload(items).unwrap());
        queue
            .download(
                &queue.segmented_sum::<_, u32>(&items, Segments::ranges(&begins, &ends)).unwrap(),
            )
            .unwrap()
    };
    assert_eq!(sums(&[1, 2, 3, 4], &[0, 1], &[3, 4]), [6, 9]);
    let ends = Vec::from_iter(9900..10_000);
    assert_eq!(sums(&[1; 10_000], &[0; 100], &ends), ends);
}

fn nothing_has_no_segments_or_empty_ones<B: Tested>() {
    let queue = B::queue(3);
    let (nothing, zeros) = (queue.alloc::<f32>(0).unwrap(), queue.alloc::<u32>(3000).unwrap());
    let least =
        |segments| queue.download(&queue.segmented_min(&nothing, segments).unwrap()).unwrap();
    assert_eq!(least(Segments::rows(7)), []);
    assert_eq!(least(Segments::offsets(&zeros)), [f32::INFINITY; 2999]);
    assert_eq!(least(Segments::ranges(&zeros, &zeros)), [f32::INFINITY; 3000]);
}

fn bounds_that_do_not_count_may_hold_anything<B: Tested>() {
    let queue = B::queue(4);
    let [items, offsets, ends] =
        [[1, 2, 3, 4], [0, 1, 3, -9], [4, 2, 0, 99]].map(|items| queue.upload(&items).unwrap());
    let [two, three] = [2, 3].map(|count| queue.upload(&[count]).unwrap());
    let (few_offsets, few_ends) = (Counted::new(&offsets, &three), Counted::new(&ends, &two));
    for (segments, expected) in [
        (Segments::offsets(&offsets).counted(&two), [1, 5]),
        (Segments::offsets(&few_offsets), [1, 5]),
        (Segments::ranges(&offsets, &few_ends), [10, 2]),
        (Segments::ranges(&offsets, &ends).counted(&two), [10, 2]),
    ] {
        assert_eq!(
            queue.download(&queue.segmented_sum::<i32, i32>(&items, segments).unwrap()).unwrap(),
            expected
        );
    }
}

/// Each row then has several blocks, which must leave the temp storage ready for the next run.
fn a_few_long_rows_share_the_device<B: Tested>() {
    let (queue, width) = (B::queue(5), if B::ON_GPU { 3_000_001 } else { 70_001 });
    let plan = DeviceSegmentedReduce::sum::<u32, u64>(&queue, 5 * width, 5).unwrap();
    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    for rows in [3, 1, 5, 2] {
        let mut items = Vec::from_iter((0..rows * width).map(|i| (i / width) as u32));
        let peaks = Vec::from_iter((0..rows).map(|row| (width - 1) / (row + 1)));
        peaks.iter().enumerate().for_each(|(row, peak)| items[row * width + peak] += 7);
        let (items, mut sums) = (queue.upload(&items).unwrap(), queue.alloc(rows).unwrap());
        plan.run(&mut temp, &items, Segments::rows(width), &mut sums).unwrap();
        let expected = Vec::from_iter((0..rows).map(|row| (row * width + 7) as u64));
        assert_eq!(queue.download(&sums).unwrap(), expected);
        let (found, _) = queue.segmented_arg_max::<_, u64>(&items, Segments::rows(width)).unwrap();
        assert!(queue.download(&found).unwrap().into_iter().map(|at| at as usize).eq(peaks));
    }
}

/// The operator has no neutral value, so a join that reads one window too many counts an item twice.
fn a_segment_may_begin_anywhere_in_a_window<B: Tested>() {
    const LEN: u32 = 2000;
    let (queue, adding) = (B::queue(0), |shift| [Affine { scale: 1, shift }]);
    let ones = queue.upload(&[adding(1); LEN as usize]).unwrap();
    for first in 0..=512 {
        let offsets = queue.upload(&[0, first, LEN]).unwrap();
        let lens =
            queue.segmented_reduce(&ones, Segments::offsets(&offsets), Then(u32::MAX), adding(0));
        same(&queue.download(&lens.unwrap()).unwrap(), &[first, LEN - first].map(adding));
    }
}

/// One segment is within 2e-6 of its own sum, however large its neighbours' are.
fn float_sums_are_accurate_and_repeat<B: Tested>() {
    let (queue, long) = (B::queue(0), if B::ON_GPU { 1 << 26 } else { 300_000 });
    let items = queue.upload(&[vec![1e30_f32; 700], vec![0.1; 511 + long]].concat()).unwrap();
    let offsets = queue.upload(&[0, 700, 1211, 1211 + long as u32]).unwrap();
    let sums = || {
        queue
            .download(
                &queue.segmented_sum::<f32, f32>(&items, Segments::offsets(&offsets)).unwrap(),
            )
            .unwrap()
    };
    let first = sums();
    for (&sum, (item, len)) in first.iter().zip([(1e30_f32, 700), (0.1, 511), (0.1, long)]) {
        let exact = f64::from(item) * len as f64;
        assert!((f64::from(sum) - exact).abs() <= 2e-6 * exact, "{sum} is not {exact}");
    }
    keep_busy::<B>(|| (0..if B::ON_GPU { 50 } else { 2 }).for_each(|_| assert_eq!(sums(), first)));
}

fn bad_arguments_are_refused<B: Tested>() {
    let queue = B::queue(0);
    let [none, two, seven] = [0, 2, 7].map(|len| queue.alloc::<u32>(len).unwrap());
    let plan = DeviceSegmentedReduce::sum::<u32, u32>(&queue, 7, 3).unwrap();
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.upload(&[42; 3]).unwrap());
    let counts = queue.alloc(2).unwrap();
    for (segments, cause) in [
        (Segments::rows(0), "`width` is 0"),
        (Segments::rows(2), "`input` is 7 items long; it must be whole rows of 2 items"),
        (Segments::rows(usize::MAX), "whole rows"),
        (Segments::strided_rows(3, 2), "`stride` is 2; it must be at least the width, 3"),
        (Segments::rows(1), "`segments` has 7 items; the plan is for at most 3"),
        (Segments::strided_rows(3, usize::MAX), "`output` has 3 items; it must have 1"),
        (Segments::offsets(&none), "`offsets` is empty"),
        (Segments::ranges(&two, &seven), "`ends` is 7 items long; it must be as long as `begins`"),
        (Segments::strided_rows(1, 3).counted(&counts), "`count` has 2 items"),
    ] {
        refused(plan.run(&mut temp, &seven, segments, &mut output), cause);
    }
    assert_eq!(queue.download(&output).unwrap(), [42; 3]);
    refused(DeviceSegmentedReduce::max::<u8>(&queue, 1, usize::MAX), "`max_segments`");
}
